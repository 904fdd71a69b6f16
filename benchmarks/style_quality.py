"""Score the styles on the test splits: python benchmarks/style_quality.py [PREDICTIONS]

PREDICTIONS is a folder of Llama-3's stored lists, named like inspec.test.llama3.jsonl.gz, to fuse with them.
"""

import sys
from pathlib import Path

import pandas as pd

import kpgen
from kpgen.styles.learning import learn
from kpgen.styles.redundancy import nested_share

# The style of each benchmark, or None for one that is fitted on its train split, and its convention.
BENCHMARKS = {
    "inspec": ("reader", "mohan2025"),
    "krapivin-tokenized": ("author", "mohan2025"),
    "semeval2010": (None, "mohan2025"),
    "kp20k": ("author", "mohan2025"),
    "kpbiomed-approx": ("author", "standard"),
}


def row(predictions, docs, convention):
    report = kpgen.evaluate(predictions, docs, convention)
    found = {}
    for key in ("present/f1@m", "present/f1@5", "absent/f1@5", "all/f1@m"):
        found[key] = "{:.1f} [{:.1f}, {:.1f}]".format(report[key], *report.interval(key))
    lists = predictions[predictions["selected"]].groupby("id")["phrase"].agg(list)
    return found | {"phrases": lists.map(len).sum() / len(docs), "% nested": 100 * nested_share(lists)}


def systems(name, docs, style, convention):
    """Each system's name and predictions."""
    if style is None:
        yield "author", kpgen.tag(docs, "author")
        style = kpgen.fit(kpgen.load(name, "train"), progress=False)
        print(f"{style}\nOf its gold, {nested_share(kpgen.load(name, 'train')['keyphrases']):.1%} is nested.")
    yield getattr(style, "name", style), kpgen.tag(docs, style)
    if style == "author":  # each document learns from the gold of the other test documents
        yield "author, learned", kpgen.tag(docs, learn(docs))
    stored = Path(*sys.argv[1:2], f"{name.removesuffix('-tokenized')}.test.llama3.jsonl.gz")
    if stored.exists():
        samples = kpgen.load_samples(stored)
        yield "Llama-3", kpgen.aggregate(samples, docs, "frequency", convention)
        yield "fused", kpgen.tag(docs, style, samples)
        if style == "reader":  # what fusion makes of a style that does not suit the collection
            yield "author", kpgen.tag(docs, "author")
            yield "author, fused", kpgen.tag(docs, "author", samples)


def main():
    for name, (style, convention) in BENCHMARKS.items():
        docs = kpgen.load(name).head(1000)
        rows = {
            label: row(found, docs, convention) for label, found in systems(name, docs, style, convention)
        }
        table = pd.DataFrame.from_dict(rows, orient="index").round(1)
        print(f"{name}, {len(docs):,} documents, {convention}\n{table.to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
