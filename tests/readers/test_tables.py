import csv
import gzip
import io
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import kpgen
from kpgen.corpus.files import read_records
from kpgen.readers.formats import rows_in

CSV = 'id,title,abstract,keyphrases\n007,NA,"Café, ""two""\nlines",a b; c\n2503.00590,T,,\n'
SEMICOLONS = 'id;title;abstract;keywords\n007;NA;"Café, ""two""\nlines";"a b; c"\n2503.00590;T;;'
ROWS = [["007", "NA", 'Café, "two"\nlines', ["a b", "c"]], ["2503.00590", "T", "", []]]
VARIANTS = {
    "plain.csv": CSV,
    "WINDOWS.CSV": "\ufeff" + CSV.replace("s\n", "s\r\n").replace("c\n", "c\r\n"),
    "mac.csv": CSV.replace("s\n", "s\r").replace("c\n", "c\r"),
    "header.csv": CSV.replace("id,title,abstract,keyphrases", "ID, Title, Abstract, Keywords,"),
    "blank-lines.csv": "\n" + CSV.replace("c\n2", "c,,\n \n\n2") + ",,,\n,,,\n",
    "title-rows.csv": 'Title,My "search\nExported today; 2 records,,,\n,,,\n' + CSV,
    "joined.csv": CSV.replace("c\n2", "c\n\ufeffid,title,abstract,keyphrases\n2"),
    "semicolons.csv": SEMICOLONS,
    "declared.csv": "sep=;\r\n" + SEMICOLONS,
    "first-column-empty.csv": "," + CSV.replace("\n0", "\n,0").replace("\n2", "\n,2"),
    "tabs.tsv": CSV.replace(",", "\t").replace("é\t", "é,"),
    "table.txt": CSV,
    "packed.csv.gz": gzip.compress(CSV.encode("cp1252"), mtime=0),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it(read, name):
    assert read(name, VARIANTS[name]) == ROWS


def test_an_empty_record_keeps_its_place_and_a_blank_line_is_none(read):
    assert [row[:2] for row in read("d.csv", "title,abstract\na,x\n,\n\nb,y\n")] == [
        ["0", "a"],
        ["1", ""],
        ["2", "b"],
    ]


def test_one_column_may_have_unquoted_commas(read):
    assert read("d.csv", "Abstract\nRoots, stems and leaves\n")[0][2] == "Roots, stems and leaves"


def test_quotation_marks_in_an_unquoted_tsv_are_text(read):
    assert read("d.tsv", 'title\tabstract\n"Smart" cities\t"Open\n')[0][1:3] == ['"Smart" cities', '"Open']
    assert read("d.txt", 'TI\tAB\tUT\n"Smart"\tA\t1\n')[0][1] == '"Smart"'


def test_stray_quotes_in_a_tsv_swallow_no_rows(read):
    assert [row[1] for row in read("d.tsv", 'title\tabstract\n"Open\tA\nDisk of 5"\tB\n')] == [
        '"Open',
        'Disk of 5"',
    ]


def test_a_short_row_is_reported(read):
    with pytest.warns(UserWarning, match="Line 3 .* too few cells"):
        assert read("d.csv", "title,abstract\nT,broken\nline\n")[1] == ["1", "line", "", []]


def test_a_cell_may_hold_a_whole_paper(read):
    assert len(read("d.csv", "abstract\n" + "x" * 200_000)[0][2]) == 200_000


def test_repeated_and_blank_names_lose_no_cell(write):
    (chunk,) = read_records(write("d.csv", "title,abstract,Notes,,Notes,\nT,A, x ,y,z,\n"))
    assert chunk.table.to_dict("records") == [
        {"title": "T", "abstract": "A", "Notes": " x ", "column 4": "y", "Notes (2)": "z"}
    ]


def test_a_scopus_row_wider_than_its_header_keeps_its_eid(write):
    rows = "Title,Abstract,Source,EID\nT,A,Scopus,2-s2.0-1\nU,B,Grant 9,Scopus,2-s2.0-2\n"
    with pytest.warns(UserWarning, match="Line 3 .* wider"):
        assert kpgen.load(write("d.csv", rows))["id"].tolist() == ["2-s2.0-1", "2-s2.0-2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("title,abstract\n", "no documents"),
        ("title,abstract\nT,one, two\n", "line 2 .* 3 cells"),
        ('title,abstract\nT,a\nT,"never closed\nU,b\n', "line 3 .* unbalanced quotes"),
        ("name,year\nT,2020\n", "Columns found: 'name', 'year'"),
        ("My list\nname;body\nT;a, b, c, d\nU;e\n", "Columns found: 'name', 'body'"),
        ("name,kind\na,Text\nb,Image\n", "Columns found: 'name', 'kind'"),
        ("file,tags\nx,a; b\ny,c; d\n", "Columns found: 'file', 'tags'"),
        ("body\na, b, c\nd\n", "Columns found: 'body'"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message) as error:
        read("d.csv", content)
    assert "d.csv" in str(error.value)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("cars\nbikes,cycles\n\n", [["cars"], ["bikes", "cycles"]]),
        ("sep=;\na, b;c\n", [["a, b", "c"]]),
        ("term,synonyms\ncars,a;b;c;d\n", [["term", "synonyms"], ["cars", "a;b;c;d"]]),
        ("term;synonyms\ncars;a, b, c\n", [["term", "synonyms"], ["cars", "a, b, c"]]),
        ("a, b\tc\n", [["a, b", "c"]]),
        ("", []),
    ],
)
def test_rows_of_a_list_without_known_names(write, content, rows):
    assert list(rows_in(write("terms.csv", content))) == rows


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(*[st.text('aé ,;|\t"\r\n=', max_size=6)] * 2), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_every_cell_comes_back_as_written(write, cells, separator, encoding):
    rows = [[str(at), *pair] for at, pair in enumerate(cells)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["id", "title", "abstract"], *rows])
    (chunk,) = read_records(write("d.csv", text.getvalue().encode(encoding)))
    assert chunk.table.values.tolist() == rows


@pytest.mark.parametrize("title", ['On "steel" as a tool', '"Steel"', 'Disks of 5"', 'Say "a", "b"'])
def test_ieee_does_not_double_its_quotes(read, title):
    for written in (title, title.replace('"', '""')):  # as exported, and as saved again
        rows = f'"Document Title",Abstract,"DOI"\r\n"{written}","A","x"\r\n"U","B","y"\r\n'
        assert read("d.csv", rows) == [["x", title, "A", []], ["y", "U", "B", []]]


def test_long_cells_leave_the_callers_csv_limit_alone(write):
    path = write("d.csv", "abstract\n" + "x" * 200_000)
    code = "import csv, sys, kpgen; kpgen.load(sys.argv[1]); assert csv.field_size_limit() == 131072"
    subprocess.run([sys.executable, "-c", code, path], check=True)
