"""F1@5 of subject indexing with `learn=True`, beside Annif's MLLM and TF-IDF back ends.

    python -m venv annif-venv && annif-venv/bin/pip install annif
    python benchmarks/vocabulary.py mesh.train.jsonl.gz mesh.validation.jsonl.gz --annif annif-venv

The training records' headings are the vocabulary, and every system learns from those records alone.
Without a second file, a fifth of the training records is held out and scored: choose methods on that.
Annif's project and suggestions stay in the cache, so a second run only measures kpgen again.
"""

import argparse
import subprocess
from collections import Counter
from hashlib import sha256
from pathlib import Path
from time import process_time

import pandas as pd

import kpgen
from kpgen.corpus.documents import subset
from kpgen.paths import cache
from kpgen.tagging.tag import Tagger

BACKENDS = {"Annif MLLM": "mllm", "Annif TF-IDF": "tfidf"}
PROJECT = "[{0}]\nname={0}\nlanguage=en\nbackend={0}\nvocab=headings\nanalyzer=snowball(english)\n"
DEPTH = 20  # enough for five to be left without the commonest headings
COMMONEST = 10  # in MeSH these are check tags, such as Humans, Female and Adult

Lists = dict[str, list[str]]


def texts(docs: pd.DataFrame) -> list[str]:
    return [" ".join(text.split()) for text in docs["title"] + " " + docs["abstract"]]


def annif(venv: Path, backend: str, train: pd.DataFrame, test: pd.DataFrame, headings: list[str]) -> Lists:
    """A back end's suggestions, with its default settings."""
    uris = {heading: f"<http://example.org/{at}>" for at, heading in enumerate(headings)}
    subjects = [" ".join(map(uris.get, own)) for own in train["keyphrases"]]
    files = {
        "projects.cfg": PROJECT.format(backend),
        "headings.tsv": "".join(f"{uri}\t{heading}\n" for heading, uri in uris.items()),
        "train.tsv": "".join(f"{text}\t{own}\n" for text, own in zip(texts(train), subjects, strict=True)),
    } | {f"test/{at}.txt": text for at, text in enumerate(texts(test))}
    program = str(venv.resolve() / "bin" / "annif")
    version = subprocess.run([program, "--version"], capture_output=True, check=True).stdout
    folder = cache() / "annif" / sha256(version + ascii(files).encode()).hexdigest()[:16]
    outputs = [folder / "test" / f"{at}.annif" for at in range(len(test))]
    if not all(map(Path.exists, outputs)):
        (folder / "test").mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        for command in (
            "load-vocab --force --language en headings headings.tsv",
            f"train --jobs 1 {backend} train.tsv",
            f"index --force --limit {DEPTH} {backend} test",
        ):
            subprocess.run([program, *command.split()], cwd=folder, check=True)
    lines = (path.read_text(encoding="utf-8").splitlines() for path in outputs)
    return {id_: [line.split("\t")[1] for line in own] for id_, own in zip(test["id"], lines, strict=True)}


def tagged(train: pd.DataFrame, test: pd.DataFrame, headings: list[str], learn: bool) -> Lists:
    """What `kpgen.tag` gives the test records, in a collection where only the others have keywords."""
    start = process_time()
    tagger = Tagger(vocabulary=headings, learn=learn, top=DEPTH, device="cpu")
    tagger.survey([train])
    results = tagger.each(test.drop(columns="keyphrases"))
    print(f"kpgen with learn={learn}: {process_time() - start:.0f} CPU seconds")
    return {id_: [term.text for term in own.cut] for id_, own in zip(test["id"], results, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("test", nargs="?")
    parser.add_argument("--annif", type=Path, metavar="VENV", help="the environment that has Annif")
    args = parser.parse_args()
    train = kpgen.load(args.train)
    test = kpgen.load(args.test) if args.test else subset(train, len(train) // 5, seed=1)
    train = train if args.test else train[~train["id"].isin(test["id"])]
    counts = Counter(heading for own in train["keyphrases"] for heading in own)
    headings, commonest = sorted(counts), [heading for heading, _ in counts.most_common(DEPTH)]
    print(f"{len(train):,} records to learn from, {len(headings):,} headings, {len(test):,} records to score")

    systems = {
        name: annif(args.annif, backend, train, test, headings)
        for name, backend in BACKENDS.items()
        if args.annif
    }
    systems["The commonest headings"] = dict.fromkeys(test["id"], commonest)
    systems["kpgen"] = tagged(train, test, headings, learn=False)
    systems["kpgen --learn"] = tagged(train, test, headings, learn=True)
    print(kpgen.compare(systems, test, metrics=["all/f1@5"]))

    def specific(terms: list[str]) -> list[str]:
        return [term for term in terms if term not in commonest[:COMMONEST]]

    print(f"\nWithout {'; '.join(commonest[:COMMONEST])}")
    test = test.assign(keyphrases=test["keyphrases"].map(specific))
    test = test[test["keyphrases"].map(len) > 0]
    systems = {name: {id_: specific(own[id_]) for id_ in test["id"]} for name, own in systems.items()}
    print(kpgen.compare(systems, test, metrics=["all/f1@5"]))


if __name__ == "__main__":
    main()
