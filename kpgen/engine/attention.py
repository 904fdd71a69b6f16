"""Attention over the KV cache, plugged into transformers' own model classes.

A step's documents are sorted into buckets, each of which is padded to one shape and attended in one go.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from kpgen.engine.cpu.loops import array, fetch, softmax
from kpgen.engine.kv_cache import KVCache, Segment

IMPLEMENTATION = "kpgen"
FETCH = 7  # fetching a key takes as long as attending to it from this many rows
OVERHEAD = {"cpu": 3_000, "cuda": 200_000}  # what a bucket costs beyond its work, in rows times keys
MOST_KEYS = {"cpu": 2560, "cuda": 2**17}  # a CPU's stay in its cache, and a GPU's take little of its memory

# Set up once a step for a bucket, and called once a layer with its keys and values and the scores' scale.
Kernel = Callable[[Any, Any, float], None]


class Attention:
    """For the packed `tokens` of one step. All but the arithmetic is done here, once for all layers."""

    def __init__(self, model: PreTrainedModel, cache: KVCache, segments: list[Segment], tokens: int) -> None:
        self.cache, states = cache, cache.layers[0]
        heads, width = states.shape[2:]
        # Query heads that share a key head become extra rows, so that its keys are read once.
        group = model.config.num_attention_heads // heads
        buckets = bucketed(segments, states.device.type)
        sizes = [len(bucket.members) * heads * bucket.rows for bucket in buckets]
        self.rows, self.output = states.new_empty((2, sum(sizes), group * width))

        def sent(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).to(states.device)

        written = np.concatenate([segment.slots[-len(segment.visible) :] for segment in segments])
        targets, sources = places(buckets, segments, heads), np.zeros(sum(sizes), int)
        sources[targets] = np.arange(len(targets))
        self.written = sent(np.pad(written, (0, tokens - len(written))))
        self.sources, self.targets = sent(sources), sent(np.pad(targets, (0, tokens * heads - len(targets))))

        kernel: Callable[..., Kernel] = _fused
        if cache.by_head:
            most = max(len(bucket.members) * bucket.keys for bucket in buckets)
            kernel = partial(_two_products, scratch=states.new_empty(most * heads, width))
        self.kernels = []
        for bucket, *parts in zip(buckets, self.rows.split(sizes), self.output.split(sizes), strict=True):
            own_slots, visible = map(sent, bucket.padded(segments))
            rows, output = (part.view(len(visible), heads, -1, width) for part in parts)
            self.kernels.append(kernel(rows, output, own_slots, visible))

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """Store the layer's keys and values, and attend. All are by token, head and dimension."""
        keys, values = self.cache.layers[layer]
        keys[self.written], values[self.written] = key, value
        if self.cache.by_head:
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
    packed_attention: Attention | None = None,
    **kwargs: Any,
) -> tuple[Tensor, Tensor | None]:
    """Transformers' attention interface. Without `packed_attention`, plain attention."""
    if packed_attention is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    return packed_attention.attend(module.layer_idx, query, key, value, kwargs["scaling"]), None


AttentionInterface.register(IMPLEMENTATION, attend)
AttentionMaskInterface.register(IMPLEMENTATION, sdpa_mask)


@dataclass
class Bucket:
    members: list[int]
    rows: int
    keys: int

    def growth(self, rows: int) -> int:
        """What it would cost to add a member with so many rows."""
        size = len(self.members)
        return ((size + 1) * max(rows, self.rows) - size * self.rows + FETCH) * self.keys

    def padded(self, segments: list[Segment]) -> tuple[np.ndarray, np.ndarray]:
        """Each member's slots, and which of them each of its rows sees. Padding rows see the first."""
        slots = np.empty((len(self.members), self.keys), int)
        visible = np.zeros((len(self.members), self.rows, self.keys), bool)
        visible[..., 0] = True
        for i, member in enumerate(self.members):
            segment = segments[member]
            size, length = segment.visible.shape
            slots[i, :length], slots[i, length:] = segment.slots, segment.slots[0]
            visible[i, :size, :length] = segment.visible
        return slots, visible


def bucketed(segments: list[Segment], device: str) -> list[Bucket]:
    """Longest first, a document joins the bucket that it adds least to, unless one of its own costs less."""
    shapes = [(_rounded(len(s.slots), 64), _rounded(len(s.visible), 1)) for s in segments]
    buckets: list[Bucket] = []
    for member in sorted(range(len(shapes)), key=shapes.__getitem__, reverse=True):
        keys, rows = shapes[member]
        best, least = None, OVERHEAD[device] + (rows + FETCH) * keys
        for bucket in buckets:
            if bucket.growth(rows) < least and (len(bucket.members) + 1) * bucket.keys <= MOST_KEYS[device]:
                best, least = bucket, bucket.growth(rows)
        if best:
            best.members.append(member)
            best.rows = max(best.rows, rows)
        else:
            buckets.append(Bucket([member], rows, keys))
    return buckets


def places(buckets: list[Bucket], segments: list[Segment], heads: int) -> np.ndarray:
    """Where each token's heads go, when rows are laid out by bucket, member, head and row."""
    starts, strides, done = np.zeros(len(segments), int), np.zeros(len(segments), int), 0
    for bucket in buckets:
        for member in bucket.members:
            starts[member], strides[member] = done, bucket.rows
            done += heads * bucket.rows
    sizes = np.array([len(segment.visible) for segment in segments])
    first_head = np.arange(sizes.sum()) + (starts - (sizes.cumsum() - sizes)).repeat(sizes)
    return (first_head[:, None] + np.outer(strides.repeat(sizes), range(heads))).ravel()


def _rounded(size: int, grain: int) -> int:
    """Up to 1, 2, ... 8, 10, 12, 14, 16, 20 ... and the grain: oneDNN compiles a kernel for each shape."""
    return size + -size % max(grain, 1 << max(0, size.bit_length() - 3))


def _fused(rows: Tensor, output: Tensor, slots: Tensor, visible: Tensor) -> Kernel:
    """Torch's own kernel, for keys and values by slot, head and dimension.

    `rows` and `output` are by document, key head, row and dimension, `slots` by document and key, and
    `visible` by document, token and key. A token has a row for each query head that shares the key head.
    """
    group = rows.shape[2] // visible.shape[1]
    mask = torch.where(visible, 0, -torch.inf).to(rows).repeat_interleave(group, 1)[:, None]

    def fetched(states: Tensor) -> Tensor:
        return states.index_select(0, slots.flatten()).unflatten(0, slots.shape).transpose(1, 2)

    def kernel(keys: Tensor, values: Tensor, scale: float) -> None:
        # Not cuDNN's, which is compiled anew for every shape.
        with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            output.copy_(
                scaled_dot_product_attention(rows, fetched(keys), fetched(values), mask, scale=scale)
            )

    return kernel


def _two_products(rows: Tensor, output: Tensor, slots: Tensor, visible: Tensor, scratch: Tensor) -> Kernel:
    """The same on a CPU in a third of the time, for keys and values as arrays by head, slot and dimension.

    All buckets fetch theirs into the same `scratch`, which so stays in the processor's cache.
    """
    documents, heads, _, width = rows.shape
    as_values = scratch[: slots.numel() * heads].view(documents * heads, -1, width)
    as_keys, fetched = as_values.mT, array(as_values.unflatten(0, (documents, heads)))
    rows, output, own, seen = rows.flatten(0, 1), output.flatten(0, 1), slots.numpy(), visible.numpy()

    def kernel(keys: np.ndarray, values: np.ndarray, scale: float) -> None:
        fetch(keys, own, fetched)
        weights = torch.bmm(rows, as_keys)
        softmax(array(weights), seen, scale)
        fetch(values, own, fetched)
        torch.bmm(weights, as_values, out=output)

    return kernel
