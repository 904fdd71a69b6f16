import json

import pandas as pd
import pytest

import kpgen
from kpgen.studies import run
from kpgen.studies.finetuning import Parameters


def titles(**values):
    parameters = Parameters.check(values)
    return [
        set(part["title"]) for part in parameters.divide(kpgen.load(parameters.dataset, parameters.split))
    ]


def test_one_collection_is_divided_in_three():
    training, validation, scored = titles()
    assert (len(training), len(validation), len(scored)) == (12, 4, 8)
    assert len(training | validation | scored) == 24
    with pytest.raises(ValueError, match="Lower limit"):
        titles(limit=22)


def test_a_benchmark_keeps_its_splits_less_what_they_repeat(tmp_path, monkeypatch):
    docs = kpgen.load("sample")
    for split, part in {"train": docs[:12], "validation": docs[10:16], "test": docs[15:]}.items():
        part.to_json(tmp_path / f"mine.{split}.jsonl.gz", orient="records", lines=True)
    monkeypatch.setenv("KPGEN_DATA", str(tmp_path))
    assert titles(dataset="mine") == [set(part["title"]) for part in (docs[:10], docs[10:15], docs[15:])]


def test_one_run_puts_every_kind_of_system_in_one_table(llama, write, tmp_path):
    pytest.importorskip("en_core_web_sm")
    docs = kpgen.load("sample")
    lines = [json.dumps({"id": row.id, "phrases": row.keyphrases[:1]}) for row in docs.itertuples()]
    theirs = write("theirs.txt", "\n".join(map(";".join, docs["keyphrases"])))
    given = {"samples": write("samples.jsonl", "\n".join(lines)), "systems": f"Theirs={theirs}"}
    small = {"base": llama, "n": "2", "max_tokens": "8", "temperatures": "0.5,1", "rankers": "yake"}
    (plan,) = run.plan("finetuning", given | small | {"out": tmp_path / "runs"})
    run.execute(plan)

    folder = plan.parameters.folder
    assert set(pd.read_csv(folder / "figures/temperature.csv")["temperature"]) == {0.5, 1}
    table = pd.read_csv(folder / "tables/comparison.csv", index_col=0)
    tuned = ["Tuned, Greedy", "Tuned, Frequency Order"]
    assert table.index.tolist() == [*tuned, "Zero-shot, Frequency Order", "YAKE", "author style", "Theirs"]
    assert table.loc["Theirs"].iloc[0] == 100
    assert "for 20 comparisons" in (folder / "tables/comparison.tex").read_text(encoding="utf-8")
