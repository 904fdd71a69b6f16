"""What paper B calls its sets and rankers, and where it cuts their lists."""

from typing import NamedTuple


class PaperSet(NamedTuple):
    label: str
    annotators: str
    documents: int  # the first so many of the test split


PAPER_SETS = {
    "inspec": PaperSet("Inspec", "reader", 500),
    "semeval2010": PaperSet("SemEval-2010", "reader", 100),
    "semeval2017": PaperSet("SemEval-2017", "reader", 200),
    "pubmed": PaperSet("PubMed", "author", 500),
    "kpbiomed": PaperSet("KPBiomed", "author", 2000),
    "kp20k": PaperSet("KP20k", "author", 2000),
}
LABELS = {
    "firstphrases": "FirstPhrase",
    "textrank": "TextRank",
    "singlerank": "SingleRank",
    "topicrank": "TopicRank",
    "multipartiterank": "MultipartiteRank",
    "positionrank": "PositionRank",
    "topicalpagerank": "TopicalPageRank",
    "tfidf": "Tf-Idf",
    "kpminer": "KP-miner",
    "yake": "YAKE",
}
# The rankers that return few one-word phrases, and those that return many.
GROUP_1 = ("textrank", "singlerank", "positionrank", "topicalpagerank")
GROUP_2 = ("firstphrases", "topicrank", "multipartiterank", "kpminer")
LENGTHS = (1, 2, 3)
CUTOFFS = {"reader": (5, 10), "author": (3, 5), None: (3, 5, 10)}
K = 5  # the cutoff that reader and author sets have in common
RANKER, MODEL = "Rankers", "Language model"
