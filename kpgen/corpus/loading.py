"""Load a benchmark by its name, or files by their paths."""

import os
from pathlib import Path

import pandas as pd

from kpgen.corpus.benchmarks import BENCHMARKS, SAMPLE, download, on_hand
from kpgen.corpus.documents import as_documents, subset
from kpgen.corpus.files import read_records
from kpgen.names import check_name, unknown
from kpgen.readers.columns import Columns
from kpgen.readers.formats import split_name
from kpgen.readers.listing import Paths, list_files


def load(
    name_or_path: Paths | pd.DataFrame,
    split: str = "test",
    limit: int | None = None,
    seed: int = 0,
    *,
    id: str | None = None,
    title: str | None = None,
    abstract: str | None = None,
    gold: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """The documents of a benchmark's split, of the embedded `"sample"`, or of files and folders, in order.

    A benchmark is read from `KPGEN_DATA` if it is there, and is otherwise downloaded once.
    `limit` takes a subset drawn by `seed`. `attrs["name"]` says what was loaded, as in `inspec.test`.
    `id`, `title`, `abstract` and `gold` name columns with unusual names, also those of a DataFrame.
    `encoding` names the files' encoding, where it is not found from their bytes.
    """
    columns = Columns(id, title, abstract, gold, encoding)
    if isinstance(name_or_path, pd.DataFrame):
        return subset(as_documents(name_or_path, columns), limit, seed)
    given = [name_or_path] if isinstance(name_or_path, str | os.PathLike) else list(name_or_path)
    source = check_source(given[0], split) if len(given) == 1 else ""
    if is_name(source) and not (isinstance(given[0], Path) and given[0].exists()):
        name = source if source == SAMPLE else f"{source}.{split}"
        docs = _read(on_hand().get(source, {}).get(split) or download(source, split), columns)
        if source in BENCHMARKS and BENCHMARKS[source].news:
            docs["genre"] = "news"
    else:
        docs = _read(given, columns)
        name = split_name(Path(given[0]).expanduser().absolute())[0]
        name += f" and {len(given) - 1} more" if len(given) > 1 else ""
    docs = subset(docs, limit, seed)
    docs.attrs["name"] = name
    return docs


def _read(paths: Paths, columns: Columns) -> pd.DataFrame:
    parts = [chunk.docs for chunk in read_records(paths, columns, size=None)]
    return pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]


def check_source(name_or_path: str | os.PathLike[str], split: str | None = None) -> str:
    """`name_or_path`, if `load` knows it and its `split` (ignored for a path). Nothing is downloaded."""
    source = os.fspath(name_or_path)
    path = Path(source).expanduser()
    if is_name(source):
        known = sorted({*splits(source), *(BENCHMARKS[source].splits if source in BENCHMARKS else ())})
        if split is not None:
            check_name(f"split of {source}", split, known)
    elif source and (path.exists() or path.suffix or len(path.parts) > 1):
        list_files(path)
    else:
        raise unknown("dataset, file or folder", source, sorted({*on_hand(), *BENCHMARKS}))
    return source


def splits(name_or_path: str | Path) -> list[str]:
    """A benchmark's splits: those in `KPGEN_DATA` if it is there, else those to download. A file has none."""
    name = os.fspath(name_or_path)
    return list(on_hand().get(name) or (BENCHMARKS[name].splits if name in BENCHMARKS else ()))


def training_split(name_or_path: str | Path) -> str | None:
    """The split to learn from, if there is one besides `test`."""
    return next((split for split in ("train", "validation") if split in splits(name_or_path)), None)


def is_name(source: str) -> bool:
    return source in on_hand() or source in BENCHMARKS
