import os
import signal

import pandas as pd
import pytest

import kpgen
from kpgen import paths
from kpgen.cluster.resources import Share


@pytest.fixture
def cluster(local_ray):
    return kpgen.Cluster(workers=2, batch=2)


@pytest.fixture
def docs():
    """Nine records. The first and the last share an id, one is empty, and one is not in English."""
    docs = kpgen.load("sample").head(9)[["id", "title", "abstract"]]
    docs.loc[8, "id"] = docs["id"][0]
    docs.loc[2, ["title", "abstract"]] = ""
    docs.loc[5, ["title", "abstract"]] = (
        "潮汐发电",
        "本文研究海平面上升对沿海地区潮汐发电的影响，并提出一种新的预测方法。",
    )
    return docs


def test_a_killed_worker_loses_no_document_and_doubles_none(cluster, docs, llama, tmp_path, monkeypatch):
    from kpgen.cluster import cluster as module

    log, victim = tmp_path / "calls", docs["id"][4]

    def generate(part, model, **settings):
        """The real function, but the first worker to meet the victim dies with half its samples stored."""
        with log.open("a") as file:
            print(os.getpid(), part["id"].iloc[0], file=file)
        if part["id"].iloc[0] == victim and log.read_text().split().count(victim) == 1:
            kpgen.generate(part, model, **{**settings, "n": 2})
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return kpgen.generate(part, model, **settings)

    monkeypatch.setattr(module, "generate", generate)
    settings = {"n": 4, "max_tokens": 12, "dtype": "float32", "progress": False}
    spread = cluster.generate(docs, llama, **settings)

    processes, firsts = zip(*map(str.split, log.read_text().splitlines()), strict=True)
    assert (len(firsts), firsts.count(victim)) == (5 + 1, 2) and len(set(processes)) >= 2
    stored = "".join(path.read_text() for path in paths.cache().glob("samples/*/*/*.jsonl"))
    assert stored.count('"logprob"') == 8 * 4  # nothing was drawn twice

    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
    alone = kpgen.generate(docs, llama, **settings)
    assert len(alone) == 9 * 4
    pd.testing.assert_frame_equal(spread, alone, atol=1e-4)
    paid_by_the_dead = alone["tokens"][alone["id"].isin(docs["id"][4:6]) & (alone["sample"] < 2)].sum()
    assert spread.attrs["usage"]["completion_tokens"] == alone["tokens"].sum() - paid_by_the_dead
    assert spread.attrs["model"] == alone.attrs["model"]


def test_files_are_tagged_as_on_one_machine_with_one_spelling(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("kpgen.job.tag_files.CHUNK", 1)
    spellings = ["Tidal-Power", "tidal power", "tidal power"]
    records = pd.DataFrame({"id": list("abc"), "abstract": [f"On {phrase}." for phrase in spellings]})
    records.to_csv(tmp_path / "export.csv", index=False)
    samples = pd.DataFrame({"id": records["id"], "phrases": [[phrase] for phrase in spellings]})
    for name, runner in {"spread": cluster, "alone": kpgen}.items():
        runner.tag_files(tmp_path / "export.csv", tmp_path / f"{name}.csv", method="union", samples=samples)
    assert (tmp_path / "spread.csv").read_bytes() == (tmp_path / "alone.csv").read_bytes()
    assert pd.read_csv(tmp_path / "spread.csv")["keyphrases"].tolist() == ["tidal power"] * 3


def test_a_batch_that_kills_every_worker_ends_the_run_with_a_plain_error(local_ray, monkeypatch):
    from kpgen.cluster import workers

    monkeypatch.setattr(workers, "MOST_DEATHS", 1)
    with pytest.raises(ChildProcessError, match="keep dying"):
        list(workers.spread(Share(workers=1, gpus=0, cpus=2), os._exit, [1]))
    # Its cores are free again.
    assert list(workers.spread(Share(workers=1, gpus=0, cpus=2), abs, [-1, -1])) == [1, 1]
