"""The KV cache: a slot for each token's keys and values, of which every document in flight holds some."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from kpgen.engine.cpu.loops import can_loop
from kpgen.engine.devices import free_memory, release_memory

PAGE = 32  # slots are lent in runs of this many, which a processor reads faster than scattered ones
SLOTS = {"cpu": 36_000, "cuda": 1_000_000}  # enough for the documents of a full step
SHARE = {"cpu": 0.5, "cuda": 0.7}  # of the free memory
# A GPU's cache starts small and grows as it fills. A CPU's memory costs nothing until it is written.
FIRST_SLOTS = {"cpu": SLOTS["cpu"], "cuda": 1024}


class KVCache:
    """Each layer's states are by key or value, slot, head and dimension. Padding is written to slot 0."""

    def __init__(self, model: PreTrainedModel, wanted: int, share: float) -> None:
        """Its `limit` is `wanted` slots, within `share` of the device's budget."""
        config, self.device, self.dtype = model.config, model.device, model.dtype
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        self.shape = config.num_key_value_heads, width
        slot = config.num_hidden_layers * 2 * config.num_key_value_heads * width * self.dtype.itemsize
        kind = self.device.type
        budget = min(SLOTS[kind], SHARE[kind] * free_memory(self.device) / slot)
        self.limit = max(1, min(wanted, int(share * budget)))
        self.size = min(self.limit, FIRST_SLOTS[kind])
        # The CPU's own kernel rounds scores to the model's precision, as transformers' eager attention does.
        # Qwen2's are too large for that.
        self.by_head = can_loop(next(model.parameters())) and config.model_type != "qwen2"
        self.layers = [self._empty(self.size) for _ in range(config.num_hidden_layers)]
        self.free = list(range(self.size, 0, -1))

    @property
    def room(self) -> int:
        """The slots that can be taken without passing the limit."""
        return len(self.free) + max(0, self.limit - self.size)

    def take(self, count: int) -> list[int]:
        """At least `count` slots. If there is no room for them, the cache grows past its limit."""
        count += -count % PAGE
        if count > len(self.free):
            size = self.size + max(count, self.size // 2)
            self._grow(min(size, self.limit) if count <= self.room else size)
        return [self.free.pop() for _ in range(count)]

    def close(self) -> None:
        self.layers.clear()
        release_memory(self.device)

    def _grow(self, size: int) -> None:
        """A layer at a time, so that the old cache and the new one need not both fit."""
        for layer in range(len(self.layers)):
            grown = self._empty(size)
            grown[:, : 1 + self.size] = self.layers[layer]
            self.layers[layer] = grown
        release_memory(self.device)
        self.free[:0], self.size = range(size, self.size, -1), size

    def _empty(self, size: int) -> Tensor:
        layout = (0, 2, 1, 3) if self.by_head else (0, 1, 2, 3)
        return torch.empty_permuted((2, 1 + size, *self.shape), layout, dtype=self.dtype, device=self.device)


@dataclass(frozen=True)
class Segment:
    """One document's part in a step: the slots that its new tokens attend to, their own being the last."""

    slots: np.ndarray
    visible: np.ndarray  # new token, slot

    @property
    def positions(self) -> list[int]:
        return (self.visible.sum(1) - 1).tolist()


class SlotTable:
    """The slots of a prompt, then of every token that its unfinished samples produced.

    `visible[i]` marks what the last step's token i descends from, so nothing is copied when samples part.
    """

    def __init__(self, cache: KVCache, prefix: np.ndarray, room: int) -> None:
        self.cache, self.slots, self.visible = cache, prefix, np.ones((1, len(prefix)), bool)
        self.borrowed = self.peak = len(prefix)
        self.spare = cache.take(room)

    def extend(self, parents: list[int], lengths: list[int]) -> Segment:
        """Append runs of tokens, each after one of the last step's. What none descends from is dropped."""
        visible, size = self.visible[parents], sum(lengths)
        if not (seen := visible.any(0)).all():
            self.spare += self.slots[~seen].tolist()
            self.slots, visible = self.slots[seen], visible[:, seen]
        if size > len(self.spare):
            self.spare += self.cache.take(size - len(self.spare))
        self.slots = np.concatenate([self.slots, self.spare[:size]])
        del self.spare[:size]
        self.peak = max(self.peak, len(self.slots))
        runs = np.arange(len(parents)).repeat(lengths)
        self.visible = np.concatenate([visible[runs], np.tril(runs[:, None] == runs)], axis=1)
        return Segment(self.slots, self.visible)

    def read(self, tokens: int) -> Segment:
        """Append the next `tokens` of the prompt, of which only the last can be continued."""
        segment = self.extend([0], [tokens])
        self.visible = self.visible[-1:]
        return segment

    def release(self) -> None:
        self.cache.free += sorted(self.slots[self.borrowed :].tolist() + self.spare, reverse=True)
