"""The multilingual style beside YAKE: python benchmarks/language_quality.py CORPUS [STYLE] [SET...]

CORPUS is that of rebuild_styles.py, and its validation splits are scored. It needs `pip install yake`, which
is run as a peer and is no part of kpgen. YAKE is given the length of phrase that scores best on each set.
"""

import sys
from pathlib import Path

import pandas as pd
import yake
from icu4py.breakers import WordBreaker

import kpgen

SETS = ("fr-taln", "de-dhd", "zh-csl")
MOST_DOCUMENTS, METRIC = 300, "present/f1@5"


def by_yake(docs, language, words):
    extractor, found = yake.KeywordExtractor(lan=language, n=words, top=10), {}
    for id_, text in zip(docs["id"], docs["title"] + ". " + docs["abstract"], strict=True):
        text = " ".join(WordBreaker(text, language)) if language == "zh" else text  # it parts words at spaces
        phrases = [phrase for phrase, _ in extractor.extract_keywords(text)]
        found[id_] = [phrase.replace(" ", "") for phrase in phrases] if language == "zh" else phrases
    return found


def row(path, style):
    docs = kpgen.load(path, limit=MOST_DOCUMENTS)
    ours = kpgen.evaluate(kpgen.tag(docs, style), docs)
    peer = max(kpgen.evaluate(by_yake(docs, path.name[:2], words), docs)[METRIC] for words in (1, 2, 3))
    scores = "{:.1f} [{:.1f}, {:.1f}]".format(ours[METRIC], *ours.interval(METRIC))
    return {"documents": len(docs), "kpgen": scores, "YAKE": peer, "times": ours[METRIC] / peer}


if __name__ == "__main__":
    corpus, style = Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "multilingual"
    rows = {name: row(corpus / f"{name}.validation.jsonl.gz", style) for name in sys.argv[3:] or SETS}
    print(pd.DataFrame.from_dict(rows, orient="index").round(2).to_string())
