"""Attention over the pool, plugged into transformers' own model classes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from kpgen.engine import kernels
from kpgen.engine.bundles import bundled, places
from kpgen.engine.cpu.loops import array
from kpgen.engine.pool import Pool, Segment

IMPLEMENTATION = "kpgen"


class Attention:
    """For the packed `tokens` of one step. All but the arithmetic is done here, once for all layers."""

    def __init__(self, model: PreTrainedModel, pool: Pool, segments: list[Segment], tokens: int) -> None:
        self.pool, states = pool, pool.states
        heads, width = states.shape[3:]
        # Query heads that share a key head become extra rows, so that its keys are read once.
        group = model.config.num_attention_heads // heads
        bundles = bundled(segments, states.device.type)
        sizes = [len(bundle.members) * heads * bundle.rows for bundle in bundles]
        self.rows, self.output = states.new_empty((2, sum(sizes), group * width))

        def sent(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).to(states.device)

        written = np.concatenate([segment.slots[-len(segment.visible) :] for segment in segments])
        targets, sources = places(bundles, segments, heads), np.zeros(sum(sizes), int)
        sources[targets] = np.arange(len(targets))
        self.written = sent(np.pad(written, (0, tokens - len(written))))
        self.sources, self.targets = sent(sources), sent(np.pad(targets, (0, tokens * heads - len(targets))))

        kernel: Callable[..., kernels.Kernel] = kernels.fused
        if pool.by_head:
            most = max(len(bundle.members) * bundle.keys for bundle in bundles)
            kernel = partial(kernels.plain, scratch=states.new_empty(most * heads, width))
        self.kernels = []
        for bundle, *parts in zip(bundles, self.rows.split(sizes), self.output.split(sizes), strict=True):
            own_slots, visible = map(sent, bundle.padded(segments))
            rows, output = (part.view(len(visible), heads, -1, width) for part in parts)
            self.kernels.append(kernel(rows, output, own_slots, visible))

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """Store the layer's keys and values, and attend. All are by token, head and dimension."""
        keys, values = self.pool.states[layer]
        keys[self.written], values[self.written] = key, value
        if self.pool.by_head:
            keys, values = (array(states.transpose(0, 1)) for states in (keys, values))
        torch.index_select(query.reshape(len(self.targets), -1), 0, self.sources, out=self.rows)
        for kernel in self.kernels:
            kernel(keys, values, scale)
        return self.output.index_select(0, self.targets).view(1, *query.shape)


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    pooled: Attention | None = None,
    **kwargs: Any,
) -> tuple[Tensor, Tensor | None]:
    """Transformers' attention interface. Without `pooled`, plain attention."""
    if pooled is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    return pooled.attend(module.layer_idx, query, key, value, kwargs["scaling"]), None


AttentionInterface.register(IMPLEMENTATION, attend)
AttentionMaskInterface.register(IMPLEMENTATION, sdpa_mask)
