import pytest
import torch
from transformers import AutoModelForCausalLM

from kpgen.engine.cpu.layers import Gated, Norm, fuse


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
