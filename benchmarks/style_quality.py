"""Score the styles and their fusion on the test splits: python benchmarks/style_quality.py [PREDICTIONS]

PREDICTIONS is a folder of Llama-3's stored lists, named like inspec.test.llama3.jsonl.gz. Where a benchmark
has none there, SmolLM2-360M is sampled ten times on 100 of its documents.
"""

import sys
from pathlib import Path

import pandas as pd

import kpgen

CONVENTION = "mohan2025"
STYLES = {"inspec": "reader", "krapivin-tokenized": "author", "semeval2010": None, "kp20k": "author"}
OTHERS = ("semeval2010", "semeval2017")  # no shipped style has seen their like


def row(predictions, docs):
    report = kpgen.evaluate(predictions, docs, CONVENTION)
    low, high = report.interval("present/f1@m")
    others = {
        key: round(report[key], 1) for key in ("present/f1@5", "absent/f1@m", "absent/f1@5", "all/f1@m")
    }
    return {
        "documents": len(docs),
        "present/f1@m": f"{report['present/f1@m']:.1f} [{low:.1f}, {high:.1f}]",
    } | others


def main():
    rows = {}
    for name, style in STYLES.items():
        docs = kpgen.load(name).head(1000)
        style = style or kpgen.fit(kpgen.load(name, "train"))
        rows[name, "style"] = row(kpgen.tag(docs, style), docs)
        stored = Path(*sys.argv[1:2], f"{name.removesuffix('-tokenized')}.test.llama3.jsonl.gz")
        if stored.exists():
            model, samples = "Llama-3", kpgen.load_samples(stored)
        else:
            docs = kpgen.load(name, limit=100)
            model, samples = "SmolLM2", kpgen.generate(docs)
            rows[name, "style, on these"] = row(kpgen.tag(docs, style), docs)
        rows[name, model] = row(kpgen.aggregate(samples, docs, "frequency", CONVENTION), docs)
        rows[name, "fused"] = row(kpgen.tag(docs, style, samples), docs)
        if style == "reader":  # what fusion makes of a style that does not suit the collection
            rows[name, "author"] = row(kpgen.tag(docs, "author"), docs)
            rows[name, "author, fused"] = row(kpgen.tag(docs, "author", samples), docs)
    for name in OTHERS:
        docs = kpgen.load(name)
        rows |= {(name, style): row(kpgen.tag(docs, style), docs) for style in ("reader", "author")}
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main()
