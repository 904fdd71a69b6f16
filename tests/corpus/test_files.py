import gzip

import pytest

import kpgen

CSV = 'id,title,abstract,keyphrases\n007,NA,"Café, ""two""\nlines",a b; c\n2503.00590,T,,\n'
JSONL = (
    '{"id": "007", "title": "NA", "abstract": "Café, \\"two\\"\\nlines", "keyphrases": ["a b", "c"]}\n'
    '{"id": "2503.00590", "title": "T", "abstract": null}\n'
)
ROWS = [["007", "NA", 'Café, "two"\nlines', ["a b", "c"]], ["2503.00590", "T", "", []]]


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return kpgen.load(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", CSV),
        ("WINDOWS.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("header.csv", CSV.replace("id,title,abstract,keyphrases", "ID, Title, Abstract, Keywords,")),
        ("gaps.csv", "\n" + CSV.replace("c\n2", "c,,\n,,,\n\n2").replace("T,,", "T")),
        ("joined.csv", CSV.replace("c\n2", "c\nid,title,abstract,keyphrases\n2")),
        (
            "semicolons.csv",
            'id;title;abstract;keywords\n007;NA;"Café, ""two""\nlines";"a b; c"\n2503.00590;T;;',
        ),
        ("tabs.tsv", CSV.replace(",", "\t").replace("é\t", "é,")),
        ("packed.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("plain.jsonl", JSONL),
        ("windows.jsonl", "\ufeff" + JSONL.replace("}\n", "}\r\n\r\n")),
        ("packed.jsonl.gz", gzip.compress(JSONL.encode(), mtime=0)),
    ],
    ids=range(11),
)
def test_a_file_as_people_save_it(read, name, content):
    assert read(name, content)[["id", "title", "abstract", "keyphrases"]].values.tolist() == ROWS


def test_quotation_marks_in_an_unquoted_tsv_are_text(read):
    docs = read("d.tsv", 'title\tabstract\n"Smart" cities\t"Open\n')
    assert docs[["title", "abstract"]].values.tolist() == [['"Smart" cities', '"Open']]


def test_a_cell_may_hold_a_whole_paper(read):
    assert len(read("d.csv", "abstract\n" + "x" * 200_000)["abstract"][0]) == 200_000


def test_long_numeric_ids_keep_every_digit(read):
    docs = read("d.jsonl", '{"id": 9007199254740993, "abstract": "a"}\n{"abstract": "b"}')
    assert docs["id"].tolist() == ["9007199254740993", "1"]


def test_documents_written_by_pandas_come_back(read):
    record = (
        '{"id": "a", "abstract": "A", "keyphrases": ["x; y"], "reader_keyphrases": ["x"], '
        '"alternatives": {"x": ["z"]}, "stemmed": false}'
    )
    docs = read("d.jsonl", record)
    assert read("d.csv", docs.to_csv(index=False)).to_dict("records") == docs.to_dict("records")


def test_titles_alone_are_read_with_a_warning(read):
    with pytest.warns(UserWarning, match="only titles are read"):
        assert read("d.csv", "title,year\nT,2020")["title"].tolist() == ["T"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", CSV.encode("cp1252"), "not UTF-8"),
        ("d.csv", CSV.encode("utf-16"), "not UTF-8"),
        ("d.csv", "", "is empty"),
        ("d.csv", "title,abstract\n", "no documents"),
        ("d.csv", "Exported today\n" + CSV, "header on the first line"),
        ("d.csv", "title,abstract\nT,one, two\n", "line 2 .* 3 cells"),
        ("d.csv", 'title,abstract\nT,"never closed\nU,b\n', "unbalanced quotes"),
        ("d.csv", "name,year\nT,2020\n", "'title' or 'abstract'"),
        ("d.jsonl", JSONL + '{"id": ', "line 3 .* not JSON"),
        ("d.json", '[{"title": "T"}]', "line 1 .* not an object"),
        ("d.jsonl.gz", gzip.compress(JSONL.encode(), mtime=0)[:-20], "not a whole gzip"),
        ("d.xlsx", "PK", "Save it as .csv"),
    ],
    ids=range(12),
)
def test_a_file_that_cannot_be_read_names_the_cause(read, name, content, message):
    with pytest.raises(ValueError, match=message) as error:
        read(name, content)
    assert name in str(error.value)


def test_records_may_differ_in_their_keys(read):
    docs = read("d.jsonl", '{"abstract": "a", "keyphrases": ["x"]}\n{"Text": "b", "keywords": ["y"]}')
    assert docs[["abstract", "keyphrases"]].values.tolist() == [["a", ["x"]], ["b", ["y"]]]
