import pandas as pd
import pytest

import kpgen
from kpgen.corpus.documents import as_documents
from kpgen.studies import systems
from kpgen.studies.documents import rows_for
from kpgen.studies.parameters import StudyParameters


class Toy(StudyParameters):
    study = "toy"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("LAST = -1\ndef last(samples):\n    return samples[LAST]\n")
    (tmp_path / "broken.py").write_text("1 / 0")
    (tmp_path / "theirs.jsonl").write_text('{"id": "1", "keyphrases": ["bees"]}')


def test_functions_and_predictions_keep_their_order_and_labels():
    run = Toy.check({"systems": "My last = mine.py:last, theirs.jsonl,mine.py:last"})
    functions, stored = systems.load(run.systems)
    assert list(run.systems) == ["My last", "theirs", "last"]
    assert functions["My last"]([["a"], ["b"]]) == ["b"]
    assert stored["theirs"]["keyphrases"][0] == ["bees"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("A=mine.py:lats", "Did you mean 'last'"),
        ("A=mine.py", "name the function"),
        ("A=broken.py:f", "ZeroDivisionError"),
        ("A=gone.jsonl", "there is no file"),
        ("A=theirs.jsonl,A=mine.py:last", "two systems are called 'A'"),
        ("union=theirs.jsonl", "a label of its own"),
    ],
)
def test_a_bad_system_fails_before_any_work(given, message):
    with pytest.raises(ValueError, match=message):
        Toy.check({"systems": given})


@pytest.mark.parametrize("lines", ["bees\ncats", "ants\nbees\ncats", "ants\n\nbees\ncats"])
def test_a_file_without_ids_may_cover_the_run_the_labelled_records_or_all(write, lines):
    gold = [["ants"], [], ["bees"], ["cats"]]
    records = as_documents(pd.DataFrame({"title": ["Ants", "Air", "Bees", "Cats"], "keyphrases": gold}))
    table = kpgen.load_predictions(write("outputs.txt", lines))
    docs = records[2:]
    assert kpgen.evaluate(rows_for(docs, table, records, "predictions"), docs)["all/f1@m"] == 100
    with pytest.raises(ValueError, match="for 2 or 4 or 3 documents"):
        rows_for(docs, table[:1], records, "predictions")


def test_an_edited_function_is_another_run(tmp_path):
    before = Toy.check({"systems": "mine.py:last"}).folder
    (tmp_path / "mine.py").write_text("def last(samples):\n    return []\n")
    assert Toy.check({"systems": "mine.py:last"}).folder != before
