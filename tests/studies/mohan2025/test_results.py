from pytest import approx

import kpgen
from kpgen.evaluation.significance import difference
from kpgen.studies.mohan2025.results import Results


def test_differences_are_paired_and_survive_a_file(tmp_path):
    docs = kpgen.load("sample")
    lists = dict(zip(docs["id"], docs["keyphrases"], strict=True))
    reports = {f"top {k}": kpgen.evaluate({i: gold[:k] for i, gold in lists.items()}, docs) for k in (2, 3)}
    Results.of(reports, model="NA", dataset="007").save(tmp_path / "scores.npz")
    pairs = {"top 3": "top 2", "top 2": "missing"}
    found = Results.load(tmp_path / "scores.npz").differences(pairs, ["present/f1@m"]).with_intervals()
    expected = difference(reports["top 3"], reports["top 2"], "present/f1@m")
    assert found[["model", "dataset", "row"]].to_numpy().tolist() == [["NA", "007", "top 3"]]
    assert found[["value", "low", "high"]].iloc[0].tolist() == approx(
        [expected.value, expected.low, expected.high]
    )
