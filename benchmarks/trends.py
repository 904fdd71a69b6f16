"""How often `Overview.changes` finds a change in draws from a dated collection, and in years made by chance.

    python benchmarks/trends.py export.csv 300 3000

The records' keywords are their phrases. A finding agrees if the whole collection moves the same way.
"""

import argparse

import numpy as np

import kpgen
from kpgen.tagging.overview import Overview

DRAWS = 50


def findings(records: list) -> tuple:
    """The change of each phrase that was tested, and of those that rose or fell."""
    overview = Overview("", "")
    overview.add(records, [False] * len(records))
    changes = overview.changes().set_index("phrase")
    return changes["change"], changes["change"][changes["direction"] != "unclear"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("sizes", type=int, nargs="+", help="numbers of records")
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    docs = kpgen.load(arguments.file).assign(abstract="")
    records = [record._replace(title=[]) for record in kpgen.overview(docs, docs).listing()]
    whole, _ = findings(records)
    for size in arguments.sizes:
        real, shuffled = [], []
        for _ in range(DRAWS):
            drawn = [records[at] for at in random.choice(len(records), size, replace=False)]
            years = random.permutation([record.year or 0 for record in drawn]).tolist()
            real.append(findings(drawn)[1])
            shuffled.append(findings([r._replace(year=y) for r, y in zip(drawn, years, strict=True)])[1])
        agree = sum((found * whole[found.index] > 0).sum() for found in real)
        some, chance = (sum(len(found) > 0 for found in draws) for draws in (real, shuffled))
        print(
            f"{size:,} of {len(records):,} records: {some} of {DRAWS} draws have a finding, and {agree:,} of "
            f"all {sum(map(len, real)):,} findings agree. With the years shuffled, {chance} draws have one.",
            flush=True,
        )
