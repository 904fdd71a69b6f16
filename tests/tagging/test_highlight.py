from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpgen
from kpgen.corpus.documents import as_documents
from kpgen.tagging.highlight import marked_records, segments
from kpgen.tagging.tagged import Offset


def test_markup_in_texts_ids_and_phrases_stays_text():
    title, phrase = "<script>alert(1)</script> $5 graphs", '"><img src=x onerror=alert(1)>'
    docs = pd.DataFrame({"id": ["<i>1"], "title": [title], "abstract": ["Graph theory & more"]})
    page = ElementTree.fromstring(kpgen.highlight(docs, {"<i>1": ["graph", phrase]})._repr_html_())
    assert {node.tag for node in page.iter()} == {"div", "small", "bdi", "mark", "b"}
    assert [(mark.text, mark.get("title")) for mark in page.iter("mark")] == [
        ("graphs", "graph"),
        ("Graph", "graph"),
    ]
    text = "".join(page.itertext())
    assert title in text
    assert f"Not in the text: {phrase}" in text


def test_a_terminal_gets_brackets_and_is_told_what_is_left_out():
    texts = ["Neural network pruning {works}.", "Another."]
    shown = kpgen.highlight(texts, {"0": ["neural network", "network pruning", "latency"]}, limit=1)
    assert repr(shown) == "[Neural network pruning] {works}.\nNot in the text: latency\n\nThe first 1 of 2."


def test_documents_are_their_own_gold_predictions():
    docs = kpgen.load("sample")
    (record,) = kpgen.highlight(docs, docs, limit=1).records
    assert record.listed(present=False) == ["model compression", "edge computing"]


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="predictions are missing for 1 id"):
        kpgen.highlight(["A graph."], {"7": ["graph"]})
    with pytest.raises(ValueError, match="limit must be a whole number"):
        kpgen.highlight(["A graph."], {"0": ["graph"]}, limit=-1)


def test_nested_and_overlapping_phrases_share_the_segments_between_their_edges():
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
def test_segments_keep_the_text_and_name_the_phrases_over_each_character(text, drawn):
    spans = [(start, end, phrase) for start, end, phrase in drawn if start < end <= len(text)]
    found = segments(text, spans)
    assert "".join(segment for segment, _ in found) == text
    assert [covering for segment, covering in found for _ in segment] == [
        sorted({phrase for start, end, phrase in spans if start <= at < end}) for at in range(len(text))
    ]


@pytest.mark.parametrize(
    ("text", "phrase", "marked"),
    [
        ("本文研究神经网络的剪枝", "神经网络", "神经网络"),
        ("دراسة عن الشبكات العصبية الحديثة", "الشبكات العصبية", "الشبكات العصبية"),
        ("𝒜 😀 graph pruning", "graph", "graph"),
    ],
)
def test_marks_fall_on_the_users_own_text(text, phrase, marked):
    (record,) = marked_records(as_documents(text), {"0": [phrase]})
    assert "".join(segment for segment, _ in record.abstract) == text
    assert [segment for segment, covering in record.abstract if covering] == [marked]


@pytest.mark.parametrize(
    ("text", "phrase", "shown"),
    [
        ("On CO<sub>2</sub> capture &amp;amp; use", "CO2 capture", "On [CO₂ capture] & use"),
        (
            "<jats:p>10<sup>-6</sup> <italic>E. coli</italic> cells</jats:p>",
            "cells",
            " 10⁻⁶ E. coli [cells] ",
        ),
        ("The 5<sup>th</sup> <i>in vitro</i> test", "in vitro", "The 5th [in vitro] test"),
        (
            "If a<b and c>d, List<T> &notes; R&D; trees",
            "trees",
            "If a<b and c>d, List<T> &notes; R&D; [trees]",
        ),
    ],
)
def test_formatting_is_shown_as_meant_and_other_signs_stay(text, phrase, shown):
    assert repr(kpgen.highlight([text], {"0": [phrase]})) == shown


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
    table = pd.DataFrame({"id": ["0"], "phrase": ["infarction"], "offsets": [[Offset("abstract", 2, 14)]]})
    assert marked_records(docs, table)[0].abstract == [("A ", []), ("heart attack", [0])]
    assert marked_records(docs, table.astype(str))[0].abstract == [("A heart attack", [])]
