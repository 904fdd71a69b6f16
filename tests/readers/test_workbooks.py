import datetime
import gzip
import io
import zipfile

import pytest
import xlsxwriter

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


def test_a_far_off_cell_is_refused_before_it_takes_gigabytes(tmp_path):
    for cell, text in (("CA1048576", None), ("CA500", "x"), ("CA1048576", "x")):
        with xlsxwriter.Workbook(path := tmp_path / "d.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["abstract", "A"])
            sheet.write(cell, text, book.add_format({"bold": True}))
        if text and cell == "CA1048576":
            with pytest.raises(ValueError, match="row 1,048,576 and column 79 with only 3 filled"):
                list(read_records(path))
        else:
            assert next(read_records(path)).docs["abstract"][0] == "A"


def test_the_same_holds_for_opendocument(read):
    def book(last_row):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text")
        )
        gap = '<table:table-cell table:number-columns-repeated="78"/>'
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr(
                "content.xml",
                f'<office:document-content {spaces}><table:table table:name="Data">'
                + "".join(f"<table:table-row>{cell(text)}</table:table-row>" for text in ("abstract", "A"))
                + f'<table:table-row table:number-rows-repeated="1000000">{gap}</table:table-row>'
                + f"<table:table-row>{gap}{cell('x') * last_row}</table:table-row>"
                + "</table:table></office:document-content>",
            )
        return content.getvalue()

    assert read("d.ods", book(last_row=False))[0][2] == "A"
    with pytest.raises(ValueError, match="row 1,000,003 and column 79"):
        read("d.ods", book(last_row=True))
