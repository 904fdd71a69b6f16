"""A collection's merges as a file that the user can edit, in VOSviewer's form: `label` and `replace by`."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from kpgen.atomic import check_outputs, replacing
from kpgen.paths import cache
from kpgen.readers.decoding import File
from kpgen.readers.formats import rows_in, split_name
from kpgen.readers.tables import delimited_rows
from kpgen.report.escaping import spreadsheet
from kpgen.tagging.variants import variant_key
from kpgen.text.spelling import cased_tokens, is_mention, is_name, letters, spelling_key

HEADER = ["label", "replace by"]
_DELIMITERS = {".txt": "\t", ".tsv": "\t", ".csv": ","}
_HEADER_LINE = re.compile(r"\W*label\W+replace.?by\b", re.IGNORECASE)

Merge = tuple[str, str]  # a label and its term, which is "" if the label is to be ignored


class Thesaurus:
    """Replaces a phrase that is a label, as VOSviewer does. Others stay, so deleting a row undoes it."""

    def __init__(self, merges: Iterable[Merge]) -> None:
        rows: dict[str, str] = {}
        for label, term in merges:
            if rows.get(label, term) != term:
                warnings.warn(f"The thesaurus has {label!r} twice. Its last row counts.", stacklevel=2)
            rows[label] = term
        self.merges = {label: _last_term(label, rows) for label in rows}
        self.terms = set(self.merges.values())
        self._labels: dict[str, list[str]] = {}
        for label in reversed(self.merges):
            self._labels.setdefault(spelling_key(label.lower()), []).append(label)

    def preferred(self, phrase: str, text: str = "") -> str | None:
        """The term for a phrase of a `text`: None if it has no row, and "" if it is one to ignore."""
        if phrase in self.terms and phrase not in self.merges:
            return phrase
        labels = self._labels.get(spelling_key(phrase.lower()), [])
        for label in sorted(labels, key=lambda label: (label != phrase, label.lower() != phrase.lower())):
            term = self.merges[label]
            if _closed(label) == _closed(term):
                # A row that only respells `aids` or `windows` says nothing of `AIDS` or `Windows`.
                is_label = label.lower() == phrase.lower() and spelling_key(label) == spelling_key(phrase)
                if is_label and (label == phrase or not is_name(phrase, [text])):
                    return term
            elif not term and len(letters(phrase)) < len(letters(label)):
                continue  # emptying the row that replaced `harms` by `harm` must not drop `harm` too
            elif is_mention(cased_tokens(label), cased_tokens(phrase)):
                return term
        return None


def _closed(phrase: str) -> str:
    return variant_key(phrase).replace(" ", "")


def _last_term(label: str, rows: dict[str, str]) -> str:
    """A row for a term itself renames or ignores it, with all of its labels."""
    chain = [label]
    while (term := rows.get(chain[-1], chain[-1])) != chain[-1]:
        if term in chain:
            raise ValueError(
                f"the thesaurus goes in a circle: {' → '.join([*chain, term])}. Delete one of those rows."
            )
        chain.append(term)
    return term


def read_thesaurus(source: Any) -> Thesaurus | None:
    """The thesaurus in a file or a table, or None if that has another layout."""
    rows = _rows(source)
    names = [re.sub(r"[\W_]+", " ", str(name).lower()).strip() for name in next(rows, [])]
    if not set(HEADER) <= set(names):
        return None
    cells = ([*row, *[""] * len(names)] for row in rows)  # an editor may strip the tab that ends a line
    pairs = ([_unguarded(row[names.index(name)]) for name in HEADER] for row in cells)
    return Thesaurus((label, term) for label, term in pairs if label)


def _rows(source: Any) -> Iterator[list[Any]]:
    if isinstance(source, pd.DataFrame):
        return iter([list(source.columns), *source.fillna("").to_numpy().tolist()])
    if not isinstance(source, str | Path) or not (path := Path(source).expanduser()).is_file():
        return iter([])
    if split_name(path)[1] not in (".txt", ""):
        return rows_in(path) or iter([])
    first = next(filter(str.strip, File(path).lines()), "")
    return delimited_rows(File(path)) if _HEADER_LINE.match(first) else iter([])


def _unguarded(cell: Any) -> str:
    text = " ".join(str(cell).split())
    return text[1:] if spreadsheet(text[1:]) == text else text


def check_thesaurus(path: str | Path) -> None:
    """Refuse to replace any file but a thesaurus that is still as kpgen wrote it."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in _DELIMITERS:
        raise ValueError(f"VOSviewer reads a thesaurus as text, so end {path} in .txt, .tsv or .csv.")
    check_outputs([path], [])
    if path.exists() and path.stat().st_size and not _receipt(path).exists():
        raise FileExistsError(
            f"{path} may hold your edits, so it is not replaced. To use it, give it as the vocabulary "
            "instead (--vocabulary FILE --keep-unlisted). To write it anew, delete it."
        )


def write_thesaurus(path: str | Path, merges: Iterable[Merge]) -> None:
    """Each term's rows stand together. VOSviewer ignores case, so capitals alone make no row."""
    check_thesaurus(path)  # it may have been edited during the run
    path = Path(path).expanduser()
    rows: dict[tuple[str, ...], Merge] = {}
    for label, term in sorted(merges, key=lambda merge: (merge[1].lower(), merge[1], merge[0].swapcase())):
        if label.lower() != term.lower() or label == term or spelling_key(label) != spelling_key(term):
            rows.setdefault((label.lower(), spelling_key(label), term), (label, term))
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file, delimiter=_DELIMITERS[path.suffix.lower()], lineterminator="\n")
        writer.writerows([HEADER, *(map(spreadsheet, row) for row in rows.values())])
    with suppress(OSError):  # without a receipt, the file is only taken for an edited one
        receipt = _receipt(path)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def _receipt(path: Path) -> Path:
    """An empty file that says kpgen wrote these bytes here. VOSviewer's form has no room for a checksum."""
    return cache() / "thesauri" / sha256(bytes(path.resolve()) + path.read_bytes()).hexdigest()
