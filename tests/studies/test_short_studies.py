"""The two studies of one notebook: `extending` and `errors`."""

import json

import pandas as pd
import pytest

import kpgen
from kpgen.studies import run

pytest.importorskip("en_core_web_sm")


def results(study, tmp_path, **values):
    """The tables of a run on samples that hold each document's first gold phrase, beside perfect lines."""
    docs = kpgen.load("sample")
    lines = [json.dumps({"id": row.id, "phrases": row.keyphrases[:1]}) for row in docs.itertuples()]
    (tmp_path / "samples.jsonl").write_text("\n".join(lines))
    (tmp_path / "theirs.txt").write_text("\n".join(map(";".join, docs["keyphrases"])), encoding="utf-8")
    given = {"samples": tmp_path / "samples.jsonl", "systems": f"Theirs={tmp_path / 'theirs.txt'}"}
    (plan,) = run.plan(study, given | values | {"out": tmp_path / "runs"})
    run.execute(plan)
    assert list(plan.parameters.folder.glob("figures/*.pdf"))
    return {path.stem: pd.read_csv(path, index_col=0) for path in plan.parameters.folder.glob("tables/*.csv")}


def test_a_new_aggregation_ranker_and_metric_stand_in_one_table(tmp_path):
    scores = results("extending", tmp_path)["comparison"]["MRR"]
    assert scores[["Frequency Order", "Reciprocal rank", "Theirs"]].tolist() == [100, 100, 100]
    assert 0 < scores["Long and early"] < 100


def test_every_systems_gold_is_hit_cut_or_missed(tmp_path):
    tables = results("errors", tmp_path, style="none", by="year")
    shares = tables["gold_outcomes"]
    assert shares.loc["Theirs"].tolist() == [100, 0, 0]
    assert shares.loc["Frequency Order", "cut"] == 0 < shares.loc["multipartiterank", "cut"]
    assert tables["groups"].index.name == "year" and set(tables["groups"]["Theirs"]) == {100}
