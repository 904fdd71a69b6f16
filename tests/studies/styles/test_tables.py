from kpgen.studies.styles.tables import best_published, cost_table


def test_published_results_are_each_models_best_and_need_the_papers_convention():
    assert best_published("semeval2010", "mohan2025").to_dict() == {
        "Llama-3, Length Control": 39.0,
        "GPT-4o, Union Concat": 33.7,
        "Phi-3, Union Interleaf": 33.2,
    }
    assert best_published("semeval2010", "standard").empty
    assert best_published("", "mohan2025").empty


def test_the_cost_table_says_who_uses_labels_and_what_is_published(comparison, seconds):
    table = cost_table(comparison, seconds, best_published("inspec", "mohan2025"), "")
    _, mine, union, best, *_ = table.to_csv().splitlines()
    assert mine.startswith("Styles (use labels),Mine,100.0") and mine.endswith(",0.004")
    assert union.startswith("Aggregations (no labels),Union,66.6667") and union.endswith(",")
    assert best.startswith('Mohan et al. (2025) (published),"GPT-4o, Frequency Order",58.2,')
    assert "The papers' methods use no labels" in table.caption
