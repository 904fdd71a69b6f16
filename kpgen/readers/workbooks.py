"""Read a workbook: xlsx, xls or ods."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any
from xml.etree.ElementTree import ParseError, iterparse

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from kpgen.readers.columns import Columns, checked_layout
from kpgen.readers.decoding import File
from kpgen.readers.tables import HEAD_ROWS, as_records, find_header

# calamine holds every cell up to a sheet's last row and column, at 32 bytes each, however few are filled.
_SMALL_AREA, _AREA_PER_FILLED_CELL = 5_000_000, 100
_FILLED_CELL = re.compile(rb""" r=["']([A-Z]{1,3})(\d+)["'][^<>/]*>\s*<[^/]""")
_ODF_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def sheet_records(file: File, columns: Columns) -> Iterator[dict[str, Any]]:
    """The records of the visible sheet with the most known column names. A blank row is no record."""
    sheets = _sheets(file)
    headers = {name: find_header(list(islice(_rows(sheets[name]), HEAD_ROWS)), columns) for name in sheets}
    if not headers:
        return
    best = max(headers, key=lambda name: headers[name][1])
    if others := [name for name, (_, recognised) in headers.items() if recognised and name != best]:
        warnings.warn(
            f"Only the sheet {best!r} of {file} is read. To read {', '.join(map(repr, others))} too, "
            "save each as a file of its own.",
            stacklevel=2,
        )
    rows = islice(_rows(sheets[best]), headers[best][0], None)
    header = next(rows)
    checked_layout([str(cell) for cell in header], columns)
    yield from as_records(header, rows)


def sheet_rows(file: File) -> Iterator[list[Any]]:
    """The rows of the first sheet that has any."""
    for sheet in islice(_sheets(file).values(), 1):
        yield from _rows(sheet)


def _sheets(file: File) -> dict[str, CalamineSheet]:
    """The visible sheets that are not blank."""
    try:
        book = CalamineWorkbook.from_filelike(_content(file))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError) as error:
        raise ValueError(
            f"{file} is not a workbook that can be read ({error}). Open it and save it as .xlsx or .csv, "
            "without a password."
        ) from None
    return {name: sheet for name, sheet in sheets.items() if any(_rows(sheet))}


def _content(file: File) -> io.BytesIO:
    content = file.whole("Save it as .csv, which has no limit.")
    if zipfile.is_zipfile(content):
        _check_areas(file, zipfile.ZipFile(content))
    content.seek(0)
    return content


def _check_areas(file: File, archive: zipfile.ZipFile) -> None:
    """Refuse a sheet that one far-off cell would make take gigabytes."""
    for name in archive.namelist():
        if name == "content.xml" or ("worksheets/" in name.lower() and name.lower().endswith(".xml")):
            with archive.open(name) as sheet:
                for height, width, filled in (_ods_extents if name == "content.xml" else _xlsx_extents)(
                    sheet
                ):
                    if height * width > max(_SMALL_AREA, _AREA_PER_FILLED_CELL * filled):
                        raise ValueError(
                            f"a sheet of {file} reaches row {height:,} and column {width:,} with only "
                            f"{filled:,} filled cell(s), and would take too much memory. Delete the cells "
                            "outside the table (Ctrl+End goes to the last), or copy the table to a new file."
                        )


def _xlsx_extents(sheet: IO[bytes]) -> Iterator[tuple[int, int, int]]:
    """The last row and column that are filled, and how many cells are. A declared dimension may be stale."""
    height = filled = 0
    columns: set[bytes] = set()
    rest = b""
    while block := sheet.read(2**22):
        if cells := _FILLED_CELL.findall(rest + block):
            letters, rows = zip(*cells, strict=True)
            columns.update(letters)
            height, filled = max(height, *map(int, set(rows))), filled + len(cells)
        rest = block[-200:]  # a cell may straddle two blocks
    last = max(columns, key=lambda letters: (len(letters), letters), default=b"")
    yield height, sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last))), filled


def _ods_extents(content: IO[bytes]) -> Iterator[tuple[int, int, int]]:
    """The same for each sheet of an OpenDocument file, which gives runs of equal rows and cells once."""
    row = column = height = width = filled = 0
    is_filled = False
    for _, element in iterparse(content):
        kind = element.tag.removeprefix(_ODF_TABLE)
        if kind in ("table-cell", "covered-table-cell"):
            column += int(element.get(f"{_ODF_TABLE}number-columns-repeated", 1))
            if len(element) or any(name.endswith("value-type") for name in element.attrib):
                width, filled, is_filled = max(width, column), filled + 1, True
        elif kind == "table-row":
            row += int(element.get(f"{_ODF_TABLE}number-rows-repeated", 1))
            height, column, is_filled = row if is_filled else height, 0, False
            element.clear()
        elif kind == "table":
            yield height, width, filled
            row = height = width = filled = 0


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
