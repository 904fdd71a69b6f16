import json
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from kpgen import evaluate


def test_scores_by_hand(docs, predicted):
    report = evaluate(predicted, docs)
    # Present: 1 hit in 2 against 2 gold, and 1 in 1 against 1. Absent: 1 in 2 against 1, and nothing.
    assert report["present/p@m"] == approx(100 * (1 / 2 + 1) / 2)
    assert report["present/p@5"] == approx(100 * (1 / 5 + 1 / 5) / 2)
    assert report["present/f1@5"] == approx(2 * 20 * 75 / (20 + 75))
    assert report["absent/f1@m"] == approx(2 * 25 * 50 / (25 + 50))
    assert [report["absent/r@1"], report["absent/r@2"], report["absent/R@Inf"]] == [0, 50, 50]
    assert report["all/r@3"] == approx(100 * (1 / 3 + 1) / 2)
    assert report.per_document("present/f1@m").to_dict() == {"1": 50, "2": 100}


def test_only_at_m_is_cut(docs):
    table = pd.DataFrame({"id": [1, 2], "keyphrases": [["dust"], []], "ranking": [["deserts", "dust"], None]})
    report = evaluate(table, docs)
    assert [report[f"present/p@{cutoff}"] for cutoff in ("m", 1, 2, "inf")] == [50, 0, 25, 25]


def test_a_report_says_how_it_was_computed(docs, predicted):
    docs.attrs["name"] = "<mine>"
    docs.at[1, "keyphrases"] = []
    report = evaluate(predicted, docs)
    assert report.signature.startswith("data:<mine>|docs:2|without-gold:1|convention:standard|stem:porter+")
    assert report.signature in str(report)
    assert "&lt;mine&gt;" in report._repr_html_()
    flat = json.loads(json.dumps(report.to_dict()))
    assert len(flat) == 3 * 3 * 3
    assert flat == dict(report)


@pytest.mark.parametrize("key", ["f1", "present/f1@0", "present/f2@m", "some/p@5"])
def test_an_unknown_score_is_named(docs, predicted, key):
    with pytest.raises(ValueError, match=f"no score called '{key}'"):
        evaluate(predicted, docs)[key]


def test_changed_documents_are_matched_afresh(docs, predicted):
    assert evaluate(predicted, docs)["present/r@m"] == 75
    docs.at[0, "keyphrases"] = ["deserts"]
    assert evaluate(predicted, docs)["present/r@m"] == 100
    docs.at[0, "abstract"] = ""
    assert evaluate(predicted, docs)["present/r@m"] == 50


def test_documents_without_any_gold_are_refused(docs, predicted):
    with pytest.raises(ValueError, match="no gold keyphrases"):
        evaluate(predicted, docs.drop(columns="keyphrases"))


WORDS = ["ant", "bee", "cat", "dog", "eel", "fox"]
LISTS = st.lists(st.sampled_from(WORDS), max_size=8)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(LISTS, LISTS.filter(len), LISTS), min_size=1, max_size=4), st.integers(1, 4))
def test_the_counts_equal_a_plain_calculation(cases, k):
    docs = pd.DataFrame({"abstract": " ".join(text), "keyphrases": gold} for text, gold, _ in cases)
    report = evaluate({number: case[2] for number, case in enumerate(cases)}, docs)
    for kind, wanted in {"present": [True], "absent": [False], "all": [True, False]}.items():
        hits = [
            len(set([word for word in dict.fromkeys(said) if (word in text) in wanted][:k]) & set(gold))
            for text, gold, said in cases
        ]
        assert report[f"{kind}/p@{k}"] == approx(100 * sum(hits) / k / len(cases))


def test_exact_matching_loads_neither_torch_nor_spacy():
    code = """
import sys, pandas, kpgen
docs = pandas.DataFrame({"id": ["1"], "title": ["Graphs"], "keyphrases": [["graph"]]})
kpgen.compare({"mine": {"1": ["graphs"]}}, docs, convention="popova2024")
print({"torch", "spacy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
