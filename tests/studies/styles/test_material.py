import pandas as pd
import pytest

import kpgen
from kpgen.studies.selection import Parameters
from kpgen.studies.styles.material import material


@pytest.fixture(scope="module")
def docs():
    return kpgen.load("sample")[["id", "title", "abstract", "keyphrases"]]


def saved(docs, path):
    docs.to_json(path, orient="records", lines=True)
    return str(path)


def shouted(docs):
    return docs.assign(id="again " + docs["id"], title=docs["title"].str.upper() + ".")


def test_a_file_is_halved_and_a_repeated_record_cannot_test_itself(docs, tmp_path):
    dataset = saved(pd.concat([docs, shouted(docs)]), tmp_path / "twice.jsonl")
    train, test, samples = material(Parameters(dataset=dataset, model=None))
    assert (len(train), len(test), samples) == (12, 12, None)
    assert {*train["abstract"], *test["abstract"]} == set(docs["abstract"])


def test_what_is_not_needed_for_fitting_is_scored():
    train, test, _ = material(Parameters(train_limit=7, model=None))
    assert (len(train), len(test)) == (7, 24 - 7)
    assert len(material(Parameters(limit=3, model=None)).test) == 3


def test_a_benchmark_is_fitted_on_its_training_split(docs, tmp_path, monkeypatch):
    for split, part in {"train": docs[:8], "validation": docs[8:15], "test": docs[15:]}.items():
        saved(part, tmp_path / f"mine.{split}.jsonl.gz")
    monkeypatch.setenv("KPGEN_DATA", str(tmp_path))
    train, test, _ = material(Parameters(dataset="mine", model=None))
    assert (train["id"].tolist(), len(test)) == (docs["id"][:8].tolist(), 9)


def test_training_records_that_are_test_documents_are_left_out(docs, tmp_path):
    files = {"dataset": saved(docs[:10], tmp_path / "a.jsonl"), "model": None}
    with pytest.warns(UserWarning, match="Left out 2 training"):
        train, _, _ = material(Parameters(train=saved(shouted(docs[8:]), tmp_path / "b.jsonl"), **files))
    assert len(train) == 14
    with pytest.warns(UserWarning), pytest.raises(ValueError, match=r"needs 6 .* there are 0"):
        material(Parameters(train=files["dataset"], **files))


def test_a_file_of_samples_decides_the_test_documents(docs, tmp_path):
    test = material(Parameters(model=None)).test
    some = saved(test[["id", "keyphrases"]].head(2), tmp_path / "some.jsonl")
    assert material(Parameters(samples=some)).test["id"].tolist() == test["id"].head(2).tolist()
    with pytest.raises(ValueError, match="no id in"):
        material(Parameters(samples=saved(shouted(docs), tmp_path / "others.jsonl")))
