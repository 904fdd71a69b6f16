import json

import pandas as pd
import pytest

import kpgen
from kpgen.studies import run as pipeline
from kpgen.studies.selection import Parameters
from kpgen.styles.style import load_style


def test_the_notebook_fits_on_one_file_and_scores_on_another_with_stored_samples(tmp_path):
    docs = kpgen.load("sample")[["id", "title", "abstract", "keyphrases"]]
    train, test = docs[:6], docs[6:10]
    for name, part in {"train": train, "test": test}.items():
        part.to_json(tmp_path / f"{name}.jsonl", orient="records", lines=True)
    lines = [json.dumps({"id": row.id, "phrases": row.keyphrases}) for row in test.itertuples()]
    (tmp_path / "samples.jsonl").write_text("\n".join(lines))
    load_style("reader").save(tmp_path / "fitted.style")  # its name must not hide the one that is fitted
    files = {"dataset": "test.jsonl", "train": "train.jsonl", "samples": "samples.jsonl"}
    files |= {"style": "fitted.style", "out": "runs"}
    run = Parameters.check({name: tmp_path / file for name, file in files.items()})
    pipeline.execute(run)

    def scores(name):
        return pd.read_csv(run.folder / f"{name}.csv").set_index("System")["Present F1@M"]

    curve, cost = scores("learning_curve"), scores("cost")
    start = kpgen.evaluate(kpgen.tag(test, "reader"), test)["present/f1@m"]
    assert curve.index.tolist() == [0, 6]
    assert curve[0] == cost["Reader style"] == pytest.approx(start, abs=1e-3)
    assert curve[6] == cost["Fitted style"] == scores("ablation")["Fitted style"]
    assert len(scores("ablation")) == 1 + 6 + 2
    # The samples are the gold itself.
    assert scores("fusion")["Frequency Order"] == cost["Frequency Order"] == 100
    assert {"Starting style + samples", "Fitted style + samples"} < set(cost.index)
    seconds = pd.read_csv(run.folder / "cost.csv").set_index("System")["Cost Seconds"]
    assert seconds["Fitted style"] > 0
    assert pd.isna(seconds["Fitted style + samples"])
    for name in ("learning_curve", "calibration", "ablation", "cost"):
        assert (run.folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")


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
