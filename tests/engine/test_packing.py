import os
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch
from transformers import AutoModelForCausalLM

import kpgen
from kpgen.engine import checkpoint
from kpgen.engine.cpu.packing import (
    Gated,
    Norm,
    QuantisedLinear,
    can_pack,
    fuse,
    has_bfloat16_instructions,
    weight_bits,
)

pytestmark = pytest.mark.skipif(not can_pack(torch.float32), reason="oneDNN's kernels are for x86")


def error(width, outlier):
    torch.manual_seed(0)
    weight, bias, x = torch.randn(40, width), torch.randn(40), torch.randn(1, 9, width)
    x[..., 5] *= outlier
    weight[:, 5] /= outlier
    exact = x @ weight.T + bias
    return float((QuantisedLinear(weight, bias)(x) - exact).norm() / exact.norm())


@pytest.mark.parametrize("width", [256, 48, 7])
def test_products_are_close_at_any_width(width):
    assert error(width, outlier=1) < 0.02


def test_an_outlier_channel_does_not_use_up_the_range():
    # Unturned, steps of 100 / 127 would round unit activations by 0.79 / 12 ** 0.5 = 0.23.
    assert error(256, outlier=100) < 0.08


def test_a_token_of_zeros_gives_the_bias():
    bias = torch.arange(4.0)
    assert QuantisedLinear(torch.randn(4, 64), bias)(torch.zeros(1, 64)).tolist() == [bias.tolist()]


def test_nothing_saturates_on_a_cpu_without_vnni():
    script = """
import torch
from kpgen.engine.cpu.packing import QuantisedLinear
from kpgen.engine.cpu.packing import weight_bits
x = torch.eye(64)[:1]  # turned, all its levels are the highest
print(weight_bits(), round(QuantisedLinear(x, None)(x).item(), 3))
"""
    capped = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=capped).split() == [b"7", b"1.0"]


@pytest.mark.parametrize("architecture", ["llama", "phi3", "qwen2"])
def test_a_quantised_model_gives_nearly_the_same_probabilities(tiny_model, docs, architecture):
    folder, settings = tiny_model(architecture), {"temperature": 0, "max_tokens": 1, "device": "cpu"}
    exact, fast = (kpgen.generate(docs, folder, mode=mode, **settings) for mode in ("exact", "fast"))
    assert fast.attrs["model"]["weights"] in ("int7", "int8")
    assert 0 < (fast["logprob"] - exact["logprob"]).abs().max() < 0.3 * 2 ** (8 - weight_bits())


@pytest.mark.parametrize("dtype, error", [(torch.float32, 1e-5), (torch.bfloat16, 0.02)])
@pytest.mark.parametrize("architecture", ["llama", "phi3", "qwen3"])
def test_fused_layers_compute_what_the_models_own_do(tiny_model, architecture, dtype, error):
    model = AutoModelForCausalLM.from_pretrained(tiny_model(architecture), dtype=dtype).requires_grad_(False)
    torch.manual_seed(0)
    layer = model.model.layers[0]
    layer.input_layernorm.weight.normal_()
    # From so small that epsilon decides, to so large that a gate saturates.
    x = (torch.randn(1, 4, model.config.hidden_size) * torch.tensor([1e-4, 1, 30, 1e4])[:, None]).to(dtype)
    expected = layer.input_layernorm(x), layer.mlp(x)
    fuse(model)
    assert (type(layer.input_layernorm), type(layer.mlp)) == (Norm, Gated)
    for found, own in zip((layer.input_layernorm(x), layer.mlp(x)), expected, strict=True):
        assert ((found - own).float().norm(dim=-1) < error * own.float().norm(dim=-1)).all()


@pytest.mark.parametrize("change", ["dropped", "changed"])
@pytest.mark.parametrize("operators", ["mkldnn", "onednn"])
def test_a_torch_without_its_private_operators_takes_the_plain_path(
    llama, docs, operators, change, monkeypatch, request
):
    def forget():
        for forgets in (can_pack.cache_clear, weight_bits.cache_clear, checkpoint.unload):
            forgets()

    settings = {"temperature": 0, "max_tokens": 8, "device": "cpu"}
    usual = kpgen.generate(docs, llama, **settings)
    request.addfinalizer(forget)
    forget()
    refusing = Mock(side_effect=RuntimeError("expected at most 1 argument"))
    changed = SimpleNamespace(_reorder_linear_weight=refusing, qlinear_prepack=refusing)
    monkeypatch.setattr(torch.ops, operators, changed if change == "changed" else SimpleNamespace())
    plain = kpgen.generate(docs, llama, mode="fast", **settings)
    assert "weights" not in plain.attrs["model"]
    assert plain["text"].tolist() == usual["text"].tolist()


def test_bfloat16_is_not_assumed_where_torch_cannot_tell(monkeypatch):
    for name in ("get_capabilities", "_is_avx512_bf16_supported"):
        monkeypatch.delattr(torch.cpu, name, raising=False)
    assert has_bfloat16_instructions() is False
