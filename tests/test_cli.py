import json
import subprocess
import sys
from pathlib import Path

import pytest

import kpgen
from kpgen.cli import main


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.csv").write_text(
        "id,abstract,keyphrases\nd1,Pruning neural nets,neural nets; pruning; speed\n"
    )
    (tmp_path / "mine.jsonl").write_text('{"id": "d1", "keyphrases": ["neural net", "size"]}\n')
    (tmp_path / "other.jsonl").write_text('{"id": "d2", "keyphrases": []}\n')


def test_score_as_json(files, capsys):
    assert main(["score", "mine.jsonl", "--data", "gold.csv", "--json"]) == 0
    out, err = capsys.readouterr()
    scores = json.loads(out)
    assert len(scores) == 3 * 3 * 3
    # Present: 1 hit in 1 prediction and 2 gold phrases. All: 1 hit in 2 predictions and 3 gold phrases.
    assert scores["present/f1@m"] == pytest.approx(100 * 2 / 3)
    assert scores["present/p@5"] == pytest.approx(100 / 5)
    assert scores["all/f1@m"] == pytest.approx(100 * 2 / 5)
    assert scores["absent/r@10"] == 0
    assert "data:gold" in err


def test_score_as_a_table_with_its_signature(files, capsys):
    assert main(["score", "mine.jsonl", "--data", "gold.csv"]) == 0
    *table, signature = capsys.readouterr().out.splitlines()
    assert "66.7" in "".join(table)
    assert "data:gold" in signature


def test_what_tag_writes_is_scored_without_the_records_that_lack_gold(files, capsys):
    Path("export.csv").write_text(
        "Name,Summary,Topics\nBarley,Barley grows.,barley; soil\nWheat,Wheat grows.,\n"
    )
    Path("samples.jsonl").write_text('{"id": 0, "phrases": ["barley"]}\n{"id": 1, "phrases": ["wheat"]}\n')
    columns = "--title name --abstract summary"
    assert main(f"tag export.csv -o out.jsonl --samples samples.jsonl --method union {columns}".split()) == 0
    assert main(f"score out.jsonl --data export.csv --gold topics --json {columns}".split()) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["all/p@m"], json.loads(out)["all/r@m"]) == (100, 50)
    assert "Tagged 2 records" in err
    assert "1 of 2" in err


def test_a_fitted_style_is_saved_for_tag(files, capsys):
    docs = kpgen.load("sample", limit=7)[["title", "abstract", "keyphrases"]]
    docs.assign(keyphrases=["", *docs["keyphrases"][1:].map("; ".join)]).to_csv("export.csv", index=False)
    assert main(["fit", "export.csv", "-o", "ours.style", "--style", "author"]) == 0
    assert main(["tag", "export.csv", "-o", "out.csv", "--style", "ours.style"]) == 0
    out, err = capsys.readouterr()
    assert "on 6 records" in out
    assert "1 of 7" in err
    assert "Tagged 7 records with the ours style" in err


def test_without_an_output_the_records_are_printed(files, capsys, monkeypatch):
    command = ["tag", "gold.csv", "--samples", "mine.jsonl", "--method", "concat", "--exclude", "size; speed"]
    assert main(command) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["keyphrases"], record["input_keyphrases"]) == (
        ["neural net"],
        "neural nets; pruning; speed",
    )
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(command) == 0
    assert capsys.readouterr().out == "d1: neural net\n"


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("score other.jsonl --data gold.csv", "d2"),
        ("score absent.jsonl --data gold.csv", "absent.jsonl"),
        ("score mine.jsonl --data gold.csv --convention chan", "chan2019"),
        ("score mine.jsonl --data gold.csv --gold topics", "no column 'topics'"),
        ("tag absent.csv", "absent.csv"),
        ("tag gold.csv -o gold.csv", "is an input"),
        ("tag gold.csv -o mine.jsonl --samples mine.jsonl", "is an input"),
        ("tag gold.csv -o a.csv --long a.csv", "same path"),
        ("tag gold.csv -o out.pdf", ".xlsx"),
        ("tag gold.csv -o new/out.csv", "no folder"),
        ("tag gold.csv --report out.csv", ".html"),
        ("tag gold.csv --abstract summary", "Columns found: 'id', 'abstract', 'keyphrases'"),
        ("tag gold.csv --style raeder", "reader"),
        ("tag gold.csv --method yaek", "Did you mean 'yake'"),
        ("tag gold.csv --exclude absent.txt", "absent.txt"),
        ("tag gold.csv --samples other.jsonl", "'d1'"),
        ("tag gold.csv --top 0", "top"),
        ("fit gold.csv -o gold.csv", "is an input"),
        ("fit gold.csv -o ours.style --gold topics", "no column 'topics'"),
        ("run generate", "Did you mean 'generation'"),
        ("run -p limt 3", "Did you mean 'limit'"),
        ("run -p limit many", "'many'"),
        ("run -p dataset absent.csv", "absent.csv"),
        ("run --out gold.csv", "gold.csv"),
    ],
)
def test_a_mistake_is_one_line(files, capsys, command, named):
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line


def test_wrong_usage_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["score", "mine.jsonl"])
    (line,) = capsys.readouterr().err.splitlines()
    assert "--data" in line


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"pandas", "pydantic"}),
        ("tag --help", {"pandas", "pydantic"}),
        ("score mine.jsonl --data gold.csv", {"torch", "spacy", "papermill"}),
    ],
)
def test_a_command_imports_only_what_it_needs(files, command, unwanted):
    arguments = [sys.executable, "-X", "importtime", "-m", "kpgen", *command.split()]
    trace = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in trace.splitlines()}
    assert "kpgen.cli" in imported
    assert not imported & unwanted
