import json
import subprocess
import sys

import pytest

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


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("score other.jsonl --data gold.csv", "d2"),
        ("score absent.jsonl --data gold.csv", "absent.jsonl"),
        ("score mine.jsonl --data gold.csv --convention chan", "chan2019"),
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
        ("score mine.jsonl --data gold.csv", {"torch", "spacy", "papermill"}),
    ],
)
def test_a_command_imports_only_what_it_needs(files, command, unwanted):
    arguments = [sys.executable, "-X", "importtime", "-m", "kpgen", *command.split()]
    trace = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in trace.splitlines()}
    assert "kpgen.cli" in imported
    assert not imported & unwanted
