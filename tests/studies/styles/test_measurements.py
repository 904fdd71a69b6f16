from math import nan

import pandas as pd
import pytest

import kpgen
from kpgen import paths
from kpgen.corpus.documents import as_documents
from kpgen.engine.local_model import LocalBackend
from kpgen.evaluation.predictions import predictions_table
from kpgen.extraction import part_of_speech
from kpgen.studies.styles import measurements
from kpgen.studies.styles.measurements import best_published, cost_table, reliability, together


@pytest.fixture(scope="module")
def docs():
    return kpgen.load("sample").head(4)


def test_the_first_call_is_not_timed_and_earlier_costs_are_added(docs, monkeypatch):
    clock = [0]
    monkeypatch.setattr(measurements, "perf_counter", lambda: clock[0])

    def method(docs):
        clock[0] += 3 * len(docs) if clock[0] else 100  # loading
        return docs

    assert measurements.timed(method, docs, before=10).seconds == 10 + 3


def test_each_ranker_pays_for_its_own_tagging(docs, monkeypatch):
    pytest.importorskip("en_core_web_sm")
    batches, tag_batch = [], part_of_speech.tag_batch
    monkeypatch.setattr(
        part_of_speech, "tag_batch", lambda *args: batches.append(len(args[0])) or tag_batch(*args)
    )
    for ranker in ("yake", "tfidf"):
        measurements.timed(lambda some, ranker=ranker: kpgen.extract(some, ranker), docs)
    assert batches.count(4) == 2


def test_without_a_spacy_model_the_rankers_are_left_out(monkeypatch):
    monkeypatch.setattr(measurements, "DEFAULT_PIPELINE", "no_such_pipeline")
    with pytest.warns(UserWarning, match="rankers are left out.*spacy download"):
        assert measurements.usable_rankers() == {}


def test_the_model_is_timed_on_fresh_draws_that_leave_the_store_alone(docs, llama, monkeypatch):
    options, drawn, draw = {"model": llama, "n": 3, "max_tokens": 4}, [], LocalBackend.draw
    kpgen.generate(docs.head(1), **options, progress=False)
    stored = {file: file.read_bytes() for file in paths.cache().rglob("*.jsonl")}

    def counted(backend, jobs, *rest):
        drawn.append([len(job.numbers) for job in jobs])
        return draw(backend, jobs, *rest)

    monkeypatch.setattr(LocalBackend, "draw", counted)
    assert measurements.drawing_seconds(docs.head(1), options, n=2) > 0
    assert drawn == [[1], [2]]  # the warm-up, then the timed draw
    assert {file: file.read_bytes() for file in paths.cache().rglob("*.jsonl")} == stored


def test_present_phrases_are_counted_by_range_whether_selected_or_not():
    docs = as_documents(
        pd.DataFrame({"abstract": ["graphs, trees, nets"], "keyphrases": [["graph", "moss"]]})
    )
    table = predictions_table(
        docs, [["graphs", "trees", "moss", "nets"]], [[1.0, 0.9, 0.5, 0.2]], [[True, False, True, False]]
    )
    bins = reliability({"Mine": table}, {"Theirs": table, "Silent": {docs["id"][0]: []}}, docs, "standard")
    assert bins.loc["Mine"].index.tolist() == ["20–30%", "90–100%"]
    # Wilson's interval for 1 of 2 is 9.45% to 90.55%.
    assert bins.loc["Mine", "90–100%"].tolist() == pytest.approx([2, 95, 50, 9.45, 90.55], abs=0.01)
    # Of those selected, "graphs" alone is present.
    assert bins.loc["Theirs", "not given"].tolist()[:3] == pytest.approx([1, nan, 100], nan_ok=True)
    assert bins.loc["Silent", "not given"]["phrases"] == 0


def test_published_results_are_each_models_best_and_need_the_papers_convention():
    assert best_published("semeval2010", "mohan2025").to_dict() == {
        "Llama-3, Length Control": 39.0,
        "GPT-4o, Union Concat": 33.7,
        "Phi-3, Union Interleaf": 33.2,
    }
    assert best_published("semeval2010", "standard").empty
    assert best_published("", "mohan2025").empty


def test_the_cost_table_says_who_uses_labels_and_what_is_published():
    docs = pd.DataFrame({"id": ["a"], "abstract": ["graphs and trees"], "keyphrases": [["graphs", "trees"]]})
    comparison = kpgen.compare({"Mine": {"a": ["graphs", "trees"]}, "Union": {"a": ["graphs"]}}, docs)
    families = ["Styles (use labels)", "Aggregations (no labels)"]
    costs = pd.DataFrame({"family": families, "system": ["Mine", "Union"], "seconds": [0.004, nan]})
    table = cost_table(comparison, costs, best_published("inspec", "mohan2025"), "")
    _, mine, union, best, *_ = table.to_csv().splitlines()
    assert mine.startswith("Styles (use labels),Mine,100.0") and mine.endswith(",0.004")
    assert union.startswith("Aggregations (no labels),Union,66.6667") and union.endswith(",")
    assert best.startswith('Mohan et al. (2025) (published),"GPT-4o, Frequency Order",58.2,')
    assert "The papers' methods use no labels" in table.caption


def test_an_added_system_cannot_take_a_row_of_ours():
    assert list(together({"b": 1}, {"a": 2})) == ["b", "a"]
    with pytest.raises(ValueError, match="two systems are called 'Fitted style'"):
        together({"Fitted style": 1}, {"Fitted style": 2})
