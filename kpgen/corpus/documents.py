"""The documents table: `id`, `title`, `abstract`, `keyphrases` and whatever else the user keeps there."""

import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kpgen.corpus.gold import mapping, phrase_lists, read_gold
from kpgen.names import check_count
from kpgen.readers.cells import as_doi, as_id, as_prose, as_text, as_year, is_missing, title_and_body
from kpgen.readers.citations import authors
from kpgen.readers.columns import (
    OPTIONAL,
    STANDARD,
    USUAL,
    Columns,
    checked_layout,
    is_corpus,
    is_documents,
    plain,
    written_by_tag,
)
from kpgen.text.cleaning import clean
from kpgen.text.editing import Edited

HASH = "text_hash"  # the column that ties a made-up id to its text
TAGGED_GOLD = "gold_is_tagged"  # the column that marks gold which `kpgen tag` wrote
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
_FILE_NAME = re.compile(r"[^\n\0]{1,250}\.\w{2,7}")
_TABLE_NAME = re.compile(r"\S+\.(?:csv|tsv|xlsx?|jsonl?|ris|nbib|bib|txt)(?:\.gz)?", re.IGNORECASE)


class Ids:
    """Gives out ids that are unique over all the chunks of a collection."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()
        self._numbered = False

    def give(self, own: list[str], labels: Iterable[str]) -> list[str]:
        """Each row's own id, or else its label; and with `#2`, `#3` and so on if that is taken."""
        # Among ids that are numbers, a row's number would pass for another record's id.
        self._numbered = self._numbered or any(map(str.isdecimal, own))
        prefix = "row-" if self._numbered else ""
        return [self._unique(id_ or prefix + label) for id_, label in zip(own, labels, strict=True)]

    def _unique(self, wanted: str) -> str:
        id_ = wanted
        while id_ in self._uses:
            self._uses[wanted] += 1
            id_ = f"{wanted}#{self._uses[wanted]}"
        self._uses[id_] = 1
        return id_


def as_documents(
    source: pd.DataFrame | str | Iterable[str], columns: Columns = USUAL, ids: Ids | None = None
) -> pd.DataFrame:
    """A documents table made from a DataFrame, a text or several texts. The source is left as it is.

    A row without an id takes its index. A repeated id gets `#2`, `#3`, ...; `source_id` keeps the original.
    Such made-up ids get a `text_hash`. The chunks of one collection share their `ids`.
    """
    table = source if isinstance(source, pd.DataFrame) else _table_of_texts(source)
    header = table.columns.tolist()
    if repeated := table.columns[table.columns.duplicated()].tolist():
        raise ValueError(f"several columns are called {repeated[0]!r}. Rename or drop all but one.")
    found = checked_layout(header, columns)
    ids = ids or Ids()

    own_ids = _first_filled(table, found.id, as_id)
    labels = map(as_text, range(len(table)) if table.index.nlevels > 1 else table.index.tolist())
    titles, abstracts = (_first_filled(table, role, as_prose) for role in (found.title, found.abstract))
    if found.title == found.abstract:
        parts = [title_and_body(text) for text in abstracts]
        titles, abstracts = [title for title, _ in parts], [body for _, body in parts]
    given = ids.give(own_ids, labels)
    made = {
        "id": _strings(given),
        "title": _strings(titles),
        "abstract": _strings(abstracts),
        **{name: _objects(cells) for name, cells in read_gold(table, found.gold).items()},
    }
    used = [role[0] for role in found[:4] if role and role[0] not in found.doi]
    optional = {plain(name): name for name in OPTIONAL if name not in header}
    tagged = written_by_tag(header)
    for column in header:
        if column in tagged and column not in used:  # under its own name it would pass for gold next time
            made[f"tagged_{column}"] = table[column].reset_index(drop=True)
        elif column not in used:
            name = optional.get(plain(column), column)
            clashes = name in STANDARD or (name == "source_id" and not is_documents(header))
            made[f"input_{name}" if clashes else name] = _kept(name, table[column])
    if any(column in tagged for column in found.gold):
        made[TAGGED_GOLD] = np.ones(len(table), dtype=bool)
    if "source_id" not in made:
        made["source_id"] = _strings(own_ids)
    if found.year:
        made["year"] = pd.array([year or None for year in _first_filled(table, found.year, as_year)], "Int64")
    if found.doi:
        made["doi"] = _strings(_first_filled(table, found.doi, as_doi))
    if "authors" not in made and (names := authors(table)):
        made["authors"] = _strings(list(map("; ".join, names)))
    if "as_is" not in made and is_corpus(header):
        made["as_is"] = np.ones(len(table), dtype=bool)
    uses = Counter(own_ids)
    rows = zip(hashes(table), given, own_ids, titles, abstracts, strict=True)
    tied = [
        kept or (text_hash(title + abstract) if id_ != own or uses[own] > 1 else "")
        for kept, id_, own, title, abstract in rows
    ]
    if any(tied):
        made[HASH] = _strings(tied)
    docs = pd.DataFrame(made)
    docs.attrs = table.attrs
    return docs


def text_hash(text: str) -> str:
    """A hash of a text's letters and digits, whatever their case and whatever joins title and abstract."""
    letters = text.lower().encode().translate(None, _NOT_ALPHANUMERIC)
    return "h" + hashlib.blake2b(letters, digest_size=8).hexdigest()  # a letter first, so never a number


def hashes(table: pd.DataFrame) -> list[str]:
    """Each row's `text_hash`, or "" where its id is the record's own."""
    return list(map(as_text, table[HASH].tolist())) if HASH in table else [""] * len(table)


def with_hashes(table: pd.DataFrame, docs: pd.DataFrame) -> pd.DataFrame:
    """A table just made from `docs`, with their `text_hash` if they have any."""
    if not any(tied := hashes(docs)):
        return table
    return table.assign(**{HASH: table["id"].map(dict(zip(docs["id"].tolist(), tied, strict=True)))})


def stable_ids(docs: pd.DataFrame) -> list[str]:
    """What names each document however the table is sorted: its own id, or else the hash of its text."""
    return [hash_ or id_ for id_, hash_ in zip(docs["id"].tolist(), hashes(docs), strict=True)]


def readable(docs: pd.DataFrame) -> pd.DataFrame:
    """The documents as methods read them: cleaned, except for benchmarks, which are marked `as_is`."""
    if all(flags(docs, "as_is")):
        return docs
    texts = [(fields["title"].text, fields["abstract"].text) for fields in read_fields(docs)]
    titles, abstracts = zip(*texts, strict=True)
    return docs.assign(title=_strings(titles).array, abstract=_strings(abstracts).array)


def read_fields(docs: pd.DataFrame) -> Iterator[dict[str, Edited]]:
    """Each document's readable title and abstract, with the way back to its own characters."""
    rows = zip(docs["title"].tolist(), docs["abstract"].tolist(), flags(docs, "as_is"), strict=True)
    for title, abstract, as_is in rows:
        if as_is:
            yield {"title": Edited(title), "abstract": Edited(abstract)}
        else:
            yield {"title": clean(title, title=True), "abstract": clean(abstract)}


def labelled(docs: pd.DataFrame) -> pd.DataFrame:
    """The documents that have gold. A warning says how many were left out."""
    kept = docs.loc[[len(gold) > 0 for gold in docs["keyphrases"].tolist()]].reset_index(drop=True)
    if kept.empty:
        raise ValueError(
            f"no record of {docs.attrs.get('name') or 'these documents'} has gold keyphrases. Put them in a "
            "column called 'keyphrases', separated by ';', or name their column with --gold or gold=."
        )
    if left_out := len(docs) - len(kept):
        warnings.warn(
            f"Left out {left_out:,} of {len(docs):,} records without gold keyphrases.", stacklevel=2
        )
    return kept


def subset(docs: pd.DataFrame, limit: int | None, seed: int = 0) -> pd.DataFrame:
    """`limit` documents drawn by `seed`, in their original order. A smaller draw lies within a larger one.

    The draw hashes the ids, so it is the same on every machine and with every version of numpy.
    """
    if limit is None:
        return docs
    check_count("limit", limit)
    lots = [hashlib.sha256(f"{seed}:{id_}".encode()).digest() for id_ in docs["id"].tolist()]
    drawn = sorted(range(len(lots)), key=lots.__getitem__)[:limit]
    return docs.iloc[sorted(drawn)].reset_index(drop=True)


def flags(docs: pd.DataFrame, name: str) -> list[bool]:
    """A column of truth values, false where it is missing, as it is after joining unlike tables."""
    return list(map(_is_true, docs[name].tolist())) if name in docs else [False] * len(docs)


def _is_true(cell: Any) -> bool:
    return str(cell).lower() in ("true", "1", "1.0")  # a CSV file spells it out, and "False" is truthy


def _table_of_texts(source: Any) -> pd.DataFrame:
    several = isinstance(source, Iterable) and not isinstance(source, str | dict)
    texts = list(source) if several else [source]
    for text in texts:
        if not isinstance(text, str) and not (several and is_missing(text)):
            raise ValueError(
                f"documents are a DataFrame, a text or a list of texts, not {type(text).__name__}. "
                "kpgen.load reads a file, and pandas.DataFrame takes a list of records."
            )
        if isinstance(text, str) and _is_file_name(text):
            raise ValueError(
                f"{text} is a file's name, not a text. kpgen.load and kpgen.tag_files read files."
            )
    index = source.index if isinstance(source, pd.Series) else None
    return pd.DataFrame({"abstract": texts}, index, dtype=object)


def _is_file_name(text: str) -> bool:
    if not _FILE_NAME.fullmatch(text):
        return False
    with suppress(OSError, RuntimeError):  # not every text can be a path
        return bool(_TABLE_NAME.fullmatch(text)) or Path(text).expanduser().is_file()
    return False


def _first_filled(table: pd.DataFrame, columns: list[Any], read: Callable[[Any], Any]) -> list[Any]:
    """What `read` makes of each row's first cell that gives anything, since records differ in their keys."""
    values: list[Any] = [""] * len(table)
    for column in columns:
        values = [value or read(cell) for value, cell in zip(values, table[column].tolist(), strict=True)]
    return values


def _kept(name: Any, cells: pd.Series) -> pd.Series:
    """Another of the table's columns: as it is, unless kpgen gives its name a meaning."""
    if name in ("reader_keyphrases", "author_keyphrases"):
        return _objects(phrase_lists(cells.tolist()))
    if name == "alternatives":
        return _objects([mapping(cell) for cell in cells.tolist()])
    if name in ("stemmed", "as_is"):
        return pd.Series([_is_true(cell) for cell in cells.tolist()], dtype=bool)
    return cells.reset_index(drop=True)


def _strings(values: Sequence[str]) -> pd.Series:
    return pd.Series(values, dtype=str)


def _objects(values: list[Any]) -> pd.Series:
    return pd.Series(values, dtype=object)
