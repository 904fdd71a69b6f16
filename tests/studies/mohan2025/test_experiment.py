from statistics import mean, stdev

import pytest
from pytest import approx

import kpgen
from kpgen.generation.backend import Usage
from kpgen.studies.mohan2025 import experiment
from kpgen.studies.mohan2025.claims import claims_table


def score(results, row, metric="present/f1@m"):
    return results.frame.set_index(["row", "metric"]).loc[row, metric]


def test_seeds_give_the_mean_and_deviation_of_what_the_public_calls_give(finished):
    study, docs = finished(seeds=[0, 1, 2], n=3), kpgen.load("sample")
    each = [
        kpgen.evaluate(kpgen.aggregate(study.samples(c), docs), docs)["present/f1@m"] for c in study.cells
    ]
    found = score(study.results(), "Frequency Order")
    assert (found["value"], found["sd"]) == approx((mean(each), stdev(each)))


def test_a_failed_cell_loses_no_other_and_is_raised_at_the_end(finished):
    study = finished(models=["broken", "small"], n=2)
    assert set(study.results().frame["model"]) == {"small"}
    with pytest.raises(RuntimeError, match=r"(?s)1 of 2 cells failed.*broken.*out of memory"):
        study.raise_failures()


def test_a_cell_is_labelled_by_the_temperature_really_used(finished):
    frame = finished(models="reasoning", n=1).results().frame
    assert (set(frame["model"]), set(frame["temperature"])) == ({"reasoning (at T=1)"}, {1})


def test_documents_without_gold_fail_before_anything_is_spent(study, calls, tmp_path):
    (tmp_path / "bare.jsonl").write_text('{"abstract": "Graphs"}')
    with pytest.raises(RuntimeError, match="no record of bare has gold"):
        study(datasets=["bare.jsonl"]).generate()
    assert calls == []


def test_one_sample_is_not_merged_and_a_subset_is_scored_again(finished):
    study = finished(n=2, subset=5, also=[{"prompts": "order", "n": 1}])
    assert len(set(study.results().frame["row"])) == 5 + 1
    subsets = study.results(subsets=True).frame
    assert (set(subsets["documents"]), subsets["row"].nunique()) == ({5}, 5)


def test_a_dry_run_counts_beams_once_for_all_seeds_and_spends_nothing(study, calls, monkeypatch, capsys):
    monkeypatch.setattr(experiment, "estimate", lambda **_: Usage(24, 1000, 50))
    dry = study(dry_run=True, seeds=[0, 1], also=[{"search": "beam"}])
    dry.cost()
    assert "Total for 4 of 4 cells: 72 requests, 3,000 prompt tokens" in capsys.readouterr().err  # 2 + 1
    with pytest.raises(ValueError, match="dry run"):
        dry.generate()
    assert calls == []


def test_later_notebooks_say_which_to_run_first(study):
    with pytest.raises(FileNotFoundError, match=r"Run 01-grid\.ipynb"):
        study().results()


def test_a_model_whose_gold_recurs_supports_the_claims_on_merging(finished):
    table = claims_table(finished().results(), "standard").frame
    headings = [heading.partition(":")[0] for heading in table.index.unique("claim")]
    assert headings[2:] == [
        "A-3 is supported",
        "A-4 is supported",
        "A-5 is supported",
        "A-6 is undecided",
        "A-7 is undecided",
    ]
    assert list(table["Note"][-6:]) == ["the run lacks the cells"] * 2 + ["it needs mohan2025"] * 4
