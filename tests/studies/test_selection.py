import pandas as pd
import pytest

import kpgen
from kpgen.studies import run
from kpgen.studies.selection import Parameters
from kpgen.styles.style import load_style


def test_the_notebooks_score_every_system_and_a_second_convention_reuses_the_fits(tmp_path, capfd):
    pytest.importorskip("en_core_web_sm")
    docs = kpgen.load("sample")[["id", "title", "abstract", "keyphrases"]]
    train, test = docs[:6], docs[6:10]
    for name, part in {
        "train": train,
        "test": docs[6:11],
        "samples": test[["id", "keyphrases"]],
        "gold": docs[6:11],
    }.items():
        part.to_json(tmp_path / f"{name}.jsonl", orient="records", lines=True)
    load_style("reader").save(tmp_path / "fitted.style")  # its name must not hide the one that is fitted
    (tmp_path / "mine.py").write_text("def longest(candidates):\n    return list(map(len, candidates))")
    files = {"dataset": "test.jsonl", "train": "train.jsonl", "samples": "samples.jsonl"}
    files |= {"style": "fitted.style", "out": "runs"}
    given = {name: tmp_path / file for name, file in files.items()}

    def executed(**more):
        [plan] = run.plan("selection", given | more)
        run.execute(plan)
        return lambda name, column="Present F1@M": pd.read_csv(
            plan.parameters.folder / f"{name}.csv", dtype={"System": str}
        ).set_index("System")[column], plan.parameters.folder

    scores, folder = executed()
    curve, cost = scores("learning_curve"), scores("cost")
    # The file of samples leaves one of the five documents out.
    start = kpgen.evaluate(kpgen.tag(test, "reader"), test)["present/f1@m"]
    assert curve.index.tolist() == ["0", "6"]
    assert curve["0"] == cost["Reader style"] == pytest.approx(start, abs=1e-3)
    assert curve["6"] == cost["Fitted style"] == scores("ablation")["Fitted style"]
    assert {"Without memory", "Cut at top 5"} < set(scores("ablation").index)
    # The samples are the gold itself.
    assert scores("fusion")["Frequency Order"] == cost["Frequency Order"] == 100
    assert {"Starting style + samples", "Fitted style + samples", "YAKE"} < set(cost.index)
    seconds = scores("cost", "Cost Seconds")
    assert seconds["Fitted style"] > 0
    assert pd.isna(seconds["Fitted style + samples"])
    for name in ("learning_curve", "calibration", "ablation", "cost"):
        assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")

    systems = f"Long={tmp_path / 'mine.py'}:longest,Oracle={tmp_path / 'gold.jsonl'}"
    scores, _ = executed(convention="chan2019", systems=systems)
    assert "01-styles.ipynb: reused" in capfd.readouterr().err
    for name in ("learning_curve", "ablation", "fusion", "cost"):
        assert scores(name)["Long"] < scores(name)["Oracle"] == 100
    assert scores("calibration", "found")["Long"] < scores("calibration", "found")["Oracle"] == 100


def test_a_style_is_fitted_on_a_training_split_where_there_is_one():
    assert Parameters(dataset="inspec").training_source == ("inspec", "train")
    assert Parameters(train="inspec").training_source == ("inspec", "train")
    assert Parameters().training_source is Parameters(dataset="inspec", split="train").training_source is None


def test_paper_as_convention_is_the_default_on_its_test_splits_only():
    assert Parameters(dataset="inspec").rules == "mohan2025"
    assert Parameters(dataset="inspec", split="validation").rules == Parameters().rules == "standard"
    assert Parameters(dataset="inspec", convention="chan2019").rules == "chan2019"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"train": "inspek"}, "Did you mean 'inspec'"),
        ({"dataset": "semeval2010", "split": "validation"}, "no split of semeval2010"),
        ({"style": "raeder"}, "Did you mean 'reader'"),
        ({"train_limit": "3"}, "greater than or equal to 6"),
    ],
)
def test_bad_parameters_are_refused_before_the_notebook(values, message):
    with pytest.raises(ValueError, match=message):
        Parameters.check(values)
