"""What `mode="fast"` does to Frequency Order's scores, against exact samples from the same random streams.

    python benchmarks/sampler_quality.py inspec kp20k:100

Each argument is a benchmark and, perhaps, a number of its documents. Samples come from the store where it
has them. The intervals are 95% paired bootstrap intervals over documents.
"""

import argparse

import pandas as pd

import kpgen
from kpgen.evaluation.significance import difference
from kpgen.generation.plan import DEFAULT_MODEL

METRICS = ["present/f1@m", "present/f1@5", "absent/r@10"]


def compared(docs, model):
    samples = [kpgen.generate(docs, model, "baseline", mode=mode) for mode in ("exact", "fast")]
    exact, fast = (kpgen.evaluate(kpgen.aggregate(own, docs, "frequency"), docs) for own in samples)
    row = {"documents": len(docs)}
    row["tokens/document"] = " -> ".join(f"{own['tokens'].sum() / len(docs):.0f}" for own in samples)
    for key in METRICS:
        change = difference(fast, exact, key)
        row[key] = f"{exact[key]:.1f} {change.value:+.2f} [{change.low:+.1f}, {change.high:+.1f}]"
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", nargs="+", metavar="NAME[:DOCUMENTS]")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    sets = {}
    for name, _, limit in (dataset.partition(":") for dataset in args.datasets):
        docs = kpgen.load(name, args.split, limit=int(limit) if limit else None)
        sets[name] = docs.assign(id=name + "/" + docs["id"])
    if len(sets) > 1:
        sets["all"] = pd.concat(sets.values(), ignore_index=True)
    print(pd.DataFrame({name: compared(docs, args.model) for name, docs in sets.items()}).T.to_string())


if __name__ == "__main__":
    main()
