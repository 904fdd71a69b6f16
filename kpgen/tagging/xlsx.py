"""Write an Excel workbook a row at a time. Text stays text, and what passes Excel's limits runs on."""

import datetime
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from kpgen.readers.cells import is_missing

type Rows = Callable[[], Iterable[list[Any]]]  # a writer may go through them more than once


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if is_missing(cell):
        return ""
    if isinstance(cell, list) and all(isinstance(item, str) and ";" not in item for item in cell):
        return "; ".join(cell)
    return as_json(cell) if isinstance(cell, list | dict | bool) else str(cell)


MAX_CHARACTERS, MAX_ROWS, MAX_COLUMNS = 32_767, 1_048_575, 16_384  # rows below the header
_PATTERNS = {
    int: "0",  # or Excel would show an ISBN, and save it to CSV, as 9.78031E+12
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def cell_parts(text: str) -> list[str]:
    """A text in parts that each fit a cell. Excel counts an emoji as two characters."""
    if 2 * len(text) <= MAX_CHARACTERS:
        return [text]
    size = MAX_CHARACTERS if max(text) <= "\uffff" else MAX_CHARACTERS // 2
    return [text[start : start + size] for start in range(0, len(text), size)]


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise ValueError(f"xlsx holds {MAX_COLUMNS:,} columns, not {count:,}. Write CSV or JSON Lines.")


def write_xlsx(path: Path, header: list[str], rows: Rows) -> None:
    """A cell that is too long continues in columns named `… (part 2)`, and too many rows in another sheet."""
    parts, lengths = [1] * len(header), list(map(len, header))
    for row in rows():
        for at, text in enumerate(map(cell_text, row)):
            parts[at], lengths[at] = max(parts[at], len(cell_parts(text))), max(lengths[at], len(text))
    columns = [
        (f"{name} (part {part + 1})" if part else name, length)
        for name, count, length in zip(header, parts, lengths, strict=True)
        for part in range(count)
    ]
    check_columns(len(columns))

    with TemporaryDirectory(prefix="kpgen-") as folder:
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        bold = book.add_format({"bold": True})
        formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _PATTERNS.items()}
        sheet = _new_sheet(book, columns, bold)
        for number, row in enumerate(rows()):
            if number and number % MAX_ROWS == 0:
                sheet = _new_sheet(book, columns, bold)
            column = 0
            for cell, count in zip(row, parts, strict=True):
                _write_cell(sheet, number % MAX_ROWS + 1, column, cell, formats)
                column += count
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _new_sheet(book: Any, columns: list[tuple[str, int]], bold: Any) -> Any:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    for at, (name, length) in enumerate(columns):
        sheet.set_column(at, at, min(max(length + 2, 10), 60))
        _write_text(sheet, 0, at, name, bold)
    return sheet


def _write_cell(sheet: Any, row: int, column: int, cell: Any, formats: dict[type, Any]) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel keeps 15 digits
        sheet.write_number(row, column, cell, formats.get(type(cell)))
    elif isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        sheet.write_datetime(row, column, cell, formats[type(cell)])
    elif text := cell_text(cell):
        for offset, part in enumerate(cell_parts(text.encode(errors="replace").decode())):
            _write_text(sheet, row, column + offset, part)


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
