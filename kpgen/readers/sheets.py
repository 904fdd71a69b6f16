"""Read a workbook: xlsx, xls or ods."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from kpgen.readers.columns import Columns, checked_layout
from kpgen.readers.decoding import LARGEST_WHOLE, check_unpacked, read_blocks
from kpgen.readers.header import HEAD_ROWS, as_records, find_header


def sheet_records(path: Path, columns: Columns) -> Iterator[dict[str, Any]]:
    """The records of the visible sheet with the most known column names. A blank row is no record."""
    sheets = _sheets(path)
    headers = {name: find_header(list(islice(_rows(sheets[name]), HEAD_ROWS)), columns) for name in sheets}
    if not headers:
        return
    best = max(headers, key=lambda name: headers[name][1])
    if others := [name for name, (_, recognised) in headers.items() if recognised and name != best]:
        warnings.warn(
            f"Only the sheet {best!r} of {path} is read. To read {', '.join(map(repr, others))} too, "
            "save each as a file of its own.",
            stacklevel=2,
        )
    rows = islice(_rows(sheets[best]), headers[best][0], None)
    header = next(rows)
    checked_layout([str(cell) for cell in header], columns)
    yield from as_records(header, rows)


def sheet_rows(path: Path) -> Iterator[list[Any]]:
    """The rows of the first sheet that has any."""
    for sheet in islice(_sheets(path).values(), 1):
        yield from _rows(sheet)


def _sheets(path: Path) -> dict[str, CalamineSheet]:
    """The visible sheets that are not blank."""
    try:
        book = CalamineWorkbook.from_filelike(_content(path))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"{path} is not a workbook that can be read ({error}). Open it and save it as .xlsx or .csv, "
            "without a password."
        ) from None
    return {name: sheet for name, sheet in sheets.items() if any(_rows(sheet))}


def _content(path: Path) -> io.BytesIO:
    content = io.BytesIO()
    size = 0
    for block in read_blocks(path):
        if (size := size + content.write(block)) > LARGEST_WHOLE:
            break
    if zipfile.is_zipfile(content):
        size = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
        check_unpacked(path, path.stat().st_size, size)
    if size > LARGEST_WHOLE:
        raise ValueError(
            f"{path} unpacks to over {LARGEST_WHOLE:,} bytes. Save it as .csv, which has no limit."
        )
    content.seek(0)
    return content


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    if sheet.height:
        for row in sheet.iter_rows(preserve_errors=True):
            if row.count("") < len(row):
                yield [cell if isinstance(cell, str) else _value(cell) for cell in row]


def _value(cell: Any) -> Any:
    """A sheet stores every number as a float, and the year 2020 is not 2020.0."""
    if isinstance(cell, CellError):
        return cell.value
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18 else cell
