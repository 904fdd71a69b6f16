"""Where keys and values live: one pool of slots, a token each, of which every document holds some."""

from dataclasses import dataclass

import numpy as np
import psutil
import torch
from transformers import PreTrainedModel

from kpgen.engine.cpu.loops import can_loop

LOT = 32  # slots are lent in runs of this many, which a processor reads faster than scattered ones
SLOTS = {"cpu": 36_000, "cuda": 1_000_000}  # enough for the documents of a full step
SHARE = {"cpu": 0.5, "cuda": 0.7}  # of the free memory


class Pool:
    """Keys and values by layer, key or value, slot, head and dimension. Padding is written to slot 0."""

    def __init__(self, model: PreTrainedModel, wanted: int, share: float) -> None:
        """At most `wanted` slots, within `share` of the device's budget."""
        config = model.config
        layers, heads = config.num_hidden_layers, config.num_key_value_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        slot = layers * 2 * heads * width * model.dtype.itemsize
        device = model.device.type
        size = max(
            1, min(wanted, int(share * min(SLOTS[device], SHARE[device] * _free(model.device) / slot)))
        )
        # The plain kernel rounds scores to the model's precision, as transformers' eager attention does.
        # Qwen2's are too large for that.
        self.by_head = can_loop(next(model.parameters())) and config.model_type != "qwen2"
        self.layout = (0, 1, 3, 2, 4) if self.by_head else (0, 1, 2, 3, 4)
        shape = (layers, 2, 1 + size, heads, width)
        self.states = torch.empty_permuted(shape, self.layout, dtype=model.dtype, device=model.device)
        self.free = list(range(size, 0, -1))

    @property
    def size(self) -> int:
        return self.states.shape[2] - 1

    def take(self, count: int) -> list[int]:
        """At least `count` slots. If fewer are free, the pool grows past its budget."""
        count += -count % LOT
        if count > len(self.free):
            old, size = self.states, self.size
            shape = (len(old), 2, 1 + size + max(count, size // 2), *old.shape[3:])
            self.states = torch.empty_permuted(shape, self.layout, dtype=old.dtype, device=old.device)
            self.states[:, :, : 1 + size] = old
            self.free[:0] = range(self.size, size, -1)
        return [self.free.pop() for _ in range(count)]


def _free(device: torch.device) -> int:
    if device.type == "cpu":
        return psutil.virtual_memory().available
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]


@dataclass(frozen=True)
class Segment:
    """One document's part in a step: the slots that its new tokens attend to, their own being the last."""

    slots: np.ndarray
    visible: np.ndarray  # new token, slot

    @property
    def positions(self) -> list[int]:
        return (self.visible.sum(1) - 1).tolist()


class Buffer:
    """The slots of a prompt, then of every token that its unfinished samples produced.

    `visible[i]` marks what the last step's token i descends from, so nothing is copied when samples part.
    """

    def __init__(self, pool: Pool, opening: np.ndarray, room: int) -> None:
        self.pool, self.slots, self.visible = pool, opening, np.ones((1, len(opening)), bool)
        self.borrowed = self.peak = len(opening)
        self.spare = pool.take(room)

    def extend(self, parents: list[int], lengths: list[int]) -> Segment:
        """Append runs of tokens, each after one of the last step's. What none descends from is dropped."""
        visible, size = self.visible[parents], sum(lengths)
        if not (seen := visible.any(0)).all():
            self.spare += self.slots[~seen].tolist()
            self.slots, visible = self.slots[seen], visible[:, seen]
        if size > len(self.spare):
            self.spare += self.pool.take(size - len(self.spare))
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
        self.pool.free += sorted(self.slots[self.borrowed :].tolist() + self.spare, reverse=True)
