"""Find a table's header, and read CSV and TSV. Their cells stay text, so `007` and `NA` are not changed."""

import importlib.util
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

from kpgen.readers.cells import LONGEST_TEXT
from kpgen.readers.columns import Columns, checked_layout, layout
from kpgen.readers.decoding import File

HEAD_ROWS = 50  # how far down a header is looked for
MOST_COLUMNS = 16_384  # as in Excel

Row = Sequence[Any]

_SEPARATORS = ",\t;|"
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's own first line


def _own_csv() -> Any:
    """A second instance of the csv module's core, so that raising its limit leaves the caller's alone."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(LONGEST_TEXT)  # Scopus's references pass the default
    return module


csv = _own_csv()


class Shape(NamedTuple):
    """How a file is laid out, judged by its first lines."""

    separator: str
    header: Sequence[str] = ()
    header_end: int = 0  # the number of lines up to and including the header
    recognised: int = 0
    misfits: int = 0  # rows wider than the header


def find_header(rows: Sequence[Row], columns: Columns) -> tuple[int, int]:
    """The index of the first row with the most known column names, and their number.

    If no row names a text column, it is the likeliest one, whose cells an error can then list.
    """
    marks = [layout(_names(row), columns).recognised() for row in rows]
    filled = [sum(map(_is_filled, row)) for row in rows]
    if best := max(marks, default=0):
        at = marks.index(best)
        # Under a row that is just as full, one cell that says "Text" or "Abstract" is a record's own.
        if best > 1 or columns.named() or not 1 < filled[at] <= max(filled[:at], default=0):
            return at, best
    for at, (row, following) in enumerate(pairwise(rows)):
        if len(row) == len(following) and filled[at] > 1:
            return at, 0
    return 0, 0


def as_records(header: Row, rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
    """A record for each row. A column without a name is left out of the records that have nothing in it.

    A row of empty cells is an empty record, unless only such rows follow: spreadsheets leave those behind.
    """
    names = unique_names(header)
    unnamed = [name for name, cell in zip(names, header, strict=True) if not _is_filled(cell)]
    blank = dict.fromkeys(names, "")
    waiting = 0
    for row in rows:
        if not any(map(_is_filled, row)):
            waiting += 1
        elif row != header:  # files joined end to end repeat it
            for _ in range(waiting):
                yield {name: "" for name in names if name not in unnamed}
            waiting = 0
            record = blank | dict(zip(names, row, strict=False))
            for name in unnamed:
                if record[name] == "":
                    del record[name]
            beyond = enumerate(row[len(names) :], start=len(names) + 1)
            yield record | {f"column {at}": cell for at, cell in beyond if _is_filled(cell)}


def unique_names(header: Row) -> list[str]:
    """A second `Notes` becomes `Notes (2)`, and a blank in the seventh place `column 7`."""
    if len(header) > MOST_COLUMNS:
        raise ValueError(f"a table may have {MOST_COLUMNS:,} columns, and this one has {len(header):,}.")
    uses: dict[str, int] = {}
    for at, cell in enumerate(header, start=1):
        name = wanted = str(cell) if _is_filled(cell) else f"column {at}"
        while name in uses:
            uses[wanted] += 1
            name = f"{wanted} ({uses[wanted]})"
        uses[name] = 1
    return list(uses)


def _names(row: Row) -> tuple[str, ...]:
    return tuple(cell for cell in row[:MOST_COLUMNS] if isinstance(cell, str) and len(cell) < 200)


def _is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def delimited_records(file: File, columns: Columns) -> Iterator[dict[str, Any]]:
    """The records under the header."""
    head = read_head(file)
    shape = find_shape(head, columns)
    if "".join(head).strip():
        checked_layout(shape.header, columns)
        yield from as_records(shape.header, _fitting(file, shape))


def delimited_rows(file: File) -> Iterator[list[str]]:
    """The rows of a list that may have no header, such as a vocabulary. Blank lines are left out."""
    head = read_head(file)
    declared = _declared(head)
    first = next((line for line in head if "," in line or ";" in line), "")
    # A spreadsheet puts no space after its separator, as `Neoplasms, Lung;lung cancer` shows.
    likeliest = max(",;", key=lambda mark: (first.count(mark) - first.count(f"{mark} "), first.count(mark)))
    separator = declared or ("\t" if "\t" in "".join(head) else likeliest)
    return (row for _, row in _rows(file, Shape(separator, header_end=int(bool(declared)))))


def read_head(file: File) -> list[str]:
    """A file's first lines, cut so that together they are no longer than a cell may be."""
    return [line[: LONGEST_TEXT // HEAD_ROWS] for line in islice(file.lines(), HEAD_ROWS)]


def find_shape(head: list[str], columns: Columns) -> Shape:
    """The shape under the separator that shows the most known names, then the first and widest header."""
    text = "".join(head)
    absent = [separator for separator in _SEPARATORS if separator not in text]  # all give the same shape
    separators = _declared(head) or [separator for separator in _SEPARATORS if separator not in absent[1:]]
    shapes = [_shape(head, separator, columns) for separator in separators]
    return max(
        shapes, key=lambda s: (s.recognised, len(s.header) > 1, -s.header_end, len(s.header), -s.misfits)
    )


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\r\n")], delimiter=separator), [])


def _declared(head: list[str]) -> str:
    declared = _DECLARED.fullmatch(head[0]) if head else None
    return declared[1] if declared else ""


def _shape(head: list[str], separator: str, columns: Columns) -> Shape:
    # Line by line, so that a stray quote in a title row cannot swallow the header.
    rows = [split_line(line, separator) for line in head]
    at, recognised = find_header(rows, columns)
    if not recognised:
        rows = list(filter(None, csv.reader(head[bool(_declared(head)) :], delimiter=separator))) or [[]]
        at, _ = find_header(rows, columns)
        return Shape(separator, rows[at], at + 1)
    reader = csv.reader(head[at:], delimiter=separator)
    header = next(reader)  # a name may have a line break in it
    misfits = sum(len(row) > len(header) for row in rows[at:])
    return Shape(separator, header, at + reader.line_num, recognised, misfits)


def _fitting(file: File, shape: Shape) -> Iterator[list[str]]:
    """The rows. In one wider than the header, no cell can be trusted to be under its name."""
    width = len(shape.header)
    named = max(at for at, name in enumerate(shape.header, start=1) if name.strip())
    odd: dict[str, int] = {}
    for number, row in _rows(file, shape):
        if len(row) < named and any(row):
            odd.setdefault("has too few cells: the rest are taken as empty. Quote any line break", number)
        elif len(row) > width and "".join(row[width:]).strip():
            # Scopus leaves out the names of further funding texts, which follow the abstract.
            if shape.header[-1] != "EID" or not row[-1].startswith("2-s2.0-"):
                raise ValueError(
                    f"line {number} of {file} has {len(row)} cells, but the header has {width}. "
                    f"Name every column, and quote cells that contain {shape.separator!r}."
                )
            odd.setdefault("is wider than the header, so its later cells are under the wrong names", number)
        yield row
    for fault, number in odd.items():
        warnings.warn(f"Line {number} of {file} is the first that {fault}.", stacklevel=2)


def _rows(file: File, shape: Shape) -> Iterator[tuple[int, list[str]]]:
    """Each row after the header, with the number of its first line."""
    # Spreadsheets quote the cells of a TSV file. Web of Science and others leave a title's "marks" alone.
    quoted = shape.separator != "\t" or ("UT" not in shape.header and _is_well_quoted(file, shape))
    reader = _reader(file, shape, quoted)
    number = shape.header_end + 1
    try:
        for row in reader:
            if len(row) > 1 or (row and not row[0].isspace()):
                yield number, row
            number = shape.header_end + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"line {number} of {file} has unbalanced quotes, or a cell of over {LONGEST_TEXT:,} characters "
            f'({error}). Put such a cell in quotes, and write each " inside it as "".'
        ) from None


def _is_well_quoted(file: File, shape: Shape) -> bool:
    """Whether the quotes pair up, and do not merely span lines that are each a whole row."""
    reader = _reader(file, shape, quoted=True)
    try:
        spans_lines = sum(1 for _ in reader) < reader.line_num
    except csv.Error:
        return False
    rows = filter(None, _reader(file, shape, quoted=False))
    return not spans_lines or any(len(row) != len(shape.header) for row in rows)


def _reader(file: File, shape: Shape, quoted: bool) -> Any:
    lines: Iterable[str] = islice(file.lines(), shape.header_end, None)
    if "Document Title" in shape.header and shape.separator == ",":
        lines = (_with_doubled_quotes(line, len(shape.header)) for line in lines)
    return csv.reader(
        lines,
        delimiter=shape.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
        # In a file typed as `a, "b, c"` the space belongs to the separator.
        skipinitialspace=len(shape.header) > 1 and all(name[:1] in ("", " ") for name in shape.header[1:]),
    )


def _with_doubled_quotes(line: str, width: int) -> str:
    """IEEE Xplore quotes every cell and keeps a row on one line, but does not double a cell's quotes."""
    row = line.rstrip("\r\n")
    cells = row[1:-1].split('","')
    if row[:1] + row[-1:] != '""' or len(cells) != width or '"' not in " ".join(cells).replace('""', ""):
        return line
    return ",".join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"
