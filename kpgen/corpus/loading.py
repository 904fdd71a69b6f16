"""Load a benchmark by name, or a file by path."""

import os
from pathlib import Path

import pandas as pd

from kpgen import paths
from kpgen.corpus.documents import as_documents, subset
from kpgen.corpus.files import read_table


def load(
    name_or_path: str | Path, split: str = "test", limit: int | None = None, seed: int = 0
) -> pd.DataFrame:
    """The documents of a benchmark's split or of a file, in file order."""
    if name_or_path == "sample":
        name, path = "sample", paths.BUNDLED / "sample.jsonl"
    elif Path(name_or_path).is_file():
        name, path = Path(name_or_path).name, Path(name_or_path)
    else:
        name = f"{name_or_path}.{split}"
        path = Path(os.environ.get("KPGEN_DATA", "")) / f"{name}.jsonl.gz"
    docs = subset(as_documents(read_table(path)), limit, seed)
    docs.attrs["name"] = name
    return docs


def check_source(name_or_path: str) -> str:
    return name_or_path
