"""Join the rows of predictions or samples to their documents: by id, and by text where ids were made up."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from kpgen.corpus.documents import HASH, hashes, text_hash, with_hashes
from kpgen.readers.cells import as_id

# Sequence-to-sequence models write these between phrases, after the present ones, and at the end.
_SEPARATOR = re.compile(r"<(?:sep|peos|eos|pad)>|</s>", re.IGNORECASE)


class Groups:
    """A table's rows, grouped by the document that they were made for."""

    def __init__(self, table: pd.DataFrame) -> None:
        codes, ids = pd.factorize(table["id"], use_na_sentinel=False)
        keys = [(as_id(id_), "") for id_ in ids.tolist()]
        if HASH in table:
            codes, pairs = pd.MultiIndex.from_arrays([codes, hashes(table)]).factorize()
            keys = [(keys[code][0], hash_) for code, hash_ in pairs]
        self._numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        self.ids = [id_ for id_, _ in self._numbers]
        self.of_rows = np.array([self._numbers[key] for key in keys], int)[codes]
        self._by_hash = defaultdict(list)
        for (_, hash_), number in self._numbers.items():
            if hash_:
                self._by_hash[hash_].append(number)

    def of(self, docs: pd.DataFrame) -> np.ndarray:
        """The group of each document, or -1.

        A made-up id is only a place in some table, which sorting changes. It counts only with the right
        hash, and otherwise the hash finds the group.
        """
        keys = list(zip(docs["id"].tolist(), hashes(docs), strict=True))
        found = np.array([self._numbers.get(key, -1) for key in keys], int)
        lost = np.flatnonzero(found < 0).tolist()
        used, rest = set(found.tolist()), docs.iloc[lost]
        for row, title, abstract in zip(lost, rest["title"].tolist(), rest["abstract"].tolist(), strict=True):
            id_, own = keys[row]
            # The user may have passed the titles or the abstracts alone.
            texts = (title + abstract, abstract, title) if self._by_hash else ()
            forms = [own, *map(text_hash, texts)]
            same = [self._numbers[id_, form] for form in forms if form and (id_, form) in self._numbers]
            same += [number for form in forms for number in self._by_hash.get(form, ())]
            choices = [*(number for number in same if number not in used), *same[:1]]
            found[row] = choices[0] if choices else self._numbers.get((id_, ""), -1)
            used.add(found[row])
        return found

    def mismatch(self, ids: Iterable[str]) -> str:
        """What to check, given the ids of the documents that have no group."""
        if not set(self.ids).isdisjoint(ids):
            return (
                "They were made for other texts. These records have no unique ids, so their texts tell them "
                "apart: pass the same texts, or give the records an id column."
            )
        return "Check that both have the same data, split and limit."


def positions(table: pd.DataFrame, docs: pd.DataFrame, what: str) -> np.ndarray:
    """The row of `docs` that each row of `table` belongs to. Neither may have a row to spare."""
    groups = Groups(table)
    found = groups.of(docs)
    rows = np.full(len(groups.ids), -1)
    rows[found[found >= 0]] = np.flatnonzero(found >= 0)
    missing = docs["id"][~np.isin(np.arange(len(docs)), rows)]
    problems = []
    if len(missing):
        problems.append(f"{what} are missing for {counted_ids(missing)}. Give [] where there are no phrases.")
    if unknown := [groups.ids[number] for number in np.flatnonzero(rows < 0)]:
        problems.append(f"{what} have {counted_ids(unknown, 'unknown ')}, not in the documents.")
    if problems:
        raise ValueError(" ".join([*problems, groups.mismatch(missing)]))
    return rows[groups.of_rows]


def with_ids(table: pd.DataFrame, *choices: pd.DataFrame) -> pd.DataFrame:
    """Predictions from a file without ids, given those of the first documents that have a row for each line.

    Other predictions stay as they are.
    """
    if "id" in table or "line" not in table:
        return table
    for docs in choices:
        if sorted(table["line"]) == list(range(1, len(docs) + 1)):
            return with_hashes(table.assign(id=docs["id"].array[table["line"].to_numpy() - 1]), docs)
    counts = " or ".join(dict.fromkeys(f"{len(docs):,}" for docs in choices))
    raise ValueError(
        f"the predictions have {len(table):,} lines without ids, for {counts} documents. They "
        "need a line for each document, in order, and a blank one where there are no phrases."
    )


def restricted(table: pd.DataFrame, docs: pd.DataFrame) -> pd.DataFrame:
    """Those rows of predictions or samples that belong to `docs`."""
    table = with_ids(table, docs)
    groups = Groups(table)
    return table[np.isin(groups.of_rows, groups.of(docs))]


def phrase_list(cell: Any, id_: str) -> list[str]:
    """A table's cell as a list of phrases. A string is refused, since it would be read letter by letter."""
    if isinstance(cell, list | tuple | np.ndarray) and all(map(str.__instancecheck__, cell)):
        return without_separators(list(cell))
    raise ValueError(f'the phrases of {id_!r} must be a list of strings, like ["a", "b"], not {cell!r:.80}.')


def without_separators(phrases: list[str]) -> list[str]:
    """The phrases, split at any `<sep>` or `<peos>`, which would otherwise count as wrong answers."""
    if "<" not in "".join(phrases):
        return phrases
    return [part.strip() for phrase in phrases for part in _SEPARATOR.split(phrase) if part.strip()]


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
