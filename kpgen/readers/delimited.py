"""Read CSV and TSV. Every cell stays text, so that `007` and `NA` are not changed."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from kpgen.readers.cells import LONGEST_TEXT
from kpgen.readers.columns import Columns, checked_layout
from kpgen.readers.decoding import read_lines
from kpgen.readers.header import HEAD_ROWS, as_records, find_header

_SEPARATORS = ",\t;|"
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's own first line

csv.field_size_limit(max(LONGEST_TEXT, csv.field_size_limit()))  # Scopus's references pass the default


class Shape(NamedTuple):
    """How a file is laid out, judged by its first lines."""

    separator: str
    header: Sequence[str] = ()
    header_end: int = 0  # the number of lines up to and including the header
    recognised: int = 0
    misfits: int = 0  # rows wider than the header


def delimited_records(path: Path, columns: Columns) -> Iterator[dict[str, Any]]:
    """The records under the header."""
    head = read_head(path)
    shape = find_shape(head, columns)
    if "".join(head).strip():
        checked_layout(shape.header, columns)
        yield from as_records(shape.header, _fitting(path, shape))


def read_rows(path: str | Path) -> Iterator[list[str]]:
    """The rows of a list that may have no header, such as a vocabulary. Blank lines are left out."""
    head = read_head(path)
    declared = _declared(head)
    first = next((line for line in head if "," in line or ";" in line), "")
    # A spreadsheet puts no space after its separator, as `Neoplasms, Lung;lung cancer` shows.
    likeliest = max(",;", key=lambda mark: (first.count(mark) - first.count(f"{mark} "), first.count(mark)))
    separator = declared or ("\t" if "\t" in "".join(head) else likeliest)
    return (row for _, row in _rows(Path(path), Shape(separator, header_end=int(bool(declared)))))


def read_head(path: str | Path) -> list[str]:
    """A file's first lines, cut so that together they are no longer than a cell may be."""
    return [line[: LONGEST_TEXT // HEAD_ROWS] for line in islice(read_lines(path), HEAD_ROWS)]


def find_shape(head: list[str], columns: Columns) -> Shape:
    """The shape under the separator that shows the most known names, then the first and widest header."""
    shapes = [_shape(head, separator, columns) for separator in _declared(head) or _SEPARATORS]
    return max(
        shapes, key=lambda s: (s.recognised, len(s.header) > 1, -s.header_end, len(s.header), -s.misfits)
    )


def _declared(head: list[str]) -> str:
    declared = _DECLARED.fullmatch(head[0]) if head else None
    return declared[1] if declared else ""


def _shape(head: list[str], separator: str, columns: Columns) -> Shape:
    # Line by line, so that a stray quote in a title row cannot swallow the header.
    rows = [next(csv.reader([line.rstrip("\r\n")], delimiter=separator), []) for line in head]
    at, recognised = find_header(rows, columns)
    if not recognised:
        rows = list(filter(None, csv.reader(head[bool(_declared(head)) :], delimiter=separator))) or [[]]
        at, _ = find_header(rows, columns)
        return Shape(separator, rows[at], at + 1)
    reader = csv.reader(head[at:], delimiter=separator)
    header = next(reader)  # a name may have a line break in it
    misfits = sum(len(row) > len(header) for row in rows[at:])
    return Shape(separator, header, at + reader.line_num, recognised, misfits)


def _fitting(path: Path, shape: Shape) -> Iterator[list[str]]:
    """The rows. In one wider than the header, no cell can be trusted to be under its name."""
    width = len(shape.header)
    named = max(at for at, name in enumerate(shape.header, start=1) if name.strip())
    odd: dict[str, int] = {}
    for number, row in _rows(path, shape):
        if len(row) < named and any(row):
            odd.setdefault("has too few cells: the rest are taken as empty. Quote any line break", number)
        elif len(row) > width and "".join(row[width:]).strip():
            # Scopus leaves out the names of further funding texts, which follow the abstract.
            if shape.header[-1] != "EID" or not row[-1].startswith("2-s2.0-"):
                raise ValueError(
                    f"line {number} of {path} has {len(row)} cells, but the header has {width}. "
                    f"Name every column, and quote cells that contain {shape.separator!r}."
                )
            odd.setdefault("is wider than the header, so its later cells are under the wrong names", number)
        yield row
    for fault, number in odd.items():
        warnings.warn(f"Line {number} of {path} is the first that {fault}.", stacklevel=2)


def _rows(path: Path, shape: Shape) -> Iterator[tuple[int, list[str]]]:
    """Each row after the header, with the number of its first line."""
    # Spreadsheets quote the cells of a TSV file. Web of Science and others leave a title's "marks" alone.
    quoted = shape.separator != "\t" or ("UT" not in shape.header and _is_well_quoted(path, shape))
    reader = _reader(path, shape, quoted)
    number = shape.header_end + 1
    try:
        for row in reader:
            if len(row) > 1 or (row and not row[0].isspace()):
                yield number, row
            number = shape.header_end + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"line {number} of {path} has unbalanced quotes, or a cell of over {LONGEST_TEXT:,} characters "
            f'({error}). Put such a cell in quotes, and write each " inside it as "".'
        ) from None


def _is_well_quoted(path: Path, shape: Shape) -> bool:
    """Whether the quotes pair up, and do not merely span lines that are each a whole row."""
    reader = _reader(path, shape, quoted=True)
    try:
        spans_lines = sum(1 for _ in reader) < reader.line_num
    except csv.Error:
        return False
    rows = filter(None, _reader(path, shape, quoted=False))
    return not spans_lines or any(len(row) != len(shape.header) for row in rows)


def _reader(path: Path, shape: Shape, quoted: bool) -> Any:
    lines: Iterable[str] = islice(read_lines(path), shape.header_end, None)
    return csv.reader(
        lines,
        delimiter=shape.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
        # In a file typed as `a, "b, c"` the space belongs to the separator.
        skipinitialspace=len(shape.header) > 1 and all(name[:1] in ("", " ") for name in shape.header[1:]),
    )
