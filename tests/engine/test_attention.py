from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from kpgen.engine import attention
from kpgen.engine.attention import Attention
from kpgen.engine.cpu.loops import array, softmax
from kpgen.engine.kv_cache import Segment


class Counted(TorchDispatchMode):
    operations = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.operations += 1
        return operation(*args, **(kwargs or {}))


def segments(documents):
    rng = np.random.default_rng(0)
    shapes = zip(rng.integers(1, 11, documents), rng.integers(200, 600, documents), strict=True)
    return [Segment(np.arange(keys), np.ones((rows, keys), bool)) for rows, keys in shapes]


def test_a_gpus_layer_neither_loops_over_documents_nor_reads_a_value(monkeypatch):
    """On the meta device, which has no values, whatever would wait for a GPU raises."""
    for setting in (attention.OVERHEAD, attention.MOST_KEYS):
        monkeypatch.setitem(setting, "meta", setting["cuda"])
    model = SimpleNamespace(config=SimpleNamespace(num_attention_heads=4))
    cache = SimpleNamespace(layers=[torch.empty((2, 600, 2, 8), device="meta")], by_head=False)

    def operations(documents):
        tokens = 10 * documents
        packed = Attention(model, cache, segments(documents), tokens)
        query, key = (torch.empty((tokens, heads, 8), device="meta") for heads in (4, 2))
        with Counted() as counted:
            assert packed.attend(0, query, key, key, 1.0).shape == (1, tokens, 4, 8)
        return counted.operations

    assert operations(200) < 2 * operations(1)


def test_every_document_is_in_one_bucket_that_holds_it():
    for device in ("cpu", "cuda"):
        own = segments(300)
        found = attention.bucketed(own, device)
        assert sorted(member for bucket in found for member in bucket.members) == list(range(300))
        for bucket in found:
            assert len(bucket.members) * bucket.keys <= attention.MOST_KEYS[device]
            assert all(
                np.less_equal(own[i].visible.shape, (bucket.rows, bucket.keys)).all() for i in bucket.members
            )
        places = attention.places(found, own, heads=3)
        assert len(set(places)) == 3 * sum(len(segment.visible) for segment in own)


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
