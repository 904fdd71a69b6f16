from types import SimpleNamespace

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from kpgen.engine import bundles
from kpgen.engine.attention import Attention
from kpgen.engine.pool import Segment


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
    for setting in (bundles.OVERHEAD, bundles.MOST_KEYS):
        monkeypatch.setitem(setting, "meta", setting["cuda"])
    model = SimpleNamespace(config=SimpleNamespace(num_attention_heads=4))
    pool = SimpleNamespace(states=torch.empty((1, 2, 600, 2, 8), device="meta"), by_head=False)

    def operations(documents):
        tokens = 10 * documents
        attention = Attention(model, pool, segments(documents), tokens)
        query, key = (torch.empty((tokens, heads, 8), device="meta") for heads in (4, 2))
        with Counted() as counted:
            assert attention.attend(0, query, key, key, 1.0).shape == (1, tokens, 4, 8)
        return counted.operations

    assert operations(200) < 2 * operations(1)


def test_every_document_is_in_one_bundle_that_holds_it():
    for device in ("cpu", "cuda"):
        own = segments(300)
        found = bundles.bundled(own, device)
        assert sorted(member for bundle in found for member in bundle.members) == list(range(300))
        for bundle in found:
            assert len(bundle.members) * bundle.keys <= bundles.MOST_KEYS[device]
            assert all(
                np.less_equal(own[i].visible.shape, (bundle.rows, bundle.keys)).all() for i in bundle.members
            )
        places = bundles.places(found, own, heads=3)
        assert len(set(places)) == 3 * sum(len(segment.visible) for segment in own)
