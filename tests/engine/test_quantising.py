import os
import subprocess
import sys

import pytest
import torch

import kpgen
from kpgen.engine.cpu.packing import can_pack
from kpgen.engine.cpu.quantising import QuantisedLinear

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
from kpgen.engine.cpu.quantising import QuantisedLinear
from kpgen.engine.cpu.quantising import weight_bits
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
    assert 0 < (fast["logprob"] - exact["logprob"]).abs().max() < 0.3
