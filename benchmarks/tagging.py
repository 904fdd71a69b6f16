"""Time `kpgen.tag` beside YAKE and KeyBERT, which are run as peers and are no part of kpgen.

    pip install yake keybert
    python benchmarks/tagging.py [DATASET] [--repeats 3]

YAKE runs in one process, as its users run it. KeyBERT gets all documents in one call, so that it embeds each
phrase once. Both take up to three words. Every timing has a fresh process, and leaves out loading.
"""

import argparse
from importlib.util import find_spec
from time import perf_counter

import pandas as pd
from measuring import fresh

import kpgen
from kpgen.styles import DEFAULT_STYLE
from kpgen.styles.style import load_style

FEW, MANY = 100, 1000
BATCH_SIZES = (32, 256)  # KeyBERT's default, and one that suits short phrases
WARM_UP = "A short text loads the model."


def seconds(call) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def keybert(docs: pd.DataFrame, batch_size: int) -> float:
    from keybert import KeyBERT
    from keybert.backend import SentenceTransformerBackend
    from sentence_transformers import SentenceTransformer

    source = load_style(DEFAULT_STYLE).description.encoder
    encoder = SentenceTransformer(source.name, revision=source.revision, device="cpu")
    model = KeyBERT(SentenceTransformerBackend(encoder, batch_size=batch_size))
    model.extract_keywords(WARM_UP)
    texts = (docs["title"] + ". " + docs["abstract"]).tolist()
    return seconds(lambda: model.extract_keywords(texts, keyphrase_ngram_range=(1, 3), top_n=10))


def yake(docs: pd.DataFrame) -> float:
    from yake import KeywordExtractor

    extractor, texts = KeywordExtractor(n=3, top=10), (docs["title"] + ". " + docs["abstract"]).tolist()
    extractor.extract_keywords(WARM_UP)
    return seconds(lambda: list(map(extractor.extract_keywords, texts)))


def tag(docs: pd.DataFrame) -> float:
    kpgen.tag(WARM_UP, device="cpu")
    texts = docs[["id", "title", "abstract"]]  # no longer marked as a benchmark, so they are cleaned too
    return seconds(lambda: kpgen.tag(texts, device="cpu", progress=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", nargs="?", default="kp20k")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    many = kpgen.load(args.dataset, limit=MANY)
    few = kpgen.load(many, limit=FEW)
    peers = {f"KeyBERT, batches of {size}": (keybert, few, size) for size in BATCH_SIZES}
    peers = {
        name: job for name, job in (peers | {"YAKE": (yake, many)}).items() if find_spec(job[0].__name__)
    }
    jobs = peers | {"kpgen.tag": (tag, few), "kpgen.tag, more documents": (tag, many)}

    # The sides take turns, so that a change in the machine's load falls on both.
    runs = pd.DataFrame([{name: fresh(*job) for name, job in jobs.items()} for _ in range(args.repeats)])
    table = pd.DataFrame({"documents": {name: len(job[1]) for name, job in jobs.items()}})
    table["a second"] = table["documents"] / runs.min()
    if peers:
        table["times the fastest peer"] = table["a second"] / table["a second"][list(peers)].max()
    print(many.attrs["name"], table.round(1), sep="\n")


if __name__ == "__main__":
    main()
