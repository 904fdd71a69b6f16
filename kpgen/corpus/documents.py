"""The documents table: `id`, `title`, `abstract`, `keyphrases` and whatever else the user keeps there."""

import ast
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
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
_OPTIONAL = ("genre", "stemmed", "reader_keyphrases", "author_keyphrases", "alternatives")

_QUOTED_LIST = re.compile(r"""\[\s*['"].*|[({]\s*['"].*['"],?\s*[)}]""", re.DOTALL)
_QUOTED_ITEM = re.compile(r"""('(?:[^'\\]|\\.)*+(?:'|\Z)|"(?:[^"\\]|\\.)*+(?:"|\Z))\s*,?""", re.DOTALL)
_BARE_LIST = re.compile(r"\[[^\[\]]*\]")


def as_documents(source: pd.DataFrame | str | Iterable[str]) -> pd.DataFrame:
    """A documents table made from a DataFrame, a text or several texts. The source is left as it is.

    A row without an id takes its index. A repeated id gets `#2`, `#3`, ...; `source_id` keeps the original.
    """
    table = source if isinstance(source, pd.DataFrame) else _table_of_texts(source)
    docs = table.rename(columns=standard_names(tuple(table.columns)))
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


@lru_cache
def standard_names(columns: tuple[Any, ...]) -> dict[Any, str]:
    """kpgen's name for each of `columns` that it reads, whatever its letter case."""
    renames = {}
    for standard, names in (COLUMNS | {name: (name,) for name in _OPTIONAL}).items():
        for name in names:
            matches = [column for column in columns if str(column).strip().lower() == name]
            if len(matches) > 1:
                raise ValueError(f"several columns could be the {standard}: {matches}. Keep one of them.")
            if matches:
                renames[matches[0]] = standard
                break
    return renames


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
    return "" if pd.isna(cell) else as_text(cell)


def as_text(cell: Any) -> str:
    """`7` for 7.0: one gap in a column of whole numbers makes pandas turn them all into floats."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _phrase_lists(cells: list[Any]) -> pd.Series:
    """A list of phrases from each cell, which may be a list already, or text such as `a; b`."""
    separator = _separator([cell for cell in cells if isinstance(cell, str) and cell.strip()])
    lists = []
    for cell in cells:
        if not isinstance(cell, list | tuple | np.ndarray):
            cell = _split(_text(cell).strip(), separator)
        lists.append([phrase for item in cell if (phrase := _text(item).strip())])
    return pd.Series(lists, dtype=object)


def _split(text: str, separator: str) -> list[Any]:
    if _QUOTED_LIST.fullmatch(text):
        with suppress(json.JSONDecodeError):
            return json.loads(text)
        # numpy prints no commas, and Python would join its neighbouring items into one phrase.
        items = _QUOTED_ITEM.sub(r"\1,", text[1:-1])
        return _literal(f"[{items}]")
    if _BARE_LIST.fullmatch(text):
        text = text[1:-1]
    return text.split(separator if separator in text else ";")


def _separator(texts: list[str]) -> str:
    """A semicolon, unless most cells have another mark and only stray ones have a semicolon."""
    semicolons = sum(";" in text for text in texts)
    for mark in "|\n,":
        if sum(mark in text for text in texts) > max(len(texts) / 2, 5 * semicolons):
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
