import pandas as pd
import pytest
from pytest import approx

import kpgen
from kpgen.evaluation.significance import difference
from kpgen.studies.mohan2025.grid import read_grid
from kpgen.studies.mohan2025.results import Results, by_dataset, tally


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


def test_an_interval_that_touches_zero_holds_it():
    found = pd.DataFrame({"row": "A", "against": "B", "low": [1, 0, -1, -3], "high": [2, 2, 0, -1]})
    found["heading"] = ["Present F1@M"] * 3 + ["Absent F1@M"]
    assert tally(found) == (
        "A against B: present F1@M is not shown to differ in 2 and higher in 1 of 3 settings; "
        "absent F1@M is lower."
    )


def test_stored_predictions_go_to_their_own_dataset_although_ids_recur(grid_file, write):
    for name, ids in {"few": "12", "many": "123", "twin": "123"}.items():
        write(
            f"{name}.csv", "id,abstract,keyphrases\n" + "".join(f"{id_},Tides rise.,tides\n" for id_ in ids)
        )
    cells = read_grid(grid_file(datasets=["few.csv", "many.csv", "twin.csv"])).cells

    def placed(label, ids):
        table = pd.DataFrame({"id": list(ids), "keyphrases": [["tides"]] * len(ids)})
        return [(name, *own) for name, own in by_dataset({label: table}, cells).items() if own]

    assert placed("RRF@10", "12") == [("few.csv", "RRF@10")]
    assert placed("Theirs@twin.csv", "123") == [("twin.csv", "Theirs")]
    with pytest.raises(ValueError, match=r"as in Theirs@many\.csv=FILE"):
        placed("Theirs", "123")
    with pytest.raises(ValueError, match=r"fits no dataset.*missing for 1 id \('2'\)"):
        placed("Theirs", "1")
