from kpgen.studies.mohan2025 import figures, views
from kpgen.studies.mohan2025.claims import claims_table
from kpgen.studies.mohan2025.phrases import statistics_table
from kpgen.studies.mohan2025.scores import LAYOUTS, score_table


def test_few_shot_rows_are_paired_with_their_zero_shot_rows(finished, calls):
    study = finished(n=2, also=[{"examples": 2}])
    assert views.few_shot_pairs(study) == {
        "Baseline, 2 built-in examples": "Baseline",
        "Frequency Order, 2 built-in examples": "Frequency Order",
    }
    assert len(calls[1]["examples"]) == 2


def test_examples_come_from_documents_that_every_model_saw(finished, calls):
    typical, extremes = views.example_tables(finished(models=["small", {"name": "costly", "limit": 6}], n=1))
    seen = {f"sample: {id_}" for id_ in calls[1]["docs"]["id"]}
    assert {*typical.columns, *extremes.columns} <= seen and len(extremes.columns) == 4
    assert list(next(iter(typical.columns.values()))) == ["Title", "Abstract", "Gold", "small", "costly"]


def test_a_grid_with_none_of_the_papers_rows_still_gives_every_table(finished):
    study = finished(prompts="order", examples=1, n=1)
    for results in (study.results(), study.results(subsets=True)):
        for layout in LAYOUTS.values():
            table = score_table(results.frame, layout, "standard").save(study.tables / "empty")
            assert "no cells" in table.to_html()
    assert "no cells" in views.comparison(study, ["Baseline"]).save(study.tables / "empty").to_html()
    assert "Gold" in views.one_document(study, ["Baseline"]).to_html()
    assert (
        "no cells"
        in figures.gains(study.results().differences({"a": "b"}).with_intervals(), "")
        .axes[0]
        .texts[0]
        .get_text()
    )
    assert set(claims_table(study.results(), "mohan2025").frame["Verdict"]) == {"undecided"}
    sources = statistics_table(views.collections(study), "standard").frame["This run"]
    assert list(sources) == ["Gold", "small, Order Control, 1 built-in example"]


def test_semantic_scores_with_an_encoder_to_which_all_is_alike(finished):
    table = views.semantic_table(finished(n=2, limit=3), lambda phrases: [[1.0]] * len(phrases))
    assert [cell.value for cell in table.frame["SemF1"]] == [100] * 5
