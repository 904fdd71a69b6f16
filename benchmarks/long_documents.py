"""Tag whole papers, and their abstracts alone: python benchmarks/long_documents.py CORPUS

CORPUS is that of rebuild_styles.py. The first 100 papers chose how passages are combined, so are left out.
"""

import sys
from pathlib import Path

import pandas as pd

import kpgen
from kpgen.text.presence import phrase_key

SETS = {"abstract": "krapivin-rest", "full text": "krapivin-whole"}
METRICS = ("all/f1@m", "all/f1@5", "present/f1@m")

if __name__ == "__main__":
    sets = {
        name: kpgen.load(Path(sys.argv[1], f"{own}.validation.jsonl.gz"))[100:] for name, own in SETS.items()
    }
    whole = sets["full text"]
    for name, docs in sets.items():
        table = kpgen.tag(docs := docs.assign(id=whole["id"]))
        # Against the full text, so that the same gold counts as present for both.
        report = kpgen.evaluate(table[["id", "rank", "phrase", "selected"]], whole)
        scores = [
            f"{key} {report[key]:.1f} {[round(end, 1) for end in report.interval(key)]}" for key in METRICS
        ]
        print(name, *scores, f"{table['selected'].sum() / len(docs):.1f} phrases", sep="; ")
        gold = {(row.id, phrase_key(phrase)) for row in docs.itertuples() for phrase in row.keyphrases}
        table["gold"] = [
            pair in gold for pair in zip(table["id"], table["phrase"].map(phrase_key), strict=True)
        ]
        bands = pd.cut(table["score"], [0.1, 0.2, 0.35, 0.5, 1])
        print(table.groupby(bands)[["score", "gold"]].mean().round(2).T.to_string())
