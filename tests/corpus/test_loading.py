import gzip
import json

import pytest

import kpgen
from kpgen.corpus.loading import check_source, splits


@pytest.fixture
def own_data(tmp_path, monkeypatch):
    for stem in ("mine.v2.test", "mine.v2.train", "kptimes.test"):
        record = {"id": stem, "title": "T", "abstract": "A", "keyphrases": ["k"]}
        (tmp_path / f"{stem}.jsonl.gz").write_bytes(gzip.compress(json.dumps(record).encode()))
    monkeypatch.setenv("KPGEN_DATA", str(tmp_path))


def test_the_sample_is_varied():
    docs = kpgen.load("sample")
    assert docs.attrs["name"] == "sample"
    assert docs["genre"].value_counts().to_dict() == {"science": 18, "news": 6}
    assert {len(phrase.split()) for gold in docs["keyphrases"] for phrase in gold} == {1, 2, 3}
    for doc in docs.itertuples():
        assert {kpgen.is_present(phrase, doc.title, doc.abstract) for phrase in doc.keyphrases} == {
            True,
            False,
        }


def test_every_set_in_kpgen_data_is_a_name(own_data):
    docs = kpgen.load("mine.v2", split="train", limit=5)
    assert (docs["id"].tolist(), docs.attrs["name"]) == (["mine.v2.train"], "mine.v2.train")
    assert splits("mine.v2") == ["test", "train"]


def test_kpgen_data_comes_before_a_download_and_kptimes_is_news(own_data):
    assert kpgen.load("kptimes")[["id", "genre"]].values.tolist() == [["kptimes.test", "news"]]
    assert splits("kptimes") == ["test"]
    assert check_source("kptimes", "train") == "kptimes"


def test_mistakes_name_the_way_out(own_data, monkeypatch):
    with pytest.raises(ValueError, match=r"mine\.v2.*Did you mean 'inspec'"):
        kpgen.load("Inspek")
    with pytest.raises(ValueError, match=r"no split of mine\.v2 called 'dev'\. Choose from: test, train"):
        kpgen.load("mine.v2", split="dev")
    with pytest.raises(FileNotFoundError, match=r"papers\.csv"):
        kpgen.load("papers.csv")
    monkeypatch.setenv("KPGEN_DATA", "nowhere")
    with pytest.raises(FileNotFoundError, match="KPGEN_DATA names nowhere"):
        check_source("inspec")


def test_benchmarks_load_unchanged_and_in_file_order(shared):
    for path in (shared / "data").glob("*.jsonl.gz"):
        name, split = path.name.split(".")[:2]
        records = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
        assert kpgen.load(name, split).drop(columns=["source_id", "as_is"]).to_dict("records") == records


def test_a_benchmark_is_one_by_its_path_too(own_data, tmp_path, write):
    record = '{"abstract": "A"}'
    for source in ("mine.v2", tmp_path / "mine.v2.test.jsonl.gz", write("x/inspec.train.jsonl", record)):
        assert kpgen.load(source)["as_is"].all()
    assert "as_is" not in kpgen.load(write("x/ours.train.jsonl", record))


def test_a_folder_is_a_dataset(write, tmp_path):
    write("reports/a.txt", "Text")
    assert kpgen.load(check_source(tmp_path / "reports")).attrs["name"] == "reports"
