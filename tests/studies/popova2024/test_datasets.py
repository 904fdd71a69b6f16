import pandas as pd
import pytest

from kpgen.studies.extraction import Parameters
from kpgen.studies.popova2024.datasets import annotators_of, load_sets, model_subsets


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("KPGEN_DATA", str(tmp_path))

    def write_set(name, count, **columns):
        table = pd.DataFrame({"abstract": ["x" * 1500] * count, "keyphrases": "a; b"} | columns)
        table.to_json(tmp_path / f"{name}.test.jsonl.gz", orient="records", lines=True)
        return tmp_path / f"{name}.test.jsonl.gz"

    return write_set


def test_the_papers_subsets_and_what_differs_from_them(write):
    sizes = {
        "inspec": 500,
        "semeval2017": 201,
        "pubmed": 501,
        "pubmed-approx": 9,
        "kpbiomed-approx": 7,
        "kp20k": 30,
    }
    for name, count in sizes.items():
        write(name, count)
    write("semeval2010", 100, reader_keyphrases=[["b"]] * 100)
    found = load_sets("all")
    assert [(one.label, annotators_of(one.paper_set), len(one.docs)) for one in found] == [
        ("Inspec", "reader", 500),
        ("SemEval-2010", "reader", 100),
        ("SemEval-2017 (stand-in)", "reader", 200),
        ("PubMed", "author", 500),
        ("KPBiomed (stand-in)", "author", 7),
        ("KP20k (30 of 2,000)", "author", 30),
    ]
    assert found[1].docs["keyphrases"][0] == ["b"]
    assert found[3].docs["id"].tolist() == [str(number) for number in range(500)]
    assert [len(one.docs["abstract"][0]) for one in found[3:5]] == [1200, 1500]
    assert [one.label for one in model_subsets(found, Parameters(), 2)] == [
        "Inspec (reader set, 2 documents)",
        "SemEval-2010 (reader set, 2 documents)",
        "KP20k (author set, 2 documents)",
    ]


def test_a_users_documents_without_gold_are_left_out(write):
    with pytest.warns(UserWarning, match="Left out 1 of 3"):
        (mine,) = load_sets(str(write("mine", 3, subjects=["a", "", "b"])), gold="subjects")
    assert (mine.paper_set, mine.docs["id"].tolist()) == (None, ["0", "2"])
    with pytest.raises(ValueError, match="has gold"):
        load_sets(str(write("bare", 3, keyphrases="")))
