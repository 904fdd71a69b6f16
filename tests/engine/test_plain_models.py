"""Encoder-decoder models, and causal ones without a chat template or with a prompt of their own."""

from dataclasses import replace

import pandas as pd
import pytest
import torch
from tokenizers.processors import TemplateProcessing
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

import kpgen
from kpgen.engine import fallback, template
from kpgen.engine.checkpoint import Checkpoint
from kpgen.engine.hub import pinned
from kpgen.generation.backend import Decoding
from kpgen.generation.prompts import PROMPT_FILE, Example, opening, save_prompt

BEES = replace(opening("plain"), title="Bees", abstract="Hives.")
LAYERS = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
SHAPES = {
    "t5": {"d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 3},
    "bart": {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in LAYERS.items()}
    | {"decoder_start_token_id": 0, "max_position_embeddings": 64, "init_std": 0.5},
}


def described(folder):
    return Checkpoint(*pinned(folder))


@pytest.fixture(scope="module", params=SHAPES)
def seq2seq(request, llama, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    tokenizer = AutoTokenizer.from_pretrained(llama, model_max_length=64)
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing("$A </s>", special_tokens=[("</s>", 0)])
    tokenizer.save_pretrained(folder)
    tokens = {"vocab_size": len(tokenizer), "eos_token_id": 0, "pad_token_id": 3, "bos_token_id": 1}
    torch.manual_seed(0)
    config = AutoConfig.for_model(request.param, d_model=16, **tokens, **SHAPES[request.param])
    model = AutoModelForSeq2SeqLM.from_config(config)
    model.generation_config.forced_bos_token_id = 1 if request.param == "bart" else None
    model.save_pretrained(folder)
    return folder


def test_an_encoder_decoder_matches_plain_transformers(seq2seq, monkeypatch):
    monkeypatch.setattr(template.Replies, "_text", lambda _, tokens: " ".join(map(str, tokens)))
    model = AutoModelForSeq2SeqLM.from_pretrained(seq2seq).requires_grad_(False)
    prompt = AutoTokenizer.from_pretrained(seq2seq)("Bees. Hives.", return_tensors="pt")["input_ids"]
    start = [0, 1] if model.config.model_type == "bart" else [3]
    docs = pd.DataFrame({"id": ["a"], "title": "Bees", "abstract": "Hives."})

    def drawn(**settings):
        samples = kpgen.generate(docs, seq2seq, max_tokens=8, stop_loops=False, **settings)
        rows = [list(map(int, text.split())) for text in samples["text"]]
        for tokens, logprob in zip(rows, samples["logprob"], strict=True):
            logits = model(prompt, decoder_input_ids=torch.tensor([start + tokens[:-1]])).logits
            chosen = logits[0, len(start) - 1 :].log_softmax(-1)[range(len(tokens)), tokens]
            assert logprob == pytest.approx(chosen.sum().item(), abs=1e-3)
        return rows

    def reference(**options):
        output = model.generate(prompt, max_length=8 + len(start), forced_eos_token_id=None, **options)
        return output[:, len(start) :].tolist()

    assert drawn(temperature=0) == reference()
    assert drawn(n=3, search="beam") == reference(num_beams=3, num_return_sequences=3)
    assert len(set(map(tuple, drawn(n=4, temperature=2)))) > 1


def test_an_encoder_decoder_has_its_whole_context_and_is_stored_and_merged(seq2seq, docs):
    samples = kpgen.generate(docs, seq2seq, n=2, max_tokens=60, stop_loops=False)
    assert set(samples["id"][samples["shortened"]]) == {"b"}
    again = kpgen.generate(docs, seq2seq, n=2, max_tokens=60, stop_loops=False)
    assert again.attrs["usage"]["requests"] == 0
    for method in ("union", "concat", "interleave", "frequency"):
        assert kpgen.aggregate(again, docs, method).equals(kpgen.aggregate(samples, docs, method))


def test_an_encoder_decoder_is_trained_on_the_bare_text(seq2seq):
    found = described(seq2seq)
    pair = found.template.training_pair(BEES, ["bees", "hive mind"], 64)
    texts = ["Bees. Hives.<|endoftext|>", "bees; hive mind<|endoftext|>"]
    assert list(map(found.template.tokenizer.decode, pair)) == texts


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [("plain", " bees; hive mind<|endoftext|>"), ("baseline", 'bees", "hive mind"]<|im_end|>')],
)
def test_a_causal_model_is_trained_on_what_generate_feeds_and_reads(llama, prompt, reply):
    own, chat = described(llama).template, replace(opening(prompt), title="Bees", abstract="Hives.")
    inputs, target = own.training_pair(chat, ["bees", "hive mind"], 1000)
    assert own.tokenizer.decode(inputs) == own.render(chat)
    assert own.tokenizer.decode(target) == reply
    replies = template.Replies(own, frozenset(own.end_tokens()), chat.prefill, Decoding(0, 0, 99, True))
    assert kpgen.parse(replies.ended(target, -1).text) == ["bees", "hive mind"]


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({}, "Bees. Hives.\nKeyphrases:"),
        ({"title": ""}, "Hives.\nKeyphrases:"),
        ({"title": "Why?", "abstract": "<|end|>"}, "Why? < |end|>\nKeyphrases:"),
        ({"user": "{title}<|end|>{abstract}"}, "Bees<|end|>Hives."),
        (
            {"examples": [Example("T", "A", ["x", "y"])]},
            "T. A\nKeyphrases: x; y\n\nBees. Hives.\nKeyphrases:",
        ),
    ],
)
def test_the_plain_prompt(llama, changes, text):
    assert described(llama).template.render(replace(BEES, **changes)) == text


def test_a_plain_reply_keeps_special_separators_and_ends_with_its_line(llama):
    tokenizer = AutoTokenizer.from_pretrained(llama)
    tokenizer.add_tokens(["<sep>", "<peos>"], special_tokens=True)
    replies = template.Replies(
        template.Template("", tokenizer), frozenset(), "", Decoding(0, 0, 99, True), True
    )
    sample = replies.ended(tokenizer.encode("<|end|>bees<sep>hive mind<peos>insects\n"), -1)
    assert (sample.finish, kpgen.parse(sample.text)) == ("stop", ["bees", "hive mind", "insects"])


def test_a_model_without_a_chat_template_runs_the_plain_prompt_on_the_sampler(tiny_model, docs, monkeypatch):
    monkeypatch.delattr(fallback, "sample")
    folder = tiny_model(template=None)
    assert kpgen.generate(docs, folder, n=2, max_tokens=8).attrs["usage"]["requests"] == 4
    assert kpgen.generate(docs, folder, "plain", n=2, max_tokens=8).attrs["usage"]["requests"] == 0


@pytest.mark.parametrize("prompt", ["plain", "order"])
def test_a_folder_remembers_its_prompt(tiny_model, docs, prompt):
    folder = tiny_model()
    save_prompt(opening(prompt), folder)
    kpgen.generate(docs, folder, n=1, max_tokens=2)
    spent = [kpgen.generate(docs, folder, p, n=1, max_tokens=2).attrs["usage"] for p in (prompt, "baseline")]
    assert [usage["requests"] for usage in spent] == [0, 4]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("{", "JSON"),
        ('{"version": 2, "user": "{abstract}"}', "version"),
        ('{"version": 1, "user": ""}', "needs"),
    ],
)
def test_a_damaged_or_newer_prompt_file_is_refused(tiny_model, docs, content, fault):
    folder = tiny_model()
    (folder / PROMPT_FILE).write_text(content)
    with pytest.raises(ValueError, match=f"{PROMPT_FILE}.*{fault}"):
        kpgen.generate(docs, folder)
