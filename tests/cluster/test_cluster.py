import os
import signal
from dataclasses import replace

import pandas as pd
import pytest

import kpgen
from kpgen import paths
from kpgen.cluster.resources import Share
from kpgen.styles.style import load_style
from kpgen.tagging.tag import Tagger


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


def dying(log, victim, last_act=lambda part: None):
    """A function that notes each batch, and kills the first worker whose batch opens with `victim`."""

    def note(part):
        with log.open("a") as file:
            print(part["id"].iloc[0], file=file)
        if part["id"].iloc[0] == victim and log.read_text().split().count(victim) == 1:
            last_act(part)
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    return note


def test_generation_survives_a_killed_worker(cluster, docs, llama, tmp_path, monkeypatch):
    settings = {"max_tokens": 12, "dtype": "float32", "progress": False}
    note = dying(tmp_path / "log", docs["id"][4], lambda part: kpgen.generate(part, llama, n=2, **settings))

    def generate(part, model, **settings):
        note(part)
        return kpgen.generate(part, model, **settings)

    monkeypatch.setattr("kpgen.cluster.cluster.generate", generate)
    spread = cluster.generate(docs, llama, n=4, **settings)
    assert len((tmp_path / "log").read_text().split()) == 5 + 1  # batches, and the dead worker's again
    stored = "".join(path.read_text() for path in paths.cache().glob("samples/*/*/*.jsonl"))
    assert stored.count('"logprob"') == 8 * 4  # nothing was drawn twice

    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
    alone = kpgen.generate(docs, llama, n=4, **settings)
    assert len(alone) == 9 * 4
    pd.testing.assert_frame_equal(spread, alone, atol=1e-4)
    paid_by_the_dead = alone["tokens"][alone["id"].isin(docs["id"][4:6]) & (alone["sample"] < 2)].sum()
    assert spread.attrs["usage"]["completion_tokens"] == alone["tokens"].sum() - paid_by_the_dead
    assert spread.attrs["model"] == alone.attrs["model"]


def test_tagging_with_ones_own_style_survives_a_killed_worker(cluster, docs, tmp_path, monkeypatch):
    shipped, note = load_style("reader"), dying(tmp_path / "log", docs["id"][4])
    description = shipped.description.model_copy(update={"calibration": (0.7, 0.3)})
    style = replace(shipped, name="mine", description=description)  # in no file that a worker could read

    class Noting(Tagger):
        def each(self, part):
            note(part)
            return super().each(part)

    monkeypatch.setattr("kpgen.cluster.cluster.Tagger", Noting)
    spread = cluster.tag(docs, style, progress=False)
    assert len((tmp_path / "log").read_text().split()) == 5 + 1

    with pytest.warns(UserWarning, match="cannot read 1 document"):
        alone = kpgen.tag(docs, style)
    assert alone["id"].nunique() == 9
    pd.testing.assert_frame_equal(spread, alone, atol=1e-4)
    assert spread.attrs == alone.attrs


def test_a_batch_that_kills_every_worker_ends_the_run_with_a_plain_error(local_ray, monkeypatch):
    from kpgen.cluster import workers

    monkeypatch.setattr(workers, "MOST_DEATHS", 1)
    with pytest.raises(ChildProcessError, match="keep dying"):
        list(workers.spread(Share(workers=1, gpus=0, cpus=2), os._exit, [1]))


def test_files_are_tagged_as_on_one_machine_with_one_spelling(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("kpgen.tagging.tag_files.CHUNK", 1)
    spellings = ["Tidal-Power", "tidal power", "tidal power"]
    records = pd.DataFrame({"id": list("abc"), "abstract": [f"On {phrase}." for phrase in spellings]})
    records.to_csv(tmp_path / "export.csv", index=False)
    samples = pd.DataFrame({"id": records["id"], "phrases": [[phrase] for phrase in spellings]})
    for name, runner in {"spread": cluster, "alone": kpgen}.items():
        runner.tag_files(tmp_path / "export.csv", tmp_path / f"{name}.csv", method="union", samples=samples)
    assert (tmp_path / "spread.csv").read_bytes() == (tmp_path / "alone.csv").read_bytes()
    assert pd.read_csv(tmp_path / "spread.csv")["keyphrases"].tolist() == ["tidal power"] * 3
