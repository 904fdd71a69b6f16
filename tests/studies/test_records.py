import nbformat
import pandas as pd
import pytest

from kpgen.studies import run as pipeline
from kpgen.studies.records import Parameters

EXPORT = """Title,Year,Abstract,EID
Pruning neural networks,2020,We prune neural networks for <b>phones</b>.,e1
Graph pruning,2021,Neural Networks on graphs.,e2
Pruning neural networks,2020,We prune neural networks for <b>phones</b>.,e1
"""
SAMPLES = """{"id": "e1", "phrases": ["neural networks", "phones", "model compression"]}
{"id": "e2", "phrases": ["Neural Networks", "graphs"]}
{"id": "e1#2", "phrases": ["neural networks", "phones", "model compression"]}
"""


@pytest.fixture
def values(tmp_path):
    """Parameters that need no model: an export with a repeated record, and stored samples for it."""
    (tmp_path / "export.csv").write_text(EXPORT)
    (tmp_path / "samples.jsonl").write_text(SAMPLES)
    files = {"dataset": tmp_path / "export.csv", "samples": tmp_path / "samples.jsonl", "out": tmp_path}
    return files | {"method": "frequency", "table_format": "csv"}


def executed_run(values):
    (plan,) = pipeline.plan("records", values)
    pipeline.execute(plan)
    return plan.parameters


def test_the_notebook_does_the_whole_job_on_an_export(values):
    run = executed_run(values | {"exclude": "phones, tablets"})

    def table(name):
        return pd.read_csv(run.folder / f"{name}.csv")

    first = "neural networks; model compression"
    assert table("tagged")["keyphrases"].tolist() == [first, "neural networks; graphs", first]
    assert table("top_phrases").iloc[0].tolist() == ["neural networks", 2, 100]  # the repeat counts once
    assert table("trend").query("phrase == 'graphs'")["share"].tolist() == [0, 100]
    assert (run.folder / "trend.pdf").read_bytes().startswith(b"%PDF")
    assert "Frequency Order" in (run.folder / "report.html").read_text(encoding="utf-8")
    (executed,) = run.folder.glob("*.ipynb")
    outputs = [output for cell in nbformat.read(executed, 4).cells for output in cell.get("outputs", [])]
    assert any("for phones." in output.get("data", {}).get("text/html", "") for output in outputs)


def test_the_notebook_draws_a_map_and_the_changes_of_a_larger_collection(values):
    topics = [
        f"{field} {kind}"
        for field in ("bird", "star")
        for kind in ("maps", "names", "songs", "counts", "age")
    ]
    lists = [[topics[n // 40 * 5 + (n + step) % 5] for step in (0, 1)] for n in range(80)]
    lists[0].append("star maps")
    records = pd.DataFrame({"id": range(80), "year": [2019] * 40 + [2021] * 40, "phrases": lists})
    records.assign(title=records["id"], abstract="Text.").drop(columns="phrases").to_csv(
        values["dataset"], index=False
    )
    records.to_json(values["samples"], orient="records", lines=True)
    run = executed_run(values | {"table_format": "ris"})
    assert pd.read_csv(run.folder / "map.csv")["cluster"].value_counts().tolist() == [5, 5]
    assert pd.read_csv(run.folder / "changes.csv")["direction"].value_counts().to_dict() == {
        "rose": 5,
        "fell": 5,
    }
    assert {path.stem for path in run.folder.glob("*.pdf")} == {"map", "changes", "trend"}
    assert len((run.folder / "vosviewer" / "map.txt").read_text(encoding="utf-8").splitlines()) == 11
    assert "KW  - bird maps" in (run.folder / "tagged.ris").read_text(encoding="utf-8")


def test_other_systems_stand_beside_the_method_on_a_subset(values, tmp_path):
    pytest.importorskip("en_core_web_sm")
    (tmp_path / "mine.py").write_text("def longest(candidates):\n    return [len(c) for c in candidates]\n")
    (tmp_path / "theirs.jsonl").write_text(SAMPLES.replace("phones", "handsets").replace("graphs", "trees"))
    systems = f"Mine={tmp_path}/mine.py:longest,Theirs={tmp_path}/theirs.jsonl"
    run = executed_run(values | {"limit": 1, "systems": systems})
    (row,) = pd.read_csv(run.folder / "systems.csv").to_dict("records")
    assert list(row) == ["id", "Chosen method", "Mine", "Theirs"]
    assert row["Theirs"] == row["Chosen method"].replace("phones", "handsets").replace("graphs", "trees")
    assert "neural networks" in row["Mine"].lower()
    tagged = pd.read_csv(run.folder / "tagged.csv")
    assert tagged["year"].notna().all()
    assert "text_hash" not in tagged


def test_a_subset_learns_from_the_named_column(values, tmp_path):
    records = pd.read_csv(values["dataset"]).assign(Topics=["sparsity", "", "sparsity"], Keywords="other")
    records.to_csv(values["dataset"], index=False)
    options = {"samples": None, "method": None, "limit": 3, "learn": True, "gold": "Topics", "absent": 1}
    run = executed_run(values | options)
    assert "adapted to the keywords of 1 record" in (run.folder / "report.html").read_text(encoding="utf-8")
    assert "keywords of 1 record," in next(run.folder.glob("*.ipynb")).read_text(encoding="utf-8")
    assert pd.read_csv(run.folder / "phrases.csv")["present"].tolist().count(False) == 2


def test_commas_part_files_unless_one_has_that_name(values, tmp_path):
    for name in ("more.csv", "a,b.csv"):
        (tmp_path / name).write_text(EXPORT)
    files = [str(values["dataset"]), str(tmp_path / "more.csv")]
    assert Parameters.check(values | {"dataset": ",".join(files)}).dataset == files
    assert Parameters.check(values | {"dataset": tmp_path / "a,b.csv"}).dataset == str(tmp_path / "a,b.csv")


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"dataset": "missing.csv"}, "missing.csv"),
        ({"dataset": "[missing.csv, other.csv]"}, "missing.csv"),
        ({"method": "frequncy"}, "Did you mean 'frequency'"),
        ({"exclude": "missing.txt"}, "no list of terms"),
        ({"min_words": 3, "max_words": 2}, "at least 3 and at most 2"),
    ],
)
def test_mistakes_are_refused_before_the_notebook_starts(values, changed, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        Parameters.check(values | changed)
