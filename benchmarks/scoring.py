"""Time aggregation, scoring and comparison on a collection the size of KP20k's test set.

    python benchmarks/scoring.py [--documents 20000] [--convention standard]

The documents are made up, so that none is a copy of another and no download is needed. Their words follow
Zipf's law, with more distinct words than real abstracts have. Every memo starts empty.
"""

import argparse
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

import pandas as pd
from measuring import peak_gib

from kpgen import aggregate, compare, evaluate

METHODS = ("union", "concat", "interleave", "frequency")
SYLLABLES = [onset + vowel for onset in [*"bcdfglmnprstv", "st", "pr", "ch"] for vowel in "aeiou"]
ENDINGS = ["", "", "s", "ing", "ed", "ation", "ness", "al", "ities", "er", "s,", ".", "-based", "'s", ")"]


def collection(documents: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Documents of 170 words and 5 gold phrases, each with two runs of ten samples of ten phrases."""
    draw = random.Random(0)
    words = [
        "".join(draw.choices(SYLLABLES, k=draw.randint(2, 3))) + draw.choice(ENDINGS) for _ in range(500_000)
    ]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    popular = list(accumulate(1 / rank**0.7 for rank in range(1, 91)))
    docs, samples = [], []
    for id_ in map(str, range(documents)):
        text = draw.choices(words, cum_weights=zipf, k=170)
        other = draw.choices(words, cum_weights=zipf, k=170)
        starts = draw.choices(range(166), k=len(popular))
        pool = [(text if draw.random() < 0.7 else other)[at : at + draw.randint(1, 4)] for at in starts]
        pool = [" ".join(phrase) for phrase in pool]
        docs.append((id_, " ".join(text[:10]), " ".join(text[10:]), draw.sample(pool[:15], 5)))
        for number in range(20):
            chosen = draw.choices(pool, cum_weights=popular, k=10)
            # Each phrase is a string of its own, as after parsing, and some are worded differently.
            phrases = [phrase.title() if draw.random() < 0.1 else phrase.lower() for phrase in chosen]
            samples.append((id_, number, -40 * draw.random(), 50, "stop", phrases))
    return (
        pd.DataFrame(docs, columns=["id", "title", "abstract", "keyphrases"]),
        pd.DataFrame(samples, columns=["id", "sample", "logprob", "tokens", "finish", "phrases"]),
    )


@contextmanager
def timed(step: str) -> Iterator[None]:
    start, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{step:<42}{time.perf_counter() - start:6.1f} s  ({time.process_time() - cpu:.1f} s of CPU)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--documents", type=int, default=20_000)
    parser.add_argument("--convention", default="standard")
    options = parser.parse_args()
    docs, samples = collection(options.documents)
    samples, more_samples = samples[samples["sample"] < 10], samples[samples["sample"] >= 10]
    words = {word for text in docs["abstract"] for word in text.split()}
    print(f"{len(docs):,} documents, {len(words):,} distinct words")

    with timed("aggregate four ways and score each"):
        with timed("  aggregate"):
            systems = {method: aggregate(samples, docs, method, options.convention) for method in METHODS}
        with timed("  score"):
            for predictions in systems.values():
                evaluate(predictions, docs, options.convention).to_dict()

    # Whole rankings are the heavy case: a ranker's top ten has a fifth of their rows.
    systems["single"] = aggregate(samples, docs, "single", options.convention)
    for method in list(systems):
        systems[f"{method}, second run"] = aggregate(more_samples, docs, method, options.convention)
    with timed("compare ten systems, with intervals"):
        compare(systems, docs, convention=options.convention)
    print(f"{len(systems['union']):,} phrases in each aggregation")
    print(f"peak memory {peak_gib():.1f} GiB")


if __name__ == "__main__":
    main()
