import json

import pytest

RECORDS = [
    {"id": "007", "title": "NA", "abstract": "Café", "keyphrases": ["a b", "c"]},
    {"id": 9007199254740993, "Title": "T", "Text": "B", "keywords": "d; e"},
    {},
]
ROWS = [
    ["007", "NA", "Café", ["a b", "c"]],
    ["9007199254740993", "T", "B", ["d", "e"]],
    ["row-2", "", "", []],
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n"),
        LINES.encode("utf-16"),
        LINES.encode("cp1252"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=1),
        json.dumps({"count": 3, "items": RECORDS}, indent=1),
        json.dumps({"title": "My reading list", "items": RECORDS}),
    ],
    ids=range(8),
)
def test_records_in_any_shape_and_with_unlike_keys(read, content):
    assert read("d.json", content) == ROWS


def test_half_a_surrogate_pair_keeps_its_place(read):
    assert read("d.jsonl", r'{"abstract": "a\ud83db"}')[0][2] == "a\ufffdb"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES + '{"id": ', "line 4 .* not JSON"),
        ('[\n{"title": "T"},\n{"title" "U"}\n]', "line 3 .* not JSON"),
        ("[1, 2]", "not a record"),
        ("[" * 100_000, "nested too deeply"),
        ('{"name": "x", "body": "y"}', "Columns found: 'name', 'body'"),
        ('{"abstract": {"en": "x"}}', "must be text"),
        ("[]", "is empty"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_names_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message) as error:
        read("d.json", content)
    assert "d.json" in str(error.value)


def test_a_table_by_column_is_not_one_records_tokens(read):
    table = {"title": ["T", "U"], "abstract": ["A", "B"]}
    assert read("d.json", json.dumps(table)) == [["0", "T", "A", []], ["1", "U", "B", []]]
    assert read("d.json", json.dumps(table | {"id": "x"})) == [["x", "T U", "A B", []]]
