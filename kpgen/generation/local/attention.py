"""Attention over the pool, plugged into transformers' own model classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from kpgen.generation.local.bundles import Bundle, bundled
from kpgen.generation.local.pool import Pool, Segment

IMPLEMENTATION = "kpgen"

Kernel = Callable[[Tensor, Tensor, float], None]  # attends for one bundle, given a layer's states and scale


class Attention:
    """For the packed `tokens` of one step. All but the arithmetic is done here, once for all layers."""

    def __init__(self, model: PreTrainedModel, pool: Pool, segments: list[Segment], tokens: int) -> None:
        self.states, device = pool.states, model.device
        heads, width = self.states.shape[3:]
        # Query heads that share a key head become extra rows, so that its keys are read once.
        group = model.config.num_attention_heads // heads
        self.plain = pool.by_head
        bundles = bundled(segments, device.type)
        sizes = [len(bundle.members) * heads * bundle.rows for bundle in bundles]
        self.rows, self.output = self.states.new_empty((2, sum(sizes), group * width))
        self.fetched = self.states.new_empty(
            self.plain * heads * max(len(b.members) * b.keys for b in bundles), width
        )

        ends = np.cumsum([len(segment.visible) for segment in segments])
        written = np.concatenate(
            [*(s.slots[-len(s.visible) :] for s in segments), np.zeros(tokens - ends[-1], int)]
        )
        places, done = np.zeros((tokens, heads), int), 0  # of each token's heads in `rows`
        self.kernels: list[Kernel] = []
        for bundle, rows, output in zip(
            bundles, self.rows.split(sizes), self.output.split(sizes), strict=True
        ):
            for member in bundle.members:
                size = len(segments[member].visible)
                places[ends[member] - size : ends[member]] = np.add.outer(
                    done + np.arange(size), bundle.rows * np.arange(heads)
                )
                done += heads * bundle.rows
            slots, visible = (torch.from_numpy(array).to(device) for array in _padded(bundle, segments))
            mask = torch.where(visible, 0, -torch.inf).to(model.dtype).repeat_interleave(group, 1)[:, None]
            shape = (len(slots), heads, -1, width)
            self.kernels.append(
                (self._plain if self.plain else _fused)(rows.view(shape), output.view(shape), slots, mask)
            )
        sources = np.zeros(done, int)
        sources[places[: ends[-1]].ravel()] = np.arange(ends[-1] * heads)
        self.written, self.sources, self.places = (
            torch.from_numpy(index).to(device) for index in (written, sources, places.ravel())
        )

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """Store the layer's keys and values, and attend. All are by token, head and dimension."""
        keys, values = self.states[layer]
        keys[self.written], values[self.written] = key, value
        if self.plain:
            keys, values = (states.transpose(0, 1).flatten(0, 1) for states in (keys, values))
        torch.index_select(query.reshape(len(self.places), -1), 0, self.sources, out=self.rows)
        for kernel in self.kernels:
            kernel(keys, values, scale)
        return self.output.index_select(0, self.places).view(1, *query.shape)

    def _plain(self, rows: Tensor, output: Tensor, slots: Tensor, mask: Tensor) -> Kernel:
        size, heads, width = self.states.shape[2:]
        index = (slots[:, None] + size * torch.arange(heads)[:, None]).flatten()
        fetched = self.fetched[: len(index)]  # the same memory every time, so that it stays in the cache
        own_values = fetched.view(-1, slots.shape[1], width)
        own_keys, rows, output = own_values.mT, rows.flatten(0, 1), output.flatten(0, 1)
        mask = mask.expand(-1, heads, -1, -1).flatten(0, 1)

        def kernel(keys: Tensor, values: Tensor, scale: float) -> None:
            torch.index_select(keys, 0, index, out=fetched)
            weights = torch.baddbmm(mask, rows, own_keys, alpha=scale).softmax(-1)
            torch.index_select(values, 0, index, out=fetched)
            torch.bmm(weights, own_values, out=output)

        return kernel


def _fused(rows: Tensor, output: Tensor, slots: Tensor, mask: Tensor) -> Kernel:
    def kernel(keys: Tensor, values: Tensor, scale: float) -> None:
        keys, values = (
            own.index_select(0, slots.flatten()).unflatten(0, slots.shape).transpose(1, 2)
            for own in (keys, values)
        )
        # Not cuDNN's kernel, which is compiled anew for every shape.
        with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            output.copy_(scaled_dot_product_attention(rows, keys, values, mask, scale=scale))

    return kernel


def _padded(bundle: Bundle, segments: list[Segment]) -> tuple[np.ndarray, np.ndarray]:
    """Each member's slots, and which of them each of its rows sees. Padding rows see the first."""
    slots = np.empty((len(bundle.members), bundle.keys), int)
    visible = np.zeros((len(bundle.members), bundle.rows, bundle.keys), bool)
    visible[..., 0] = True
    for i, member in enumerate(bundle.members):
        segment = segments[member]
        size, length = segment.visible.shape
        slots[i, :length], slots[i, length:] = segment.slots, segment.slots[0]
        visible[i, :size, :length] = segment.visible
    return slots, visible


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
