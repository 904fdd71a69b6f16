"""Attention over one key/value buffer per document, plugged into transformers' own model classes."""

import math
import mmap
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

IMPLEMENTATION = "kpgen"


@dataclass(frozen=True)
class Segment:
    """One document's part in a step: where its tokens' keys and values go, and what they attend to."""

    size: int
    slots: tuple[Tensor, ...]  # this and the next two hold one view a layer
    keys: tuple[Tensor, ...]
    values: tuple[Tensor, ...]
    mask: Tensor


class Buffer:
    """Keys and values of a prompt, then of every token that any of its samples produced.

    `visible[row]` marks the tokens that a row descends from, so nothing is copied when samples part.
    """

    def __init__(self, states: Tensor, visible: np.ndarray, group: int, spare: int) -> None:
        self.states = states  # layer, key or value, 1, head, token, dimension
        self.visible = visible
        self.group = group  # query heads per key head
        self.spare = spare  # room made beyond the present need

    @classmethod
    def empty(cls, model: PreTrainedModel) -> "Buffer":
        config = model.config
        heads = config.num_key_value_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        shape = (config.num_hidden_layers, 2, 1, heads, 0, width)
        states = torch.empty(shape, dtype=model.dtype, device=model.device)
        return cls(states, np.ones((1, 0), bool), config.num_attention_heads // heads, 0)

    def fork(self, tokens: int, spare: int) -> "Buffer":
        """A copy with room for `tokens` more."""
        other = Buffer(self.states, self.visible, self.group, spare)
        other._move(tokens)
        return other

    @property
    def free(self) -> int:
        """How many more tokens fit without a move."""
        return self.states.shape[4] - self.visible.shape[1]

    def read(self, tokens: int) -> Segment:
        """Append the next `tokens` of the prompt, each of which sees those before it."""
        segment = self._append(self.visible.repeat(tokens, 0), np.tri(tokens, dtype=bool))
        self.visible = self.visible[-1:]
        return segment

    def branch(self, parents: list[int]) -> Segment:
        """Append one token for each new row, which continues the row that `parents` names."""
        return self._append(self.visible[parents], np.eye(len(parents), dtype=bool))

    def _append(self, visible: np.ndarray, among_new: np.ndarray) -> Segment:
        self.visible, size = visible, len(visible)
        if size > self.free:
            self._move(size)
        self.visible = np.hstack([self.visible, among_new])
        end = self.visible.shape[1]
        states = self.states[:, :, :, :, :end]
        mask = np.where(self.visible, np.float32(0), np.float32("-inf")).repeat(self.group, 0)
        return Segment(
            size,
            states[:, :, :, :, end - size :].unbind(),
            states[:, 0].unbind(),
            states[:, 1].unbind(),
            torch.from_numpy(mask).to(states),
        )

    def _move(self, tokens: int) -> None:
        """Move to fresh memory with room for `tokens` more, leaving behind what only ended samples saw."""
        seen = np.asarray(self.visible.any(0))
        kept = np.flatnonzero(seen)
        shape = list(self.states.shape)
        shape[4] = len(kept) + tokens + self.spare
        states = _empty(shape, self.states)
        common = len(seen) if seen.all() else int(seen.argmin())
        states[:, :, :, :, :common] = self.states[:, :, :, :, :common]
        scattered = torch.from_numpy(kept[common:]).to(states.device)
        states[:, :, :, :, common : len(kept)] = self.states.index_select(4, scattered)
        self.states, self.visible = states, self.visible[:, seen]


def _empty(shape: list[int], like: Tensor) -> Tensor:
    """On Linux, memory straight from the system: buffers of ever new sizes fragment the C library's heap."""
    if like.device.type != "cpu" or sys.platform != "linux" or not all(shape):
        return like.new_empty(shape)
    memory = mmap.mmap(-1, math.prod(shape) * like.itemsize, mmap.MAP_PRIVATE)
    with suppress(OSError):  # huge pages save most page faults, where the kernel has them
        memory.madvise(mmap.MADV_HUGEPAGE)
    return torch.frombuffer(memory, dtype=like.dtype).view(shape)


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    segments: list[Segment] | None = None,
    **kwargs: Any,
) -> tuple[Tensor, Tensor | None]:
    """Attention for the packed tokens of several documents; without `segments`, plain attention."""
    if segments is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)
    layer, scale = module.layer_idx, kwargs["scaling"]
    _, heads, tokens, width = key.shape
    group = query.shape[1] // heads
    sizes = [segment.size for segment in segments]
    sizes.append(tokens - sum(sizes))  # padding, which attends to nothing
    *fresh, _ = torch.stack([key, value]).split(sizes, 3)
    torch._foreach_copy_([segment.slots[layer] for segment in segments], fresh)
    # Query heads that share a key head become extra rows, so that its keys are read once.
    rows = query.unflatten(1, (heads, group)).transpose(2, 3).reshape(1, heads, -1, width)
    *parts, padding = rows.split([size * group for size in sizes], 2)
    # Two plain products are a little faster on a CPU, but would round the scores to bfloat16.
    outputs = [
        scaled_dot_product_attention(part, s.keys[layer], s.values[layer], s.mask, scale=scale)
        for s, part in zip(segments, parts, strict=True)
    ]
    output = torch.cat([*outputs, padding], 2).view(1, heads, tokens, group, width)
    return output.transpose(1, 2).reshape(1, tokens, -1, width), None


AttentionInterface.register(IMPLEMENTATION, attend)
AttentionMaskInterface.register(IMPLEMENTATION, sdpa_mask)
