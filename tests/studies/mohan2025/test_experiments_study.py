from statistics import mean, stdev

import pandas as pd
import pytest
from pytest import approx

import kpgen
from kpgen.generation import generate
from kpgen.generation.backend import Usage
from kpgen.generation.samples import save_samples
from kpgen.studies.mohan2025.claims import claims_table

DRAWN, SCORED = slice(2), slice(3)


def whole(done):
    return done.results[~done.results.frame["subset"]].over_seeds()


def test_every_table_and_figure_with_added_systems_and_a_cell_that_fails(
    play, calls, grid_file, own_systems, figures, pdflatex, tmp_path
):
    also = [
        {"prompts": ["absent", "length"], "n": 1},
        {"search": "beam"},
        {"examples": 1},
        {"models": [{"name": "costly", "limit": 3}, "broken"]},
    ]
    grid = grid_file(limit=4, n=2, subset=2, convention="mohan2025", also=also)
    with pytest.raises(RuntimeError, match=r"(?s)1 of 7 cells failed.*broken.*out of memory"):
        play("experiments", grid=grid, systems=own_systems)

    (tables,) = tmp_path.glob("runs/*/tables/results.csv")
    tables = tables.parent
    names = [*(f"table{n}" for n in range(1, 11)), "few_shot", "prmu"]
    names += [f"comparison_{name}" for name in ("specialists", "controls", "aggregations")]
    for name in [*names, "results"]:
        assert all(label in (tables / f"{name}.csv").read_text() for label in own_systems), name
    pdflatex("\\clearpage\n".join((tables / f"{name}.tex").read_text() for name in [*names, "verdicts"]))
    assert set(figures) == {"specialists", "controls", "few_shot", "aggregations", "beams"}
    for name, figure in figures.items():
        ticks = {text.get_text().replace("\n", " ") for text in figure.axes[0].get_yticklabels()}
        assert ticks >= set(own_systems), name

    scores = pd.read_csv(tables / "results.csv")
    assert set(scores["model"]) == {"small", "costly"} and set(scores["documents"][scores["subset"]]) == {2}
    assert "Frequency Order, Length Control" not in set(scores["row"])  # one sample is not merged
    seen = {f"sample: {id_}" for call in calls if call["model"] == "costly" for id_ in call["docs"]["id"]}
    assert set(pd.read_csv(tables / "table10.csv").columns[1:]) <= seen
    claims = pd.read_csv(tables / "verdicts.csv")["claim"].str.partition(":")[0].unique()
    assert list(claims) == [f"A-{number} is undecided" for number in range(1, 8)]  # on four documents


def test_recurring_gold_supports_the_claims_on_merging_whatever_systems_are_added(
    play, calls, grid_file, own_systems
):
    table = claims_table(whole(play("experiments", SCORED, grid=grid_file())), "standard")
    headings = [heading.partition(":")[0] for heading in table.frame.index.unique("claim")]
    assert headings[2:6] == ["A-3 is supported", "A-4 is supported", "A-5 is supported", "A-6 is undecided"]
    assert list(table.frame["Note"][-6:]) == ["the run lacks the cells"] * 2 + ["it needs mohan2025"] * 4

    added = play("experiments", slice(2, 3), grid=grid_file(), systems=own_systems)
    assert claims_table(whole(added), "standard").to_csv() == table.to_csv()
    rescored = play("experiments", slice(2, 3), grid=grid_file(), convention="chan2019")
    assert rescored.scores["signature"].str.contains("convention:chan2019").all()
    assert len(calls) == 1


def test_seeds_give_the_mean_and_deviation_of_what_the_public_calls_give(play, calls, grid_file):
    found = whole(play("experiments", SCORED, grid=grid_file(seeds=[0, 1, 2], n=3))).frame
    docs = kpgen.load("sample")
    drawn = (kpgen.generate(docs, "small", "baseline", 3, 0.8, seed) for seed in range(3))
    each = [kpgen.evaluate(kpgen.aggregate(samples, docs), docs)["present/f1@m"] for samples in drawn]
    found = found.set_index(["row", "metric"]).loc["Frequency Order", "present/f1@m"]
    assert (found["value"], found["sd"]) == approx((mean(each), stdev(each)))


def test_stored_samples_are_a_models_cell(play, calls, grid_file, tmp_path):
    save_samples(
        kpgen.generate(kpgen.load("sample"), "small", "baseline", 2, 0.8, 0), tmp_path / "theirs.jsonl"
    )
    grid = grid_file(models=["small", {"name": "Theirs", "samples": "theirs.jsonl"}], n=2, limit=5)
    scores = play("experiments", SCORED, grid=grid).scores.set_index("model")["value"]
    assert scores["Theirs"].tolist() == scores["small"].tolist()
    assert [call["model"] for call in calls] == ["small", "small"]


def test_a_cell_is_labelled_by_the_temperature_really_used(play, calls, grid_file):
    scores = play("experiments", SCORED, grid=grid_file(models="reasoning", n=1, limit=2)).scores
    assert (set(scores["model"]), set(scores["temperature"])) == ({"reasoning (at T=1)"}, {1})


def test_documents_without_gold_fail_before_anything_is_spent(play, calls, grid_file, write):
    write("bare.jsonl", '{"abstract": "Graphs"}')
    with pytest.raises(RuntimeError, match="no record of bare has gold"):
        play("experiments", DRAWN, grid=grid_file(datasets=["bare.jsonl"]))
    assert calls == []


def test_a_dry_run_counts_beams_once_for_all_seeds_and_spends_nothing(
    play, calls, grid_file, monkeypatch, capsys
):
    monkeypatch.setattr(generate, "estimate", lambda docs, **_: Usage(24, 1000, 50))
    with pytest.raises(ValueError, match="dry run"):
        play("experiments", grid=grid_file(seeds=[0, 1], also=[{"search": "beam"}]), dry_run=True)
    assert "Total for 4 of 4 cells: 72 requests, 3,000 prompt tokens" in capsys.readouterr().err  # 2 + 1
    assert calls == []


def test_a_grid_with_none_of_the_papers_rows_still_gives_every_table(play, calls, grid_file, monkeypatch):
    from kpgen.evaluation import semantic

    alike = semantic.evaluate_semantic  # with an encoder to which all phrases are alike
    monkeypatch.setattr(
        semantic,
        "evaluate_semantic",
        lambda table, docs, _, rules: alike(table, docs, lambda p: [[1.0]] * len(p), rules),
    )
    done = play("experiments", grid=grid_file(prompts="order", examples=1, n=1, limit=3), encoder="any")
    for number in (1, 2, 3, 4, 5, 7, 8):
        assert "no cells" in done.run.read(f"tables/table{number}.tex").read_text()
    assert set(done.verdicts.frame["Verdict"]) == {"undecided"}
    assert [source for _, source in done.sources] == ["Gold", "small, Order Control, 1 built-in example"]
    assert pd.read_csv(done.run.read("tables/semantic.csv"))["SemF1"].tolist() == [100]
