"""Loops that Numba compiles, each of which does in one pass over memory what takes torch several."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from numba.extending import overload
from numpy import float32, int32, uint32
from torch import Tensor

# Sums may be reordered, which lets a loop use vector instructions. Infinity and NaN keep their meaning.
loop: Any = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
LOWEST = int32(-(2**31))  # below every `ordinal`
STREAMS = 5  # heads fetched side by side: memory serves a few runs at once a third faster than one


def can_loop(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype in (torch.float32, torch.bfloat16)


def array(tensor: Tensor) -> np.ndarray:
    """The same memory, for a loop to `read` and `write`."""
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def rows_of(tensor: Tensor) -> np.ndarray:
    """`array` for a contiguous tensor, with a row for each vector along its last dimension."""
    return array(tensor.view(-1, tensor.shape[-1]))


def read(values: np.ndarray, at: Any) -> Any:
    """Inside a loop: an element, as float32."""


def write(values: np.ndarray, at: Any, value: Any) -> None:
    """Inside a loop: set an element to the nearest value that it can hold."""


@overload(read, strict=False)
def _read(values: Any, at: Any) -> Callable:
    if values.dtype == numba.float32:
        return lambda values, at: values[at]
    return lambda values, at: uint32(values[at] << 16).view(float32)


@overload(write, strict=False)
def _write(values: Any, at: Any, value: Any) -> Callable:
    def whole(values: Any, at: Any, value: Any) -> None:
        values[at] = value

    def upper_half(values: Any, at: Any, value: Any) -> None:
        values[at] = uint32(float32(value).view(uint32) + 0x8000) >> 16

    return whole if values.dtype == numba.float32 else upper_half


@loop
def ordinal(value: float32) -> int32:
    """A whole number that sorts as the value does. A loop finds the greatest of these 15 times as fast."""
    return _flipped(float32(value).view(int32))


@loop
def of_ordinal(number: int32) -> float32:
    return int32(_flipped(number)).view(float32)


@loop
def _flipped(bits: int32) -> int32:
    return int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@loop
def exp(x: float32) -> float32:
    """To float32's precision up to 88, and 0 below -88. The C library's takes one number at a time."""
    x = min(max(x, float32(-88)), float32(88))
    doublings = np.rint(x * float32(1 / np.log(2)))
    rest, series = x - doublings * float32(np.log(2)), float32(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + float32(coefficient)
    return series * int32((int32(doublings) + 127) << 23).view(float32)


@loop
def softmax(scores: np.ndarray, visible: np.ndarray, scale: float) -> None:
    """Scale and normalise in place. `scores` is by head, row and key, and `visible` by owner, row and key.

    Each owner stands for a run of heads, and each of its rows for a run of theirs.
    """
    heads, rows, keys = scores.shape
    weights, tops, totals = np.empty((rows, keys), float32), np.empty(rows, float32), np.empty(rows, float32)
    # Each stage takes all of a head's rows, so that the processor need not wait for one's maximum or sum.
    for head in range(heads):
        owner, group = head * len(visible) // heads, rows // visible.shape[1]
        for row in range(rows):
            highest, token = LOWEST, row // group
            for key in range(keys):
                score = read(scores, (head, row, key)) * float32(scale)
                weights[row, key] = score if visible[owner, token, key] else float32(-np.inf)
                highest = max(highest, ordinal(weights[row, key]))
            tops[row] = of_ordinal(highest)
        for row in range(rows):
            top, total = tops[row], float32(0)
            for key in range(keys):
                weights[row, key] = exp(weights[row, key] - top)
                total += weights[row, key]
            totals[row] = total
        for row in range(rows):
            share = float32(1) / totals[row]
            for key in range(keys):
                write(scores, (head, row, key), weights[row, key] * share)


@loop
def fetch(states: np.ndarray, slots: np.ndarray, output: np.ndarray) -> None:
    """Copy each document's keys or values from the KV cache, which is by head, slot and dimension."""
    for document in range(len(slots)):
        for first in range(0, len(states), STREAMS):
            for key in range(slots.shape[1]):
                slot = slots[document, key]
                for head in range(first, min(first + STREAMS, len(states))):
                    for at in range(states.shape[2]):
                        output[document, head, key, at] = states[head, slot, at]


@loop
def rms_norm(rows: np.ndarray, gains: np.ndarray, epsilon: float, output: np.ndarray) -> None:
    for number in range(len(rows)):
        row, normalised, squares = rows[number], output[number], float32(0)
        for at in range(len(row)):
            squares += read(row, at) ** 2
        scale = float32(1 / np.sqrt(squares / len(row) + epsilon))
        for at in range(len(row)):
            write(normalised, at, read(row, at) * scale * gains[at])


@loop
def swiglu(both: np.ndarray, output: np.ndarray) -> None:
    """Each row of `both` holds the gates, then the values."""
    for number in range(len(both)):
        gates, values, gated = both[number], both[number, output.shape[1] :], output[number]
        for at in range(len(gated)):
            gate = read(gates, at)
            write(gated, at, gate / (float32(1) + exp(-gate)) * read(values, at))


@loop
def block_totals(
    logits: np.ndarray, places: np.ndarray, size: int, temperature: float
) -> tuple[np.ndarray, np.ndarray]:
    """For the logits at each place: their log-sum-exp, and the tempered weight of each block of `size`."""
    normalisers = np.empty(len(places), float32)
    weights = np.empty((len(places), -(-logits.shape[1] // size)), float32)
    coldness = float32(1 / temperature)
    for number, place in enumerate(places):
        row, highest = logits[place], LOWEST
        for at in range(len(row)):
            highest = max(highest, ordinal(read(row, at)))
        top, total = of_ordinal(highest), 0.0
        for block in range(weights.shape[1]):
            members, raw, tempered = row[block * size : (block + 1) * size], float32(0), float32(0)
            for at in range(len(members)):
                raw += exp(read(members, at) - top)
                tempered += exp((read(members, at) - top) * coldness)
            total += float(raw)
            weights[number, block] = tempered
        normalisers[number] = top + np.log(total)
    return normalisers, weights


@loop
def quantise(rows: np.ndarray, highest: int, zero: int, levels: np.ndarray) -> np.ndarray:
    """Rotate each row and round it to within `highest` of `zero`. Returns what one level stands for."""
    steps = np.empty(len(rows), float32)
    row, spare = np.empty(rows.shape[1], float32), np.empty(rows.shape[1], float32)
    for number in range(len(rows)):
        _rotate(rows[number], row)
        _rotate(row, spare)
        _rotate(spare, row)
        rounded, largest = levels[number], ordinal(float32(1e-20))
        for at in range(len(row)):
            largest = max(largest, ordinal(abs(row[at])))
        steps[number] = of_ordinal(largest) / highest
        scale = float32(1) / steps[number]
        for at in range(len(row)):
            rounded[at] = np.int32(row[at] * scale + float32(zero + 0.5))
    return steps


@loop
def _rotate(row: np.ndarray, rotated: np.ndarray) -> None:
    """The Hadamard matrix of order 4 on one channel from each quarter. The four results become neighbours."""
    size = len(row) // 4
    second, third, fourth = row[size:], row[2 * size :], row[3 * size :]
    for at in range(size):
        a, b, c, d = read(row, at), read(second, at), read(third, at), read(fourth, at)
        rotated[4 * at], rotated[4 * at + 1] = a + b + c + d, a - b + c - d
        rotated[4 * at + 2], rotated[4 * at + 3] = a + b - c - d, a - b - c + d
    for at in range(4 * size, len(row)):
        rotated[at] = 2 * read(row, at)


@loop
def scale_rows(rows: np.ndarray, steps: np.ndarray) -> None:
    for number, step in enumerate(steps):
        row = rows[number]
        for at in range(len(row)):
            write(row, at, read(row, at) * step)
