"""The sampler against plain transformers, in float32."""

import ctypes
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import kpgen
from kpgen.engine import attention, checkpoint, fallback, kv_cache, local_model, sampler, search, template
from kpgen.engine.cpu import lanes
from kpgen.engine.search import Sampling
from kpgen.generation.prompts import DEFAULT_PROMPT, opening

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 5e5,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
LONGROPE = {"rope_type": "longrope", "rope_theta": 1e4, "short_factor": [1.1] * 4, "long_factor": [4.0] * 4}
# Only the longest document passes 300 tokens, so the last three send some or all documents to the fallback.
MODELS = {
    **{name: (name, {}) for name in sorted(checkpoint.SERVED)},
    "llama-3": ("llama", {"rope_parameters": LLAMA3_ROPE}),
    "phi-3-128k": ("phi3", {"rope_parameters": LONGROPE, "original_max_position_embeddings": 300}),
    "sliding window": ("mistral", {"sliding_window": 300}),
    "not served": ("gpt_neox", {}),
}


@pytest.fixture
def spelt_as_ids(monkeypatch):
    """Replies list their token ids, and only an end token or the limit ends them."""
    monkeypatch.setattr(template.Replies, "_text", lambda _, tokens: " ".join(map(str, tokens)))


def plain(folder, docs):
    """Plain transformers: the model, its end tokens, and each document's prompt."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    prompts = {}
    for doc in docs.itertuples():
        chat = replace(opening(DEFAULT_PROMPT, prefill=""), title=doc.title, abstract=doc.abstract)
        text = tokenizer.apply_chat_template(chat.messages(), tokenize=False, add_generation_prompt=True)
        prompts[doc.id] = tokenizer.encode(text + '["', add_special_tokens=False)
    ends = tokenizer.convert_tokens_to_ids(["<|endoftext|>", "<|im_end|>"])
    return AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False), ends, prompts


def ids(sample):
    return [int(token) for token in sample.text.split()]


def rescored(model, prompt, tokens):
    logprobs = model(torch.tensor([prompt + tokens[:-1]])).logits[0, len(prompt) - 1 :].log_softmax(-1)
    return logprobs[range(len(tokens)), tokens].sum().item()


@pytest.mark.usefixtures("spelt_as_ids")
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", MODELS)
def test_matches_plain_transformers(tiny_model, docs, name, device, caplog):
    folder = tiny_model(MODELS[name][0], **MODELS[name][1])
    model, ends, prompts = plain(folder, docs)
    settings = {"max_tokens": 24, "stop_loops": False, "device": device}

    def reference(id_, **options):
        prompt = torch.tensor([prompts[id_]])
        output = model.generate(prompt, max_new_tokens=24, eos_token_id=ends, pad_token_id=0, **options)
        rows = output[:, prompt.shape[1] :].tolist()
        return [row[: next((i + 1 for i, token in enumerate(row) if token in ends), None)] for row in rows]

    for greedy in kpgen.generate(docs, folder, temperature=0, **settings).itertuples():
        assert [ids(greedy)] == reference(greedy.id)
    beams = kpgen.generate(docs, folder, n=3, search="beam", **settings)
    for id_, own in beams.groupby("id"):
        assert [ids(beam) for beam in own.itertuples()] == reference(id_, num_beams=3, num_return_sequences=3)
    for sample in pd.concat([beams, kpgen.generate(docs, folder, n=4, **settings)]).itertuples():
        assert sample.tokens == len(ids(sample))
        assert sample.logprob == pytest.approx(rescored(model, prompts[sample.id], ids(sample)), abs=1e-3)
    slow = {"phi-3-128k": "1 of 4", "sliding window": "1 of 4", "not served": "4 of 4"}.get(name)
    assert (f"cannot serve {slow}" in caplog.text) if slow else ("cannot serve" not in caplog.text)


@pytest.mark.usefixtures("spelt_as_ids")
@pytest.mark.parametrize("device", DEVICES)
def test_long_samples_stay_exact_while_their_slots_are_reused(llama, docs, device):
    model, _, prompts = plain(llama, docs)
    samples = kpgen.generate(docs, llama, n=6, temperature=2, max_tokens=200, stop_loops=False, device=device)
    assert set(samples["finish"]) == {"stop", "length"}
    for sample in samples.itertuples():
        assert sample.logprob == pytest.approx(rescored(model, prompts[sample.id], ids(sample)), abs=5e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_does_not_depend_on_its_batch(llama, docs, seed, monkeypatch, tmp_path):
    whole = kpgen.generate(docs, llama, n=5, max_tokens=20).set_index(["id", "sample"])
    rng = np.random.default_rng(seed)
    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
    monkeypatch.setitem(sampler.CHUNK, DEVICES[-1], int(rng.integers(5, 200)))
    monkeypatch.setitem(sampler.ROWS, DEVICES[-1], int(rng.integers(1, 300)))
    some = docs.sample(seed + 1, random_state=seed)
    part = kpgen.generate(some, llama, n=4 - seed, max_tokens=20).set_index(["id", "sample"])
    assert part["text"].tolist() == whole["text"][part.index].tolist()
    assert part["logprob"].tolist() == pytest.approx(whole["logprob"][part.index].tolist(), abs=1e-3)


@pytest.fixture
def redrawn(llama, monkeypatch, tmp_path):
    """Draws twelve documents, and gives a function that draws them again and expects the same samples."""
    docs = [f"Text {i}" for i in range(12)]
    settings = {"n": 4, "temperature": 0.5, "max_tokens": 80, "stop_loops": False}
    first = kpgen.generate(docs, llama, **settings)

    def again():
        monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
        second = kpgen.generate(docs, llama, **settings)
        assert second["text"].tolist() == first["text"].tolist()
        assert second["logprob"].tolist() == pytest.approx(first["logprob"].tolist(), abs=5e-3)
        assert second.attrs["usage"] == first.attrs["usage"]  # no sample came twice

    return again


@pytest.fixture
def steps(monkeypatch):
    """Each later step's cache size, tokens and thread."""
    seen, step = [], sampler.step

    def watched(model, cache, feeds):
        seen.append((cache.size, sum(len(feed.tokens) for feed in feeds), threading.current_thread()))
        return step(model, cache, feeds)

    monkeypatch.setattr(sampler, "step", watched)
    return seen


def limit_cache(monkeypatch, slots):
    monkeypatch.setattr(sampler, "KVCache", lambda model, _, share: kv_cache.KVCache(model, slots, share))


def test_documents_make_way_in_a_full_cache(redrawn, steps, monkeypatch):
    limit_cache(monkeypatch, 1200)
    started, request = [], sampler.Request
    monkeypatch.setattr(sampler, "Request", lambda *args: started.append(1) or request(*args))
    redrawn()
    assert max(size for size, *_ in steps) == 1200
    assert len(started) > 12


def test_the_cache_passes_its_limit_for_a_document_that_does_not_fit_alone(redrawn, steps, monkeypatch):
    limit_cache(monkeypatch, 10)
    redrawn()
    assert 200 < steps[-1][0] < 1.5 * (200 + 4 * 80)  # half as much again as the prompt and its replies


def test_the_cache_grows_with_the_documents_in_flight_and_is_given_back(redrawn, monkeypatch):
    monkeypatch.setitem(kv_cache.FIRST_SLOTS, DEVICES[-1], 32)
    monkeypatch.setitem(sampler.ROWS, DEVICES[-1], 8)
    seen, step = [], sampler.step
    monkeypatch.setattr(
        sampler, "step", lambda m, c, feeds: seen.append((c, c.size - len(c.free))) or step(m, c, feeds)
    )
    redrawn()
    cache, most = seen[0][0], max(used for _, used in seen)
    assert cache.size <= 1.5 * most < cache.limit
    assert not cache.layers


FULL = [
    torch.OutOfMemoryError(),
    RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 4096 bytes."),
    RuntimeError("MPS backend out of memory (MPS allocated: 9.06 GB)"),
    MemoryError(),
]


@pytest.mark.parametrize("error", FULL, ids=["cuda", "cpu", "mps", "numpy"])
def test_batches_shrink_after_running_out_of_memory(redrawn, steps, monkeypatch, caplog, error):
    advance, calls = Sampling.advance, itertools.count()

    def failing(searches, logits):
        """Late in a step, when some samples have ended but are not yet handed over."""
        for drawn in advance(searches, logits):
            yield drawn
            if next(calls) in (5, 20):
                steps.clear()
                raise error

    monkeypatch.setitem(sampler.ROWS, DEVICES[-1], 64)
    monkeypatch.setattr(Sampling, "advance", staticmethod(failing))
    redrawn()
    assert caplog.text.count("ran out of memory") == 1
    assert np.median([tokens for _, tokens, _ in steps]) <= 2 * 64 / 4


def test_the_fallback_draws_the_same_with_fewer_samples_at_once_if_it_must(redrawn, monkeypatch, caplog):
    generate, rows = fallback._samples, []

    def tight(run, ids, job, replies):
        rows.append(len(job.numbers))
        if len(rows) > 2 and rows[-1] > 2:
            raise torch.OutOfMemoryError
        return generate(run, ids, job, replies)

    monkeypatch.setattr(checkpoint, "SERVED", set())
    monkeypatch.setattr(fallback, "_samples", tight)
    redrawn()
    assert rows == [4] * 3 + [2] * 20
    assert caplog.text.count("ran out of memory") == 1


def test_a_device_with_no_room_at_all_says_so(llama, docs, monkeypatch):
    monkeypatch.setattr(sampler, "step", Mock(side_effect=torch.OutOfMemoryError))
    with pytest.raises(OSError, match="cpu has too little free memory"):
        kpgen.generate(docs, llama, device="cpu")


def test_another_error_is_not_taken_for_low_memory(llama, docs, monkeypatch):
    monkeypatch.setattr(sampler, "step", step := Mock(side_effect=RuntimeError("shapes differ")))
    with pytest.raises(RuntimeError, match="shapes differ"):
        kpgen.generate(docs, llama)
    assert step.call_count == 1


@pytest.mark.parametrize("draft", ["none", "wild"])
def test_drafts_change_no_sample(redrawn, monkeypatch, draft):
    longest, odds = (0, 1) if draft == "none" else (8, 0)
    ask = search.Drafter.draft
    monkeypatch.setattr(
        search.Drafter, "draft", lambda g, row, _, most: ask(g, row, odds, min(most, longest))
    )
    redrawn()


def test_right_drafts_save_steps(llama, steps, monkeypatch, tmp_path):
    settings = {"temperature": 0, "max_tokens": 41, "stop_loops": False}
    with monkeypatch.context() as patch:
        patch.setattr(template.Replies, "_text", lambda _, tokens: " ".join(map(str, tokens)))
        [first] = kpgen.generate(["Bees"], llama, **settings).itertuples()
        patch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
        patch.setattr(
            search.Drafter, "draft", lambda _, row, odds, most: ids(first)[len(row) :][: min(3, most)]
        )
        steps.clear()
        [second] = kpgen.generate(["Bees"], llama, **settings).itertuples()
    assert (second.text, second.tokens) == (first.text, 41)
    assert second.logprob == pytest.approx(first.logprob, abs=1e-3)
    assert [tokens for _, tokens, _ in steps[-11:]] == [1] + [4] * 10  # the prompt's last token, then 40


@pytest.mark.skipif(len(DEVICES) > 1 or not torch.backends.openmp.is_available(), reason="lanes are a CPU's")
def test_two_lanes_draw_the_same_and_leave_malloc_alone(redrawn, steps, monkeypatch, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    monkeypatch.setattr(lanes, "WORTHWHILE", 20)
    monkeypatch.setattr(ctypes, "CDLL", library := Mock())
    redrawn()
    assert len({thread for *_, thread in steps}) == 3
    assert not library.return_value.mallopt.called


@pytest.mark.skipif(not torch.backends.openmp.is_available(), reason="lanes need OpenMP")
def test_only_the_lanes_have_half_of_the_threads(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(4)
    with lanes.Lanes(torch.device("cpu")) as both, ThreadPoolExecutor(1) as callers:
        assert list(both.map(lambda _: [torch.get_num_threads()], "ab", [500, 500])) == [[2], [2]]
        assert torch.get_num_threads() == callers.submit(torch.get_num_threads).result() == 4


def test_a_gpus_settings_draw_the_same(redrawn, monkeypatch):
    """Qwen2's test covers the kernel that a GPU uses."""
    for setting in (sampler.ROWS, sampler.CHUNK, attention.OVERHEAD, attention.MOST_KEYS):
        monkeypatch.setitem(setting, "cpu", setting["cuda"])
    redrawn()


def test_many_samples_are_drawn_in_parts(redrawn, monkeypatch):
    monkeypatch.setattr(local_model, "MOST_SAMPLES", 3)
    redrawn()


@pytest.mark.usefixtures("spelt_as_ids")
def test_fast_mode_ends_samples_that_run_far_longer_than_the_median(llama, docs, monkeypatch):
    monkeypatch.setattr(local_model, "packs", lambda *_: False)  # not quantised, so that the tokens agree
    monkeypatch.setattr(search, "LONGEST_DRAFT", 0)
    monkeypatch.setattr(template.Replies, "_finish", lambda _, row: "stop" if row[-1] % 32 == 0 else None)
    exact, fast = (kpgen.generate(docs, llama, temperature=2, mode=mode) for mode in ("exact", "fast"))
    limits = exact.groupby("id")["tokens"].transform(lambda tokens: max(64, 3 * sorted(tokens)[4]))
    late = exact["tokens"] > limits
    assert late.sum() >= 3
    assert [ids(s) for s in fast.itertuples()] == [ids(s)[: limits[s.Index]] for s in exact.itertuples()]
    assert (fast["finish"] == "length").equals(late)
    few = kpgen.generate(docs, llama, n=5, temperature=2, seed=1, mode="fast")
    assert set(few["finish"]) == {"stop"}
