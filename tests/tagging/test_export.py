import csv
import datetime
import json
import re
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from kpgen.tagging import xlsx
from kpgen.tagging.export import Sheet, write

TEXTS = [
    "=1+1",
    "@x",
    "-3.5",
    "007",
    " a\r\nb\x0b ",
    "<r><t>x</t></r>",
    "_x0041_",
    "http://a.b",
    "é深😀\u2028",
]


def written(path, header, rows):
    write(path, Sheet(header, lambda: rows))
    return path


def sheets(path):
    book = CalamineWorkbook.from_path(path)
    return [book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names]


def test_xlsx_keeps_text_as_it_is_and_other_cells_in_their_types(tmp_path):
    cells = [*TEXTS, 2020, 0.5, True, datetime.date(2020, 1, 31), datetime.timedelta(hours=36)]
    rows = [[cell] for cell in [*cells, 10**17 + 1, ["a", "b"], {"a": None}]]
    path = written(tmp_path / "out.xlsx", ["=name"], rows)
    assert [row[0] for row in sheets(path)[0]] == ["=name", *cells, str(10**17 + 1), "a; b", '{"a": null}']
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_xlsx_shows_every_digit_of_an_isbn(tmp_path):
    book = zipfile.ZipFile(written(tmp_path / "out.xlsx", ["isbn"], [[9780306406157]]))
    assert b'<c r="A2" s="2"><v>9780306406157</v>' in book.read("xl/worksheets/sheet1.xml")
    assert re.findall(rb'<xf numFmtId="(\d+)"', book.read("xl/styles.xml"))[-1] == b"1"  # the pattern `0`


@pytest.mark.parametrize("text", ["ab" * 35_000, "😀" * 17_000], ids=["letters", "emoji"])
def test_a_long_cell_continues_in_further_columns(tmp_path, text):
    ((header, long, short),) = sheets(written(tmp_path / "out.xlsx", ["a", "b"], [[text, "x"], ["y", "z"]]))
    assert header[:2] == ["a", "a (part 2)"]
    assert ("".join(long[:-1]), long[-1], short[0], short[-1]) == (text, "x", "y", "z")
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in long) <= 32_767


def test_too_many_rows_continue_in_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 2)
    path = written(tmp_path / "out.xlsx", ["n"], [[1], [2], [3]])
    assert sheets(path) == [[["n"], [1], [2]], [["n"], [3]]]


def test_csv_has_a_bom_and_guards_only_formulas(tmp_path):
    with pytest.warns(UserWarning, match="3 cell"):
        path = written(tmp_path / "out.csv", ["=name"], [[text] for text in TEXTS])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf'=name\r\n")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["'=name", "'=1+1", "'@x", *TEXTS[2:]]


def test_json_lines_keep_every_value_and_omit_only_what_a_record_lacked(tmp_path):
    values = [*TEXTS, "half \ud83d", None, {"a": [1]}]
    path = written(tmp_path / "out.jsonl", ["value"], [[value] for value in [*values, float("nan")]])
    lines = path.read_text(encoding="utf-8").splitlines()
    assert list(map(json.loads, lines)) == [*({"value": value} for value in values), {}]
