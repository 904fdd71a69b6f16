import datetime
import gzip
import io
import zipfile

import pytest

from kpgen.corpus.files import read_records
from kpgen.readers.formats import rows_in

TABLE = [["ID", "Title", "Abstract"], ["007", 1984, "A"], [12, "T", ""]]
ROWS = [["007", "1984", "A", []], ["12", "T", "", []]]


@pytest.mark.parametrize(
    "sheets",
    [
        {"Data": TABLE},
        {"Empty": [], "Notes": [["Made in May"]], "Data": TABLE},
        {"Data": [["About the data"], [], TABLE[0], TABLE[1], [], TABLE[2], [""]]},
        {"Data": [[], *([None, None, *row] for row in TABLE)]},
    ],
)
def test_a_workbook_as_people_lay_it_out(read, sheets):
    assert read("d.xlsx", sheets) == ROWS


def test_a_gzipped_workbook(read, write):
    assert read("d.xlsx.gz", gzip.compress(write("d.xlsx", {"Data": TABLE}).read_bytes())) == ROWS


def test_cells_keep_their_types(write):
    cells = ["T", "A", datetime.date(2021, 3, 4), 7, 0.5, True]
    (chunk,) = read_records(
        write("d.xlsx", {"Data": [["title", "abstract", "Date", "n", 2020, "ok"], cells]})
    )
    assert chunk.table.columns.tolist() == ["title", "abstract", "Date", "n", "2020", "ok"]
    assert [(cell, type(cell)) for cell in chunk.table.values[0]] == [(cell, type(cell)) for cell in cells]
    assert chunk.docs["year"].tolist() == [2021]


def test_a_second_sheet_of_records_is_reported(read):
    with pytest.warns(UserWarning, match="Only the sheet 'A' .* 'B'"):
        assert read("d.xlsx", {"A": TABLE, "B": TABLE}) == ROWS


def test_rows_of_the_first_filled_sheet(write):
    assert list(rows_in(write("d.xlsx", {"Empty": [], "Terms": [["cars"], [], [0]]}))) == [["cars"], [0]]


def test_what_is_no_workbook_is_refused(read):
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 30_000_000)
    for content, message in [
        (b"<html>", "not a workbook"),
        (bomb.getvalue(), "400 times its size"),
        ({"Empty": []}, "is empty"),
        ({"Data": [["Report"], ["name", "body"], ["a", "b"]]}, "Columns found: 'name', 'body'"),
    ]:
        with pytest.raises(ValueError, match=message):
            read("d.xlsx", content)
