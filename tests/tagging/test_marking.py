import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.corpus.documents import as_documents
from kpgen.tagging.marking import marked_records, pieces
from kpgen.tagging.tagged import Span


def test_nested_and_overlapping_phrases_share_the_pieces_between_their_edges():
    docs = as_documents("Deep neural network pruning.")
    (record,) = marked_records(docs, {"0": ["deep neural networks", "network pruning", "neural", "latency"]})
    assert record.abstract == [
        ("Deep ", [0]),
        ("neural", [0, 2]),
        (" ", [0]),
        ("network", [0, 1]),
        (" pruning", [1]),
        (".", []),
    ]
    assert record.listed(present=False) == ["latency"]


@settings(derandomize=True)
@given(st.text(max_size=12), st.lists(st.tuples(*[st.integers(0, 12)] * 2, st.integers(0, 2))))
def test_pieces_keep_the_text_and_name_the_phrases_over_each_character(text, drawn):
    spans = [(start, end, phrase) for start, end, phrase in drawn if start < end <= len(text)]
    found = pieces(text, spans)
    assert "".join(piece for piece, _ in found) == text
    assert [covering for piece, covering in found for _ in piece] == [
        sorted({phrase for start, end, phrase in spans if start <= at < end}) for at in range(len(text))
    ]


@pytest.mark.parametrize(
    ("text", "phrase", "marked"),
    [
        ("On CO<sub>2</sub> capture &amp; storage", "CO2 capture", "CO<sub>2</sub> capture"),
        ("本文研究神经网络的剪枝", "神经网络", "神经网络"),
        ("دراسة عن الشبكات العصبية الحديثة", "الشبكات العصبية", "الشبكات العصبية"),
        ("𝒜 😀 graph pruning", "graph", "graph"),
    ],
)
def test_marks_fall_on_the_users_own_text(text, phrase, marked):
    (record,) = marked_records(as_documents(text), {"0": [phrase]})
    assert "".join(piece for piece, _ in record.abstract) == text
    assert [piece for piece, covering in record.abstract if covering] == [marked]


def test_only_selected_phrases_count_once_each_and_other_documents_are_ignored():
    predictions = pd.DataFrame(
        {
            "id": [0, 0, 0, 1, 2],
            "phrase": ["graph", "Graphs", "tree", None, "other"],
            "selected": [True, True, False, False, True],
        }
    )
    records = marked_records(as_documents(["A graph is no tree.", ""]), predictions)
    assert [record.phrases for record in records] == [[("graph", True)], []]


def test_a_tables_offsets_mark_the_synonym_unless_csv_has_made_them_text():
    docs = as_documents("A heart attack")
    table = pd.DataFrame({"id": ["0"], "phrase": ["infarction"], "offsets": [[Span("abstract", 2, 14)]]})
    assert marked_records(docs, table)[0].abstract == [("A ", []), ("heart attack", [0])]
    assert marked_records(docs, table.astype(str))[0].abstract == [("A heart attack", [])]
