import pandas as pd
import pytest
from pytest import approx

from kpgen import compare, evaluate, load
from kpgen.report.comparison import against_baseline

DOCS = pd.DataFrame({"title": "cats", "keyphrases": [["cat"]] * 40})


def system(right):
    return {number: ["cat" if number < right else "dog"] for number in range(len(DOCS))}


SYSTEMS = {"base": system(20), "better": system(35), "close": system(22), "worse": system(5)}


def test_scores_intervals_and_corrected_tests():
    table = compare(SYSTEMS, DOCS, metrics="all/F1@M")
    results = table.results.xs("all/f1@m", level="metric")
    assert table.to_frame()["all/f1@m"].to_dict() == {"base": 50, "better": 87.5, "close": 55, "worse": 12.5}
    assert tuple(results.loc["base", ["low", "high"]]) == approx(
        evaluate(system(20), DOCS).interval("all/f1@m")
    )
    assert results["difference"].tolist()[1:] == [37.5, 5, -37.5]
    assert results["p_holm"].min() == approx(3 * results["p"].min())
    assert [cell.mark for cell in table.frame["All", "F1@M"]] == ["", "†", "", "‡"]
    assert "3 comparisons" in table.caption


def test_the_baseline_is_chosen_by_name():
    assert compare(SYSTEMS, DOCS, "worse").results.loc[("base", "present/f1@m"), "difference"] > 0
    with pytest.raises(ValueError, match="no system called 'greedy'"):
        compare(SYSTEMS, DOCS, "greedy")


def test_one_system_has_intervals_and_no_test():
    table = compare({"base": system(20)}, DOCS)
    assert table.results["low"].notna().all()
    assert "Holm" not in table.caption


def test_an_error_names_its_system():
    with pytest.raises(ValueError, match="system 'short': predictions are missing"):
        compare({**SYSTEMS, "short": {0: []}}, DOCS)


def test_semantic_metrics_stand_beside_exact_ones():
    def encoder(phrases):
        return [{"cat": [1, 0], "dog": [3, 4]}[phrase] for phrase in phrases]

    scores = compare(SYSTEMS, DOCS, metrics=["all/f1@m", "semantic/f1"], encoder=encoder).to_frame()
    assert scores.loc["base"].tolist() == approx([50, (100 + 60) / 2])


def test_names_stay_text(pdflatex):
    names = [r"a_b & 100% #1 {\x} ~^$", "[1] <b>bold</b>", "*模型 α"]
    table = compare(dict(zip(names, SYSTEMS.values(), strict=False)), DOCS)
    assert "Output written" in pdflatex(table.to_latex())
    assert "&lt;b&gt;bold" in table._repr_html_()


def test_a_gain_a_loss_and_a_tie_are_worded_apart():
    docs = load("sample")
    gold = dict(zip(docs["id"], docs["keyphrases"], strict=True))
    half = {id_: phrases[::2] for id_, phrases in gold.items()}
    systems = {"half": half, "same": half, "gold": gold, "none": {id_: [] for id_ in gold}}
    comparison = compare(systems, docs, metrics="all/f1@m")
    assert "In F1@M over all phrases, gold is above half" in against_baseline(comparison, "gold")
    assert "none is below half" in against_baseline(comparison, "none")
    assert "not shown to differ from half (+0.0 points" in against_baseline(comparison, "same")
