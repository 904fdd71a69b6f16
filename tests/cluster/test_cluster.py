import os
import pickle
import signal
from dataclasses import replace
from functools import partial
from inspect import signature

import pandas as pd
import pytest

import kpgen
from kpgen import paths
from kpgen.cluster.cluster import Share, share_out
from kpgen.generation.generate import estimate
from kpgen.styles.style import load_style
from kpgen.tagging.tag import Tagger


@pytest.fixture
def cluster(local_ray):
    return kpgen.Cluster(workers=2, batch=2)


@pytest.fixture
def docs():
    """Nine records. The first and the last share an id, one is empty, and one is in Welsh."""
    docs = kpgen.load("sample").head(9)[["id", "title", "abstract"]]
    docs.loc[8, "id"] = docs["id"][0]
    docs.loc[2, ["title", "abstract"]] = ""
    docs.loc[5, ["title", "abstract"]] = (
        "Ynni'r llanw",
        "Mae'r papur hwn yn astudio effaith codiad lefel y môr ar ynni'r llanw ar hyd arfordir Cymru.",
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
    half = partial(kpgen.generate, model=llama, n=2, store=paths.cache() / "samples", **settings)
    note = dying(tmp_path / "log", docs["id"][4], half)

    def generate(part, model, **settings):
        note(part)
        return kpgen.generate(part, model, **settings)

    monkeypatch.setattr("kpgen.cluster.cluster.generate", generate)
    spread = cluster.generate(docs, llama, n=4, **settings)
    assert len((tmp_path / "log").read_text().split()) == 5 + 1  # batches, and the dead worker's again
    stored = "".join(path.read_text() for path in paths.cache().glob("samples/*/*/*.jsonl"))
    assert stored.count('"logprob"') == 8 * 4  # nothing was drawn twice

    alone = kpgen.generate(docs, llama, n=4, store=tmp_path / "another", **settings)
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
    with pytest.warns(UserWarning, match="cannot read 1 document"):
        spread = cluster.tag(docs, style, progress=False)
    assert len((tmp_path / "log").read_text().split()) == 5 + 1

    with pytest.warns(UserWarning, match="cannot read 1 document"):
        alone = kpgen.tag(docs, style)
    assert alone["id"].nunique() == 9
    pd.testing.assert_frame_equal(spread, alone, atol=1e-4)
    assert spread.attrs == alone.attrs


def test_tagging_with_a_model_uses_the_callers_store(local_ray, docs, llama):
    options = {"model": llama, "method": "union", "generation": {"n": 1, "max_tokens": 4}}
    kpgen.Cluster(workers=1).tag(docs[:1], progress=False, **options)
    assert estimate(docs[:1], llama, **options["generation"]).requests == 0


def test_a_batch_that_kills_every_worker_ends_the_run_with_a_plain_error(local_ray, monkeypatch):
    from kpgen.cluster import workers

    monkeypatch.setattr(workers, "MOST_DEATHS", 1)
    with pytest.raises(ChildProcessError, match="keep dying"):
        list(workers.spread(Share(workers=1, gpus=0, cpus=2), os._exit, [1]))


@pytest.mark.parametrize(("gpus", "limits"), [(0, []), (0.25, [0.25]), (1, [])])
def test_a_worker_keeps_to_its_share_of_a_gpu(local_ray, monkeypatch, gpus, limits):
    from kpgen.cluster import workers

    asked = []
    monkeypatch.setattr("kpgen.engine.devices.limit_gpu", asked.append)
    monkeypatch.setattr("kpgen.engine.cpu.tune_malloc", lambda: None)
    assert workers._prepared(pickle.dumps(len), gpus) is len and asked == limits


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


@pytest.fixture
def in_process():
    """A cluster whose one-document batches run here, last first."""
    cluster = object.__new__(kpgen.Cluster)
    cluster.share, cluster.batch = Share(2, 0, 1), 1
    cluster._spread = lambda function, items: map(function, reversed(list(items)))
    return cluster


@pytest.mark.parametrize("answered", [[], [0], [1]])
def test_the_method_is_named_for_all_batches_together(in_process, docs, answered):
    lists = [["tides"] * (row in answered) for row in range(2)]
    samples = pd.DataFrame({"id": docs["id"][:2], "phrases": lists})
    with pytest.warns(UserWarning, match=f"no phrase for {2 - len(answered)} of 2"):
        table = in_process.tag(docs[:2], "author", samples, progress=False)
    assert table.attrs["method"] == "the author style" + " on stored samples" * len(answered)


def test_keywords_are_learned_from_all_batches(local_ray):
    docs = kpgen.load("sample", limit=3)
    table = kpgen.Cluster(workers=1, batch=1).tag(docs, learn=True, progress=False)
    pd.testing.assert_frame_equal(table, kpgen.tag(docs, learn=True), atol=1e-4)


def test_one_text_gives_its_keyphrases_alone(in_process, docs):
    text = docs["abstract"][0]
    pd.testing.assert_frame_equal(in_process.tag(text, progress=False), kpgen.tag(text))


@pytest.mark.parametrize(("name", "odd"), [("generate", ""), ("tag", "progress"), ("tag_files", "spread")])
def test_methods_have_the_parameters_of_their_functions(in_process, name, odd):
    ours, theirs = (signature(getattr(owner, name)).parameters for owner in (in_process, kpgen))
    assert [p for p in ours.values() if p.name != odd] == [p for p in theirs.values() if p.name != odd]
    with pytest.raises(TypeError, match="modle"):
        getattr(in_process, name)("tides", modle="mine")


HEAD, SMALL, LARGE = {"memory": 1e9}, {"CPU": 8}, {"CPU": 32, "GPU": 4}


@pytest.mark.parametrize(
    ("nodes", "asked", "share"),
    [
        ([HEAD, SMALL, SMALL], (None, None, None), (2, 0, 8)),
        ([SMALL, SMALL], (5, None, None), (5, 0, 2)),  # with 3 cores each, only 2 + 2 would fit
        ([SMALL, SMALL], (None, None, 2), (8, 0, 2)),
        ([SMALL, LARGE], (None, None, None), (4, 1, 32 / 4)),
        ([SMALL, LARGE], (None, 0.5, None), (8, 0.5, 32 / 8)),
        ([SMALL, LARGE], (5, 0, None), (5, 0, (8 + 32) / 5)),
    ],
)
def test_workers_gpus_and_cores(nodes, asked, share):
    assert share_out(nodes, *asked) == share


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ((9, None, None), "room for 8 worker"),
        ((None, 1, None), "room for 0 worker"),
        ((None, 2, None), "share of one GPU"),
        ((0, None, None), "workers must be"),
    ],
)
def test_what_cannot_start_is_refused(asked, message):
    with pytest.raises(ValueError, match=message):
        share_out([SMALL], *asked)
