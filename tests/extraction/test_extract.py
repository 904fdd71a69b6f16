import re

import pandas as pd
import pytest

import kpgen
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.extraction.rankers import RANKERS
from kpgen.readers.jsonl import read_jsonl

pytest.importorskip("en_core_web_sm")


@pytest.fixture(scope="module")
def docs():
    return kpgen.load("sample")


@pytest.mark.parametrize("ranker", RANKERS)
def test_the_table_has_each_documents_top_phrases_as_written(docs, ranker):
    table = kpgen.extract(docs, ranker, top=4, min_words=2)
    assert list(table) == ["id", "rank", "phrase", "present", "score", "selected"]
    assert table["id"].tolist() == docs["id"].repeat(4).tolist()
    assert table["rank"].tolist() == [1, 2, 3, 4] * len(docs)
    assert table["selected"].all() and table["present"].all()
    assert (table.groupby("id")["score"].diff().dropna() <= 0).all()
    for row in table.merge(docs, on="id").itertuples():
        assert " " in row.phrase and (row.phrase in row.title or row.phrase in row.abstract)


@pytest.mark.parametrize("ranker", RANKERS)
def test_the_order_of_documents_changes_nothing(docs, ranker):
    forward, backward = (
        kpgen.extract(table, ranker).set_index(["id", "rank"]).sort_index() for table in (docs, docs[::-1])
    )
    pd.testing.assert_frame_equal(forward, backward)


@pytest.mark.parametrize("ranker", RANKERS)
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


@pytest.mark.parametrize("ranker", RANKERS)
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
