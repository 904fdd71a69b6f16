"""Time the ten rankers against spaCy's tagging alone.

    python benchmarks/extraction.py [DATASET] [--repeats 3] [--scaling]

Every measurement has a fresh process, so nothing is remembered from an earlier one. Times are CPU time on one
thread, which a busy machine disturbs little. Only --scaling reads the clock.
"""

import argparse
import os
import sys
from time import perf_counter, process_time

import pandas as pd
from measuring import fresh, peak_gib

import kpgen
from kpgen.extraction.rankers import PAPER_RANKERS

BATCH_SIZES = (8, 32, 256)  # the last is spaCy's default
WARM_UP = "A short text loads the model."


def spacy_alone(docs: pd.DataFrame, batch_size: int) -> float:
    import spacy

    nlp = spacy.load("en_core_web_sm", exclude=["parser", "senter", "ner", "lemmatizer"])
    nlp(WARM_UP)
    texts = (docs["title"] + ". " + docs["abstract"]).tolist()
    start = process_time()
    for _ in nlp.pipe(texts, batch_size=batch_size):
        pass
    return process_time() - start


def ten_rankers(docs: pd.DataFrame) -> dict[str, float]:
    """The loop that a user writes. The first call tags, and each fits the background that it needs."""
    kpgen.extract(WARM_UP)
    seconds = {}
    for ranker in PAPER_RANKERS:
        start = process_time()
        kpgen.extract(docs, ranker, processes=1)
        seconds[ranker] = process_time() - start
    seconds["peak MB"] = 1024 * peak_gib()
    return seconds


def start_up(without_torch: bool) -> float:
    if without_torch:
        sys.modules["torch"] = None  # importing it now fails, as where it is not installed
    kpgen.extract(WARM_UP)
    return process_time()


def wall_clock(docs: pd.DataFrame, processes: int | None) -> float:
    kpgen.extract(WARM_UP)
    start = perf_counter()
    kpgen.extract(docs, "multipartiterank", processes=processes)
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", nargs="?", default="inspec")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    parser.add_argument("--scaling", action="store_true", help="also time 5,000 documents on all cores")
    args = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    docs = kpgen.load(args.dataset)
    per_document = 1000 / len(docs)

    # The two sides take turns, so that a change in the machine's load falls on both.
    theirs, runs = [], []
    for _ in range(args.repeats):
        theirs.append({size: fresh(spacy_alone, docs, size) for size in BATCH_SIZES})
        runs.append(pd.Series(fresh(ten_rankers, docs)).drop("peak MB"))
    tagging, ours = pd.DataFrame(theirs).min() * per_document, min(runs, key=sum) * per_document
    print(f"{docs.attrs['name']}, {len(docs):,} documents, CPU ms per document")
    for size, cost in tagging.items():
        print(f"  spaCy alone, batches of {size:<8} {cost:6.2f}")
    for ranker, cost in ours.items():
        print(f"  {ranker + ', with tagging' * (ranker == ours.index[0]):32} {cost:6.2f}")
    print(f"  {'all ten':32} {ours.sum():6.2f} = {ours.sum() / tagging.min():.2f} times spaCy at its fastest")

    words = " ".join(docs["abstract"]).split()[:20_000]
    paper = pd.Series(fresh(ten_rankers, pd.DataFrame({"abstract": [" ".join(words)]})))
    print(f"One text of {len(words):,} words, CPU seconds; the first includes tagging")
    print(paper.round(2).to_string())

    print("From a new process to the first result, CPU seconds")
    print(f"  as installed {fresh(start_up, False):.1f}, without torch {fresh(start_up, True):.1f}")

    if args.scaling:
        many = docs.sample(5000, replace=True, random_state=0, ignore_index=True)
        many["abstract"] += [f" {number}." for number in many.index]  # equal texts would be tagged once
        one, every = (fresh(wall_clock, many, processes) for processes in (1, None))
        print(f"5,000 documents, MultipartiteRank: {one:.1f} s on one core, {every:.1f} s on all")


if __name__ == "__main__":
    main()
