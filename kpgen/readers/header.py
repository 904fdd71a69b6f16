"""Turn the rows of a sheet or a delimited file into records, under whichever row is their header."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from kpgen.readers.columns import Columns, layout

HEAD_ROWS = 50  # how far down a header is looked for
MOST_COLUMNS = 16_384  # as in Excel

Row = Sequence[Any]


def find_header(rows: Sequence[Row], columns: Columns) -> tuple[int, int]:
    """The index of the first row with the most known column names, and their number.

    If no row names a text column, it is the likeliest one, whose cells an error can then list.
    """
    marks = [layout(_names(row), columns).recognised() for row in rows]
    filled = [sum(map(_is_filled, row)) for row in rows]
    if best := max(marks, default=0):
        at = marks.index(best)
        # Under a row that is just as full, one cell that says "Text" or "Abstract" is a record's own.
        if best > 1 or any(columns) or not 1 < filled[at] <= max(filled[:at], default=0):
            return at, best
    for at, (row, following) in enumerate(pairwise(rows)):
        if len(row) == len(following) and filled[at] > 1:
            return at, 0
    return 0, 0


def as_records(header: Row, rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
    """A record for each row. A column without a name is left out of the records that have nothing in it.

    A row of empty cells is an empty record, unless only such rows follow: spreadsheets leave those behind.
    """
    names = _unique_names(header)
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


def _unique_names(header: Row) -> list[str]:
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
