"""Attention's weights on a CPU, where two plain products and this take a third of torch's fused kernel."""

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
