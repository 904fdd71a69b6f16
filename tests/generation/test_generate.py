import inspect
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import kpgen
from kpgen.engine import local_model
from kpgen.generation import store
from kpgen.generation.generate import estimate

QUICK = {"n": 2, "max_tokens": 6}


def spent(samples):
    return samples.attrs["usage"]["completion_tokens"]


def test_the_table_has_n_samples_a_document_with_their_prefill(llama, docs):
    samples = kpgen.generate(docs, llama, **QUICK)
    assert list(samples)[:7] == ["id", "sample", "text", "logprob", "tokens", "finish", "phrases"]
    assert samples[["id", "sample"]].to_numpy().tolist() == [[id_, i] for id_ in "abcd" for i in (0, 1)]
    assert samples["text"].str.startswith("[").all()
    assert (samples["logprob"] < 0).all()
    assert spent(samples) == samples["tokens"].sum()


@pytest.mark.parametrize("mode", ["exact", "fast"])
def test_a_rerun_pays_only_for_what_is_new_and_loads_no_model(llama, docs, monkeypatch, mode):
    first = kpgen.generate(docs[:2], llama, mode=mode, **QUICK)
    assert estimate(docs, llama, n=3, max_tokens=6, mode=mode).completion_tokens == (2 * 1 + 2 * 3) * 6
    more = kpgen.generate(docs, llama, n=3, max_tokens=6, mode=mode)
    assert spent(more) == more["tokens"].sum() - first["tokens"].sum()
    monkeypatch.delattr(local_model, "load")
    pd.testing.assert_frame_equal(kpgen.generate(docs[:2], llama, mode=mode, **QUICK), first)


@pytest.mark.parametrize(
    "change",
    [
        {"prompt": "order"},
        {"temperature": 0.7},
        {"seed": 1},
        {"max_tokens": 5},
        {"stop_loops": False},
        {"prefill": "["},
        {"examples": 1},
        {"genre": "news"},
        {"dtype": "bfloat16"},
        {"search": "beam"},
        {"mode": "fast"},
    ],
    ids=str,
)
def test_a_changed_setting_never_returns_old_samples(llama, docs, change):
    kpgen.generate(docs, llama, **QUICK)
    changed = kpgen.generate(docs, llama, **{**QUICK, **change})
    assert spent(changed) == changed["tokens"].sum()


def test_a_changed_document_or_model_folder_is_drawn_again(tiny_model, docs):
    folder = tiny_model()
    first = kpgen.generate(docs, folder, **QUICK)
    edited = docs.assign(title=["Bumblebees", *docs["title"][1:]])
    assert kpgen.generate(edited, folder, **QUICK).attrs["usage"]["requests"] == 1
    tiny_model(seed=1, folder=folder)
    assert not kpgen.generate(docs, folder, **QUICK)["logprob"].isin(first["logprob"]).any()


def test_equal_documents_are_drawn_once_and_empty_ones_never(llama):
    docs = pd.DataFrame({"title": ["Bees", " ", "Bees"], "abstract": ["", None, ""]})
    samples = kpgen.generate(docs, llama, **QUICK)
    assert samples.attrs["usage"]["requests"] == 1
    assert samples["text"][:2].tolist() == samples["text"][4:].tolist()
    assert samples[["finish", "phrases"]][2:4].to_numpy().tolist() == [["empty", []]] * 2


def test_a_prompt_holds_the_cleaned_text(llama):
    samples = kpgen.generate(["Capturing CO<sub>2</sub>", "Capturing CO2"], llama, **QUICK)
    assert samples.attrs["usage"]["requests"] == 1


def test_a_long_document_is_shortened_and_reported_on_every_run(tiny_model, caplog):
    folder = tiny_model(max_position_embeddings=256)
    docs = pd.DataFrame({"id": ["long", "title", "short"], "title": ["", "x " * 900, "Bees"]})
    docs["abstract"] = ["word " * 100_000, "", ""]
    for _ in range(2):
        caplog.clear()
        assert kpgen.generate(docs, folder, n=1, max_tokens=6)["shortened"].tolist() == [True, True, False]
        assert "long, title" in caplog.text
    assert 230 < estimate(docs[:1], folder, max_tokens=7).prompt_tokens <= 256 - 7
    with pytest.raises(ValueError, match="Lower max_tokens"):
        kpgen.generate(docs, folder)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"n": 0}, "n=0"),
        ({"n": 10**9}, "1000"),
        ({"temperature": float("nan")}, "temperature=nan"),
        ({"backend": "vllm"}, "'local' or 'openai'"),
        ({"mode": "quick"}, "'exact' or 'fast'"),
        ({"mode": "fast", "backend": "openai"}, "server's to choose"),
        ({"prompt": "basline"}, "baseline"),
        ({"dtype": "int3"}, "bfloat16"),
        ({"device": "cuda:99"}, "cpu"),
        ({"genre": "poem"}, "news"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(llama, docs, setting, message):
    with pytest.raises(ValueError, match=message):
        kpgen.generate(docs, llama, **setting)


def test_a_missing_model_is_named(docs, tmp_path):
    with pytest.raises(OSError, match="no folder is called"):
        kpgen.generate(docs, tmp_path / "missing")
    with pytest.raises(OSError, match="not a model's folder"):
        kpgen.generate(docs, tmp_path)


def test_a_killed_run_keeps_every_sample_that_had_ended(llama, docs, tmp_path, monkeypatch):
    docs.to_json(tmp_path / "docs.jsonl", orient="records", lines=True)
    script = f"""
import os, tqdm, kpgen
def die_at_the_third(bar, calls=[]):
    calls.append(1)
    if len(calls) == 3:
        os._exit(9)
tqdm.tqdm.update = die_at_the_third
kpgen.generate(kpgen.load({json.dumps(str(tmp_path / "docs.jsonl"))}), {json.dumps(str(llama))}, **{QUICK})
"""
    assert subprocess.run([sys.executable, "-c", script], env=os.environ).returncode == 9
    [file] = (tmp_path / "cache" / "samples" / f"v{store.VERSION}").glob("*/*.jsonl")
    file.write_text(file.read_text() + file.read_text().splitlines()[-1][:70])
    assert estimate(docs, llama, **QUICK).completion_tokens == (8 - 3) * 6
    resumed = kpgen.generate(docs, llama, **QUICK)
    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
    assert resumed["text"].tolist() == kpgen.generate(docs, llama, **QUICK)["text"].tolist()


def test_the_store_is_an_argument(llama, docs, tmp_path):
    samples = kpgen.generate(docs, llama, store=tmp_path / "mine", **QUICK)
    assert set(samples["temperature"]) == {0.8}
    assert not (tmp_path / "cache" / "samples").exists()
    assert estimate(docs, llama, store=str(tmp_path / "mine"), **QUICK).requests == 0
    assert estimate(docs, llama, **QUICK).requests == 4


@pytest.mark.parametrize("function", [kpgen.generate, estimate])
def test_the_keywords_are_named_and_a_misspelt_one_is_refused(function, docs):
    parameters = inspect.signature(function).parameters
    assert list(parameters)[:6] == ["docs", "model", "prompt", "n", "temperature", "seed"]
    assert (parameters["n"].default, parameters["store"].kind) == (10, inspect.Parameter.KEYWORD_ONLY)
    with pytest.raises(TypeError, match="temprature"):
        function(docs, temprature=1)
    with pytest.raises(ValueError, match="n=0"):
        function(docs, "a model", "baseline", 0)
