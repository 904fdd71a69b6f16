"""The sampler against plain transformers, in float32."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import kpgen
from kpgen.generation.local import checkpoint, replies, sampler
from kpgen.generation.local.drawing import draw
from kpgen.generation.prompts import opening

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
    monkeypatch.setattr(replies.Replies, "_text", lambda _, tokens: " ".join(map(str, tokens)))


def plain(folder, docs):
    """Plain transformers: the model, its end tokens, and each document's prompt."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    prompts = {}
    for doc in docs.itertuples():
        chat = replace(opening("baseline", "science", [], ""), title=doc.title, abstract=doc.abstract)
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
def test_long_samples_stay_exact_while_their_buffer_moves(llama, docs):
    model, _, prompts = plain(llama, docs)
    samples = kpgen.generate(docs, llama, n=6, temperature=2, max_tokens=200, stop_loops=False)
    assert set(samples["finish"]) == {"stop", "length"}
    for sample in samples.itertuples():
        assert sample.logprob == pytest.approx(rescored(model, prompts[sample.id], ids(sample)), abs=5e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_does_not_depend_on_its_batch(llama, docs, seed, monkeypatch, tmp_path):
    whole = kpgen.generate(docs, llama, n=5, max_tokens=20).set_index(["id", "sample"])
    rng = np.random.default_rng(seed)
    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr(sampler, "CHUNK", int(rng.integers(5, 200)))
    monkeypatch.setitem(sampler.ROWS, "cpu", int(rng.integers(1, 300)))
    some = docs.sample(seed + 1, random_state=seed)
    part = kpgen.generate(some, llama, n=4 - seed, max_tokens=20).set_index(["id", "sample"])
    assert part["text"].tolist() == whole["text"][part.index].tolist()
    assert part["logprob"].tolist() == pytest.approx(whole["logprob"][part.index].tolist(), abs=1e-3)


def test_buffers_keep_to_their_budget_and_the_samples_are_the_same(llama, monkeypatch, tmp_path):
    docs, settings = [f"Text {i}" for i in range(12)], {"n": 4, "temperature": 2, "max_tokens": 150}
    free = kpgen.generate(docs, llama, **settings)
    token = 2 * 2 * 2 * 8 * 4  # bytes: layers, key and value, heads, width, float32
    held, peaks = sampler._held, []
    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr(sampler, "_memory_budget", lambda _: 3000 * token)
    monkeypatch.setattr(sampler, "_held", lambda active: peaks.append(held(active)) or peaks[-1])
    assert kpgen.generate(docs, llama, **settings)["text"].tolist() == free["text"].tolist()
    assert 3000 < max(peaks) / token <= 3000 + 4 * 150


def test_the_fallback_draws_the_same_samples(llama, docs, monkeypatch, tmp_path):
    fast = kpgen.generate(docs, llama, n=3, max_tokens=20)
    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "another"))
    monkeypatch.setattr(checkpoint, "SERVED", set())
    assert kpgen.generate(docs, llama, n=3, max_tokens=20)["text"].tolist() == fast["text"].tolist()


def test_draws_follow_the_tempered_distribution_with_no_top_k():
    logprobs = (
        torch.full((1, 700), 0.5 / 698)
        .index_put_((torch.tensor(0), torch.tensor([3, 650])), torch.tensor([0.4, 0.1]))
        .log()
    )
    streams = [np.random.default_rng(i) for i in range(8000)]
    for temperature in (1.0, 0.8):
        shares = np.bincount(draw(logprobs, [0] * 8000, streams, temperature), minlength=700) / 8000
        expected = (logprobs[0] / temperature).softmax(0).numpy()
        assert shares[[3, 650]] == pytest.approx(expected[[3, 650]], abs=0.015)
        assert shares[256:512].sum() == pytest.approx(expected[256:512].sum(), abs=0.015)
        assert (shares > 0).sum() > 600
