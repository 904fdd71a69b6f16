"""Load a benchmark by its name, or a file by its path."""

import os
from pathlib import Path

import pandas as pd

from kpgen import paths
from kpgen.corpus.documents import subset
from kpgen.corpus.download import download
from kpgen.corpus.files import read_documents, split_name
from kpgen.corpus.registry import BENCHMARKS
from kpgen.names import unknown

SAMPLE = "sample"


def load(
    name_or_path: str | Path, split: str = "test", limit: int | None = None, seed: int = 0
) -> pd.DataFrame:
    """The documents of a benchmark's split, of the embedded `"sample"` or of a file, in file order.

    A benchmark is read from `KPGEN_DATA` if it is there, and is otherwise downloaded once.
    `limit` takes a subset drawn by `seed`. `attrs["name"]` says what was loaded, as in `inspec.test`.
    """
    source = check_source(name_or_path, split)
    if _is_name(source):
        name = source if source == SAMPLE else f"{source}.{split}"
        docs = read_documents(on_hand().get(source, {}).get(split) or download(source, split))
        if source in BENCHMARKS and BENCHMARKS[source].news:
            docs["genre"] = "news"
    else:
        path = Path(source).expanduser()
        name, _ = split_name(path)
        docs = read_documents(path)
    docs = subset(docs, limit, seed)
    docs.attrs["name"] = name
    return docs


def check_source(name_or_path: str | Path, split: str | None = None) -> str:
    """`name_or_path`, if `load` knows it and its `split` (ignored for a file). Nothing is downloaded."""
    source = os.fspath(name_or_path)
    if _is_name(source):
        known = sorted({*splits(source), *(BENCHMARKS[source].splits if source in BENCHMARKS else ())})
        if split is not None and split not in known:
            raise unknown(f"split of {source}", split, known)
        return source
    path = Path(source).expanduser()
    if path.is_file():
        split_name(path)
        return source
    if path.suffix or len(path.parts) > 1:
        raise FileNotFoundError(f"there is no file {path.absolute()}.")
    raise unknown("dataset or file", source, sorted({*on_hand(), *BENCHMARKS}))


def splits(name_or_path: str | Path) -> list[str]:
    """A benchmark's splits: those in `KPGEN_DATA` if it is there, else those to download. A file has none."""
    name = os.fspath(name_or_path)
    return list(on_hand().get(name) or (BENCHMARKS[name].splits if name in BENCHMARKS else ()))


def _is_name(source: str) -> bool:
    return source in on_hand() or source in BENCHMARKS


def on_hand() -> dict[str, dict[str, Path]]:
    """The file of each set and split that needs no download."""
    sets = {SAMPLE: {"test": paths.BUNDLED / "sample.jsonl"}}
    if setting := os.environ.get("KPGEN_DATA"):
        folder = Path(setting).expanduser()
        if not folder.is_dir():
            raise FileNotFoundError(f"KPGEN_DATA names {folder}, which is not a folder.")
        for path in sorted(folder.glob("*.*.jsonl.gz")):
            name, split = path.name.removesuffix(".jsonl.gz").rsplit(".", 1)
            sets.setdefault(name, {})[split] = path
    return sets
