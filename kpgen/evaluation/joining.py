"""Join the rows of predictions or samples to their documents, by id."""

from collections.abc import Iterable
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pandas as pd

from kpgen.corpus.cells import as_id


def phrase_list(cell: Any, id_: str) -> list[str]:
    """A table's cell as a list of phrases. A string is refused, since it would be read letter by letter."""
    if isinstance(cell, list | tuple | np.ndarray) and all(map(str.__instancecheck__, cell)):
        return list(cell)
    raise ValueError(f'the phrases of {id_!r} must be a list of strings, like ["a", "b"], not {cell!r:.80}.')


def positions(ids: pd.Series, docs: pd.DataFrame, what: str) -> np.ndarray:
    """The row of `docs` that each id names. Every id must have a document, and every document an id."""
    codes, distinct = pd.factorize(ids, use_na_sentinel=False)
    names = [as_id(id_) for id_ in distinct.tolist()]
    rows = pd.Index(docs["id"]).get_indexer(names)
    missing = docs["id"][~np.isin(np.arange(len(docs)), rows)]
    problems = []
    if len(missing):
        problems.append(f"{what} are missing for {counted_ids(missing)}. Give [] where there are no phrases.")
    if (rows < 0).any():
        problems.append(
            f"{what} have {counted_ids(compress(names, rows < 0), 'unknown ')}, not in the documents."
        )
    if problems:
        raise ValueError(" ".join([*problems, "Check that both have the same data, split and limit."]))
    return rows[codes]


def by_document(values: np.ndarray, rows: np.ndarray, documents: int) -> list[list[Any]]:
    """`values` as one list for each document, given each value's document in `rows`, which is sorted."""
    flat = values.tolist()
    bounds = np.searchsorted(rows, np.arange(documents + 1)).tolist()
    return [flat[start:end] for start, end in pairwise(bounds)]


def refuse_repeats(docs: pd.DataFrame, rows: np.ndarray, numbers: np.ndarray, what: str, number: str) -> None:
    """Refuse a document that has the same rank, or sample number, twice. Both arrays are sorted together."""
    again = (rows[1:] == rows[:-1]) & (numbers[1:] == numbers[:-1])
    if again.any():
        ids = counted_ids(docs["id"].iloc[np.unique(rows[1:][again])], "repeated ")
        raise ValueError(f"{what} have {ids}: the same {number} occurs twice. Keep one run's rows.")


def counted_ids(ids: Iterable[str], kind: str = "", most: int = 10) -> str:
    """For a message, as in `2 unknown ids ('a', 'b')`."""
    ids = list(ids)
    more = f" and {len(ids) - most:,} more" if len(ids) > most else ""
    shown = ", ".join(f"{id_!r:.80}" for id_ in ids[:most])
    return f"{len(ids):,} {kind}id{'s' * (len(ids) > 1)} ({shown}{more})"
