"""The ten rankers. Each is a function from a document with candidates and a background to a ranking."""

from collections.abc import Callable

from kpgen.extraction.background import Background
from kpgen.extraction.candidates import Document
from kpgen.extraction.rankers import counting, topic_graph, word_graph, yake
from kpgen.extraction.rankers.ranking import Ranking

RANKERS: dict[str, Callable[[Document, Background], Ranking]] = {
    "firstphrases": counting.first_phrases,
    "textrank": word_graph.text_rank,
    "singlerank": word_graph.single_rank,
    "topicrank": topic_graph.topic_rank,
    "multipartiterank": topic_graph.multipartite_rank,
    "positionrank": word_graph.position_rank,
    "topicalpagerank": word_graph.topical_page_rank,
    "tfidf": counting.tf_idf,
    "kpminer": counting.kp_miner,
    "yake": yake.yake,
}
