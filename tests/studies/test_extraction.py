import json

import pandas as pd
import pytest

import kpgen
from kpgen.studies import run as pipeline
from kpgen.studies.extraction import Parameters

pytest.importorskip("en_core_web_sm")


def test_the_notebooks_diagnose_a_users_file_and_compare_stored_samples(tmp_path, capsys):
    docs = kpgen.load("sample").head(6)
    docs[["id", "title", "abstract", "keyphrases"]].to_json(
        tmp_path / "mine.jsonl", orient="records", lines=True
    )
    lines = [json.dumps({"id": row.id, "phrases": row.keyphrases}) for row in docs.head(4).itertuples()]
    (tmp_path / "samples.jsonl").write_text("\n".join(lines))
    values = {
        "dataset": tmp_path / "mine.jsonl",
        "samples": tmp_path / "samples.jsonl",
        "out": tmp_path / "runs",
    }
    (plan,) = pipeline.plan("extraction", values)
    pipeline.execute(plan)
    run = plan.parameters

    def table(name):
        assert (run.folder / f"{name}.tex").read_text(encoding="utf-8").count(r"\toprule") == 1
        return pd.read_csv(run.folder / f"{name}.csv")

    assert table("table2")["Words"].tolist() == [1, 2, 3]
    scores = table("table3").set_index(["k", "Ranker"])
    banned = kpgen.extract(docs, "yake", min_words=2, stop_words="extended")
    assert len(scores) == 3 * 10
    assert scores.loc[("k = 5", "YAKE"), "mine kpgen F1 multi"] == pytest.approx(
        kpgen.evaluate(banned, docs, "popova2024")["all/f1@5"], abs=1e-3
    )
    gains = scores.loc["k = 5", "mine kpgen F1 multi"] - scores.loc["k = 5", "mine kpgen F1 all"]
    assert table("single_words")["mine Gain"].tolist() == pytest.approx(gains.tolist(), abs=1e-3)
    assert table("diagnosis")["Gain"][0] == pytest.approx(gains.mean(), abs=1e-3)
    assert set(table("claims")["Verdict"]) == {"undecided"}
    assert "at least 20 labelled documents" in (run.folder / "diagnosis.txt").read_text(encoding="utf-8")

    # The samples are the gold itself, so no ranker can beat them.
    compared = table("language_models").set_index("Method")["mine (4 documents) F1 all"]
    assert len(compared) == 10 + 5
    assert compared["Frequency Order"] == compared.max() > 50
    for name in ("single_words", "language_models"):
        assert (run.folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")

    # Two systems join every table, reuse the ten rankers' work, and change no verdict.
    (tmp_path / "mine.py").write_text("def early(candidates): return [-c.positions[0] for c in candidates]")
    systems = f"Early={tmp_path}/mine.py:early,Oracle={tmp_path}/mine.jsonl"
    (plan,) = pipeline.plan("extraction", values | {"systems": systems, "convention": "mohan2025"})
    pipeline.execute(plan)
    assert "01-candidates.ipynb: reused" in capsys.readouterr().err
    first, run = run, plan.parameters
    for name, column in {"table3": "Ranker", "single_words": "Ranker", "language_models": "Method"}.items():
        rows = table(name).set_index(column).select_dtypes("number")
        assert rows.loc["Early"].values.tolist() == rows.loc["FirstPhrase"].values.tolist()
        assert "Oracle" in rows.index
    assert table("comparison").set_index("System")["mine"].idxmax() == "Oracle"
    assert table("single_words").set_index("Ranker").loc["Oracle", "mine Gain"] < 0
    for name in ("claims.csv", "diagnosis.csv", "diagnosis.txt"):
        assert (run.folder / name).read_bytes() == (first.folder / name).read_bytes()


def test_stored_predictions_belong_to_one_dataset(write):
    path = write("theirs.jsonl", '{"id": "1", "keyphrases": []}')
    with pytest.raises(ValueError, match="belongs to one dataset"):
        Parameters.check({"dataset": "all", "systems": str(path)})


def test_without_a_model_the_last_notebook_is_skipped():
    steps = Parameters.check({"model": "none"}).steps(pipeline.notebooks("extraction"))
    assert [step.stem for step in steps] == ["01-candidates", "02-rankers", "03-diagnosis"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"dataset": "inspek"}, "Did you mean 'inspec'"),
        ({"dataset": "all", "split": "train"}, "test splits"),
        ({"dataset": "all", "samples": __file__}, "belongs to one dataset"),
        ({"samples": "missing.jsonl"}, "there is no file"),
        ({"stop_words": "extnded"}, "no stop list or file called 'extnded'"),
    ],
)
def test_bad_parameters_are_refused_before_any_notebook(values, message):
    with pytest.raises(ValueError, match=message):
        Parameters.check(values)
