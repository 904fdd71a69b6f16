"""Both studies' notebooks, executed on a few documents with a small real model and a tiny random one."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from pytest import approx

import kpgen
from kpgen import paths
from kpgen.studies import run as pipeline

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_generation_study(tmp_path):
    values = {"model": MODEL, "limit": 3, "n": 2, "max_tokens": 40, "examples": 1, "out": tmp_path}
    (run,) = pipeline.plan("generation", values)
    pipeline.execute(run)

    docs, samples = kpgen.load("sample", limit=3), kpgen.load_samples(run.folder / "samples.jsonl")
    assert len(samples) == 3 * 2 and samples["phrases"].map(len).any()
    table = pd.read_csv(run.folder / "tables/table3.csv")
    rows = ["Greedy", "Baseline", "Union", "Union Concat", "Union Interleaf", "Frequency Order"]
    assert table["method"].tolist() == rows * 2
    expected = kpgen.evaluate(kpgen.aggregate(samples, docs, "frequency"), docs)["present/f1@m"]
    assert table["sample F1@M"][5] == approx(expected, abs=1e-3)
    assert pd.read_csv(run.folder / "tables/table6.csv").shape == (5, 4)
    spent = pd.read_csv(run.folder / "tables/generation.csv", index_col=0)["samples"]
    assert spent["new completion tokens"] == samples["tokens"].sum()
    for name in ("aggregations", "sample_curve", "phrase_profile"):
        assert (run.folder / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (run.folder / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")


def test_the_experiments_with_a_cell_that_fails(tmp_path, grid_file, llama):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/config.json").write_text("{")
    also = [
        {"prompts": ["absent", "length"], "n": 1},
        {"search": "beam"},
        {"examples": 1},
        {"models": "broken"},
    ]
    tiny = {"name": str(llama), "label": "Tiny"}
    grid = grid_file(models=tiny, limit=2, n=2, max_tokens=24, subset=1, convention="mohan2025", also=also)
    (run,) = pipeline.plan("experiments", {"grid": grid, "out": tmp_path})
    with pytest.raises(ChildProcessError, match="1 of 6 cells failed"):
        pipeline.execute(run)

    tables = run.folder / "tables"
    outcomes = json.loads((run.folder / "cells.json").read_text())
    assert "failure" in outcomes["broken | sample | Baseline | seed 0"]
    for number in range(1, 11):
        assert "Tiny" in (tables / f"table{number}.tex").read_text(encoding="utf-8")
        assert len(pd.read_csv(tables / f"table{number}.csv")) >= 4
    assert "color:#0072B2" in (tables / "table9.html").read_text(encoding="utf-8")
    assert pd.read_csv(tables / "results.csv")["row"].nunique() == 3 * 5 + 2  # three cells merge; two do not
    claims = pd.read_csv(tables / "verdicts.csv")["claim"].str.partition(":")[0].unique()
    assert list(claims) == [f"A-{number} is undecided" for number in range(1, 8)]  # on two documents
    assert len(list((run.folder / "figures").glob("*.pdf"))) == 5

    (dry,) = pipeline.plan("experiments", {"grid": grid, "dry_run": "true", "out": tmp_path})
    pipeline.execute(dry)
    assert pd.read_csv(dry.folder / "tables/cost.csv")["requests"].tolist() == [0] * 5  # all is stored


def test_plain_papermill_refuses_a_misspelt_parameter(tmp_path):
    files = [paths.NOTEBOOKS / "generation/01-generation.ipynb", tmp_path / "executed.ipynb"]
    command = [
        sys.executable,
        "-m",
        "papermill",
        *files,
        "-p",
        "temprature",
        "1",
        "-p",
        "out",
        tmp_path / "runs",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0 and "Did you mean 'temperature'?" in done.stderr
    assert not (tmp_path / "runs").exists()
