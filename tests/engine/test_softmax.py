import pytest
import torch

from kpgen.engine.cpu.loops import array, softmax


@pytest.mark.parametrize("dtype, error", [(torch.float32, 2e-5), (torch.bfloat16, 2**-7)])
@pytest.mark.parametrize("keys, spread, shift", [(1, 1, 0), (37, 1, -500), (300, 30, 0), (64, 3, 500)])
def test_weights_are_torchs_to_the_last_places(dtype, error, keys, spread, shift):
    torch.manual_seed(keys)
    scores = (torch.randn(6, 8, keys) * spread + shift).to(dtype)
    visible = torch.rand(2, 4, keys) < 0.7  # an owner for three heads, and a token for two rows
    visible[..., 0] = True
    hidden = ~visible.repeat_interleave(3, 0).repeat_interleave(2, 1)
    expected = (scores.float() * 0.5).masked_fill(hidden, -torch.inf).softmax(-1)
    softmax(array(scores), visible.numpy(), 0.5)
    assert scores.float().allclose(expected, rtol=error, atol=1e-30)
    assert not scores[hidden].any()
