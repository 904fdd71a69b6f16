import subprocess
import sys

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, BertTokenizer

import kpgen
from kpgen.engine.cpu import packing
from kpgen.styles import any_encoder, bert, encoder
from kpgen.styles.any_encoder import AnyEncoder, pretrained, read_tokenizer
from kpgen.styles.encoder import loaded_encoder, loaded_tokenizer
from kpgen.styles.passages import passages
from kpgen.styles.style import load_style

CPU = torch.device("cpu")
WORDS = ["deep", "roots", "resist", "drought"]
SHAPE = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.fixture
def float32(monkeypatch):
    for module in (any_encoder, bert):
        monkeypatch.setattr(module, "has_bfloat16", lambda _: False)
    monkeypatch.setattr(encoder, "_loaded", {})


def sample_passages(style):
    docs, tokenizer = kpgen.load("sample").head(5), loaded_tokenizer(style.description.encoder)
    return [part for row in docs.itertuples() for part in passages(row.title, row.abstract, tokenizer)]


# MPNet has attention of its own, and ModernBERT's second layer sees only a window.
@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta", "distilbert", "mpnet", "modernbert"])
def test_freezing_changes_no_state(architecture, tmp_path, float32):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(tmp_path)
    torch.manual_seed(0)
    settings = {"pad_token_id": 0, "max_position_embeddings": 514, "initializer_range": 0.3, **SHAPE}
    AutoModel.from_config(AutoConfig.for_model(architecture, vocab_size=9, **settings)).save_pretrained(
        tmp_path
    )

    source = pretrained(tmp_path, 2)
    model = AnyEncoder(source, CPU)
    texts = [" ".join((WORDS * 50)[:length]) for length in (3, 5, 14, 200)]  # padded, and not
    parts = [part for text in texts for part in passages("", text, loaded_tokenizer(source))]
    before = model.states(parts)
    for frozen, plain in zip(model.freeze({}).states(parts), before, strict=True):
        assert frozen.allclose(plain, atol=1e-4)


@pytest.mark.parametrize("name", ["author", "multilingual"])
def test_the_shipped_encoders_give_the_tokens_and_states_of_transformers(name, float32):
    style = load_style(name).described(int8=False)
    source, parts = style.description.encoder, sample_passages(style)
    text = "Élan of  TCP/IP-ﬁltering,\u00a0ＣＯ₂ и сети 神经网络."
    assert loaded_tokenizer(source).encode(text).ids == read_tokenizer(source).encode(text)
    theirs = AnyEncoder(source, CPU).freeze(style.adapter).states(parts)
    for own, other in zip(loaded_encoder(style, "cpu").states(parts), theirs, strict=True):
        assert own.allclose(other, atol=1e-3)


@pytest.mark.parametrize("precision", ["int8", "bfloat16", "without oneDNN"])
def test_faster_arithmetic_stays_close_and_no_other_text_moves_it(precision, float32, monkeypatch):
    style = load_style("author").described(int8=False)
    parts = sample_passages(style)
    exact = torch.cat(loaded_encoder(style, "cpu").states(parts))
    encoder._loaded.clear()
    monkeypatch.setattr(bert, "has_bfloat16", lambda _: precision == "bfloat16")
    if precision == "without oneDNN":
        monkeypatch.setattr(packing, "can_pack", lambda _: False)
    model = loaded_encoder(style.described(int8=True), "cpu")
    states = model.states(parts)
    assert torch.cosine_similarity(torch.cat(states).float(), exact).mean() > 0.995
    assert np.allclose(model.states(parts[3:4])[0].float(), states[3].float(), atol=0.1)


def test_tagging_on_a_cpu_does_not_import_transformers():
    code = "import kpgen, sys; kpgen.tag('Roots.', device='cpu'); sys.exit('transformers' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_cached_encoder_needs_no_hub_and_another_says_why_it_is_missing(monkeypatch):
    style = load_style("author")
    loaded_encoder(style, "cpu")
    monkeypatch.setattr(encoder, "_loaded", {})

    def refused(*_, **__):
        raise RuntimeError("the proxy said 403")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refused)
    state = torch.get_rng_state()
    assert len(kpgen.tag("Deep roots resist drought.", device="cpu")) and torch.get_rng_state().equal(state)
    other = style.described(encoder=style.description.encoder.model_copy(update={"revision": "0" * 40}))
    with pytest.raises(OSError, match=r"cannot load the encoder .* the proxy said 403"):
        loaded_encoder(other, "cpu")
