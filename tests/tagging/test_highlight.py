from xml.etree import ElementTree

import pandas as pd
import pytest

import kpgen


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
