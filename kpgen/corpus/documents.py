"""The documents table: `id`, `title`, `abstract`, `keyphrases` and whatever else the user keeps there."""

import ast
import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

# Each column and the names it goes by, in order of preference.
COLUMNS = {
    "id": ("id",),
    "title": ("title",),
    "abstract": ("abstract", "text"),
    "keyphrases": ("keyphrases", "keywords"),
}


def as_documents(source: pd.DataFrame | str | Iterable[str]) -> pd.DataFrame:
    """A documents table made from a DataFrame, a text or several texts. The source is left as it is.

    A row without an id takes its index. A repeated id gets `#2`, `#3`, ...; `source_id` keeps the original.
    """
    docs = with_standard_names(source if isinstance(source, pd.DataFrame) else _table_of_texts(source))
    if "title" not in docs and "abstract" not in docs:
        found = ", ".join(map(repr, docs.columns)) or "none"
        raise ValueError(f"documents need 'title' or 'abstract' in their header row. Columns found: {found}.")
    labels = docs.index.tolist()
    docs = docs.reset_index(drop=True)
    cells = {name: docs[name].tolist() if name in docs else [None] * len(docs) for name in COLUMNS}

    ids = [_text(cell).strip() or _text(label) for cell, label in zip(cells["id"], labels, strict=True)]
    docs["id"] = pd.Series(_unique(ids), dtype=str)
    for name in ("title", "abstract"):
        docs[name] = pd.Series([_text(cell) for cell in cells[name]], dtype=str)
    docs["keyphrases"] = _phrase_lists(cells["keyphrases"])
    for name in docs.columns.intersection(["reader_keyphrases", "author_keyphrases"]):
        docs[name] = _phrase_lists(docs[name].tolist())
    if "alternatives" in docs:
        docs["alternatives"] = [_mapping(cell) for cell in docs["alternatives"].tolist()]
    if "source_id" not in docs:
        docs["source_id"] = pd.Series(ids, dtype=str)
    if "stemmed" in docs:  # a CSV file spells it out, and the string "False" is truthy
        docs["stemmed"] = [str(cell).lower() in ("true", "1", "1.0") for cell in docs["stemmed"].tolist()]
    return docs[[*COLUMNS, *(name for name in docs if name not in COLUMNS)]]


def with_standard_names(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with the columns that kpgen reads renamed, whatever their letter case."""
    renames = {}
    for standard, names in COLUMNS.items():
        for name in names:
            matches = [column for column in table.columns if str(column).strip().lower() == name]
            if len(matches) > 1:
                raise ValueError(f"several columns could be the {standard}: {matches}. Keep one of them.")
            if matches:
                renames[matches[0]] = standard
                break
    return table.rename(columns=renames)


def subset(docs: pd.DataFrame, limit: int | None, seed: int = 0) -> pd.DataFrame:
    """`limit` documents drawn by `seed`, in their original order. A smaller draw lies within a larger one.

    The draw hashes the ids, so it is the same on every machine and with every version of numpy.
    """
    if limit is None:
        return docs
    if isinstance(limit, bool) or not isinstance(limit, int | np.integer) or limit < 1:
        raise ValueError(f"limit must be a whole number from 1 up, or None for all documents, not {limit!r}.")
    lots = [hashlib.sha256(f"{seed}:{id_}".encode()).digest() for id_ in docs["id"].tolist()]
    drawn = sorted(range(len(lots)), key=lots.__getitem__)[:limit]
    return docs.iloc[sorted(drawn)].reset_index(drop=True)


def _table_of_texts(source: Any) -> pd.DataFrame:
    several = isinstance(source, Iterable) and not isinstance(source, str | dict)
    texts = list(source) if several else [source]
    for text in texts:
        if not isinstance(text, str):
            raise ValueError(
                f"documents are a DataFrame, a text or a list of texts, not {type(text).__name__}. "
                "kpgen.load reads a file, and pandas.DataFrame takes a list of records."
            )
    return pd.DataFrame({"abstract": texts})


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if not pd.api.types.is_scalar(cell):
        raise ValueError(f"an id, title, abstract or phrase must be text, not {cell!r:.80}.")
    if pd.isna(cell):
        return ""
    # One gap in a column of whole numbers makes pandas turn them all into floats.
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _phrase_lists(cells: list[Any]) -> pd.Series:
    """A list of phrases from each cell, which may be a list already, or text such as `a; b`."""
    separator = _separator([cell for cell in cells if isinstance(cell, str) and cell.strip()])
    lists = []
    for cell in cells:
        if not isinstance(cell, list | tuple | np.ndarray):
            text = _text(cell).strip()
            cell = _literal(text) if text.startswith(("['", '["', "[]")) else text.split(separator)
        lists.append([phrase for item in cell if (phrase := _text(item).strip())])
    return pd.Series(lists, dtype=object)


def _separator(texts: list[str]) -> str:
    """A semicolon, unless the column has none and most of its cells have another mark."""
    if not any(";" in text for text in texts):
        for mark in "|\n,":
            if 2 * sum(mark in text for text in texts) > len(texts):
                return mark
    return ";"


def _mapping(cell: Any) -> dict[str, list[str]]:
    if isinstance(cell, str) and cell.startswith("{"):
        return _literal(cell)
    return cell if isinstance(cell, dict) else {}


def _literal(text: str) -> Any:
    """A list or dictionary as pandas writes it to a CSV file."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        raise ValueError(f"cannot read the list {text!r:.80}. Separate keyphrases with ';'.") from None


def _unique(ids: list[str]) -> list[str]:
    taken = set(ids)
    seen: Counter[str] = Counter()
    unique = []
    for id_ in ids:
        seen[id_] += 1
        while seen[id_] > 1 and f"{id_}#{seen[id_]}" in taken:
            seen[id_] += 1
        unique.append(id_ if seen[id_] == 1 else f"{id_}#{seen[id_]}")
    return unique
