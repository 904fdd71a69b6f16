import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import kpgen
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.extraction.rankers import PAPER_RANKERS
from kpgen.readers.jsonl import read_jsonl

pytest.importorskip("en_core_web_sm")


@pytest.fixture(scope="module")
def docs():
    return kpgen.load("sample")


@pytest.mark.parametrize("ranker", PAPER_RANKERS)
def test_the_table_has_each_documents_top_phrases_as_written(docs, ranker):
    table = kpgen.extract(docs, ranker, top=4, min_words=2)
    assert list(table) == ["id", "rank", "phrase", "present", "score", "selected"]
    assert table["id"].tolist() == docs["id"].repeat(4).tolist()
    assert table["rank"].tolist() == [1, 2, 3, 4] * len(docs)
    assert table["selected"].all() and table["present"].all()
    assert (table.groupby("id")["score"].diff().dropna() <= 0).all()
    for row in table.merge(docs, on="id").itertuples():
        assert " " in row.phrase and (row.phrase in row.title or row.phrase in row.abstract)


@pytest.mark.parametrize("ranker", PAPER_RANKERS)
def test_the_order_of_documents_changes_nothing(docs, ranker):
    forward, backward = (
        kpgen.extract(table, ranker).set_index(["id", "rank"]).sort_index() for table in (docs, docs[::-1])
    )
    pd.testing.assert_frame_equal(forward, backward)


@pytest.mark.parametrize("ranker", PAPER_RANKERS)
def test_odd_documents_return_what_they_have(ranker):
    cases = [
        ("", "", []),
        ("", " \n", []),
        ("Why is that?", "It is, and so it was.", []),
        ("Clustering", "", ["Clustering"]),
        ("", "Tidal power, tidal power and tidal power.", ["tidal power"]),
        ("", "THE SOIL LOSES ITS NITROGEN.", ["NITROGEN", "SOIL"]),
        ("", "The data are at https://example.org/a-b/c.html (n = 40; 12%).", ["data"]),
    ]
    together = pd.DataFrame([case[:2] for case in cases], columns=["title", "abstract"])
    table = kpgen.extract(together, ranker)
    for at, (_, _, expected) in enumerate(cases):
        for found in (table[table["id"] == str(at)], kpgen.extract(together[at : at + 1], ranker)):
            assert sorted(found["phrase"].dropna()) == expected
            assert len(found) == max(1, len(expected))


@pytest.mark.parametrize("ranker", PAPER_RANKERS)
def test_field_cases(shared, ranker):
    cases = [
        case for case in read_jsonl(shared / "reference" / "field_cases.jsonl") if case["area"] == "extract"
    ]
    assert cases
    for case in cases:
        phrases = [p.lower() for p in kpgen.extract(pd.DataFrame([case["input"]]), ranker)["phrase"].dropna()]
        if included := case["expected"].get("must_include_any"):
            assert set(included) & set(phrases)
        for word in case["expected"].get("must_exclude", []):
            assert not re.search(rf"(?<!\w){re.escape(word)}(?!\w)", " | ".join(phrases))


def test_markup_and_notices_give_no_phrases():
    text = "Kelp stores CO<sub>2</sub> &amp; nitrogen. © 2020 Harbour Press Ltd. All rights reserved."
    table = kpgen.extract(text, "firstphrases", grammar="(NOUN|PROPN)")
    assert {"CO2", "nitrogen"} <= set(table["phrase"]) <= {"Kelp", "stores", "CO2", "nitrogen"}
    assert table["present"].all()


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_any_convention_scores_it(convention):  # two phrases, one of them among the two gold
    docs = pd.DataFrame(
        {"abstract": ["Tidal power needs strong currents"], "keyphrases": ["tidal power; sea"]}
    )
    assert kpgen.evaluate(kpgen.extract(docs), docs, convention)["all/f1@m"] == pytest.approx(50)


def test_a_background_lowers_what_is_common_in_it(tmp_path):
    text = "The method finds whales."
    others = pd.DataFrame({"abstract": ["The method works.", "Our methods fail."]})
    others.to_json(tmp_path / "others.jsonl", orient="records", lines=True)
    assert kpgen.extract(text, "tfidf")["phrase"].tolist() == ["method", "whales"]
    for background in (others, tmp_path / "others.jsonl"):
        assert kpgen.extract(text, "tfidf", background=background)["phrase"].tolist() == ["whales", "method"]


def test_a_benchmarks_name_means_its_training_split(tmp_path, monkeypatch):
    for split, text in {"train": "The method works.", "test": "The whales sing."}.items():
        pd.DataFrame({"abstract": [text]}).to_json(
            tmp_path / f"own.{split}.jsonl.gz", orient="records", lines=True
        )
    monkeypatch.setenv("KPGEN_DATA", str(tmp_path))
    assert kpgen.extract("The method finds whales.", "tfidf", background="own")["phrase"][0] == "whales"


def test_no_documents_give_no_rows():
    assert kpgen.extract([], "topicalpagerank").empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranker": "topicrnk"}, "Did you mean 'topicrank'"),
        ({"top": 0}, "top must be a whole number from 1 up, not 0"),
        ({"min_words": "2"}, "min_words must be"),
        ({"processes": 1.5}, "processes must be"),
        ({"background": pd.DataFrame({"abstract": []})}, "background has no documents"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        kpgen.extract("A ship.", **options)


TIDES = "The sea drives Tidal Turbines. We like tidal turbines and strong ocean currents."


def sorting_in_place(candidates):
    candidates.sort(key=len)
    return list(map(len, candidates))


@pytest.mark.parametrize(
    "ranker",
    [
        lambda candidates: [len(c) for c in candidates],
        lambda candidates: map(len, candidates),
        lambda candidates: {c: len(c) for c in reversed(candidates)} | {"another phrase": 99},
        lambda candidates: Counter(c for c in candidates for _ in c),
        lambda candidates: pd.Series(candidates).str.len(),
        lambda candidates: pd.Series({c: len(c) for c in candidates}).sort_values(),
        lambda candidates: np.array([[len(c)] for c in candidates]),
        sorting_in_place,
    ],
)
def test_a_users_function_gives_scores_in_any_usual_form(ranker):
    table = kpgen.extract(TIDES, ranker, top=2)
    assert table[["phrase", "score"]].values.tolist() == [
        ["strong ocean currents", 21],
        ["tidal turbines", 14],
    ]
    assert {type(phrase) for phrase in table["phrase"]} == {str}


def test_what_a_users_function_sees():
    seen = []
    docs = pd.DataFrame({"id": ["a", "empty"], "abstract": [TIDES, ""]})
    table = kpgen.extract(docs, lambda found: seen.append(found) or [0] * len(found), min_words=2)
    (found,) = seen
    assert (found.id, found.text) == ("a", TIDES)
    assert found == ["tidal turbines", "strong ocean currents"] == table["phrase"].dropna().tolist()
    assert vars(found[0]) == {
        "words": ("tidal", "turbines"),
        "stems": ("tidal", "turbin"),
        "positions": (3, 8),
        "frequency": 2,
    }


def test_a_users_function_can_restate_a_built_in_ranker(docs):
    own = kpgen.extract(docs, lambda candidates: [-c.positions[0] for c in candidates])
    pd.testing.assert_frame_equal(own, kpgen.extract(docs, "firstphrases"))


@pytest.mark.parametrize(
    ("ranker", "message"),
    [
        (lambda candidates: [1, 2], "2 scores for 3 candidates"),
        (lambda candidates: [1, float("nan"), 2], "scored 'tidal turbines' with nan"),
        (lambda candidates: [None] * 3, "scored 'sea' with None"),
        (lambda candidates: {"sea": 1}, "no score for 'tidal turbines'"),
        (sorted, "scored 'sea' with 'sea'"),
        (len, "returned 3"),
        (lambda candidates: None, "returned None"),
    ],
)
def test_unusable_scores_are_named(ranker, message):
    with pytest.raises(ValueError, match=f"document '0': the ranker .*{message}"):
        kpgen.extract(TIDES, ranker)


def test_the_first_call_leaves_random_numbers_and_warnings_alone():
    script = """
import random, warnings, numpy, kpgen
def state():
    return random.getstate(), list(numpy.random.get_state()[1]), warnings.filters[:], warnings.formatwarning
extract = kpgen.extract
before = state()
extract("Tidal power is cheap.", "topicalpagerank")
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)
