"""Matrix products in int8 on x86, with a scale for each token and each output, and no calibration.

A few channels of a language model's activations are far larger than the rest, and would use up a token's
whole range. So activations and weights are first turned by the same Hadamard matrix, which leaves their
product as it was and spreads each channel over a block of them (Ashkboos et al. 2024, QuaRot).
"""

from functools import cache

import numpy as np
import torch
from numpy import float32
from torch import Tensor, nn

from kpgen.engine.cpu.loops import loop, of_ordinal, ordinal, read, rows_of, write

SPREAD = 64  # channels that three turns spread each one over, and the factor by which a product grows
ZERO = 128  # activations are unsigned, since oneDNN has no fast kernel for signed ones


class QuantisedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.offset = bias
        levels, steps = self._levels(weight, 2 ** (weight_bits() - 1) - 1)
        self.product = _Product((levels - ZERO).view(torch.int8), torch.from_numpy(steps) / SPREAD)

    def forward(self, x: Tensor) -> Tensor:
        levels, steps = self._levels(x, 127)
        output = self.product(levels, x.dtype)
        _scale(rows_of(output), steps)
        return output if self.offset is None else output.add_(self.offset)

    def _levels(self, x: Tensor, highest: int) -> tuple[Tensor, np.ndarray]:
        """Each row, turned and rounded to within `highest` of `ZERO`, and what one level stands for."""
        levels = x.new_empty(x.shape, dtype=torch.uint8)
        return levels, _round(rows_of(x.contiguous()), highest, rows_of(levels))


@loop
def _round(rows: np.ndarray, highest: int, levels: np.ndarray) -> np.ndarray:
    steps = np.empty(len(rows), float32)
    row, spare = np.empty(rows.shape[1], float32), np.empty(rows.shape[1], float32)
    for number in range(len(rows)):
        _turn(rows[number], row)
        _turn(row, spare)
        _turn(spare, row)
        rounded, largest = levels[number], ordinal(float32(1e-20))
        for at in range(len(row)):
            largest = max(largest, ordinal(abs(row[at])))
        steps[number] = of_ordinal(largest) / highest
        scale = float32(1) / steps[number]
        for at in range(len(row)):
            rounded[at] = np.int32(row[at] * scale + float32(ZERO + 0.5))
    return steps


@loop
def _turn(row: np.ndarray, turned: np.ndarray) -> None:
    """The Hadamard matrix of order 4 on one channel from each quarter. The four results become neighbours."""
    size = len(row) // 4
    second, third, fourth = row[size:], row[2 * size :], row[3 * size :]
    for at in range(size):
        a, b, c, d = read(row, at), read(second, at), read(third, at), read(fourth, at)
        turned[4 * at], turned[4 * at + 1] = a + b + c + d, a - b + c - d
        turned[4 * at + 2], turned[4 * at + 3] = a + b - c - d, a - b - c + d
    for at in range(4 * size, len(row)):
        turned[at] = 2 * read(row, at)


@loop
def _scale(rows: np.ndarray, steps: np.ndarray) -> None:
    for number, step in enumerate(steps):
        row = rows[number]
        for at in range(len(row)):
            write(row, at, read(row, at) * step)


class _Product:
    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        self.weight = torch.ops.onednn.qlinear_prepack(levels, None), scales, torch.zeros_like(scales).long()

    def __call__(self, unsigned: Tensor, dtype: torch.dtype) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, ZERO, *self.weight, None, 1.0, 0, dtype, "none", [], ""
        )


@cache
def weight_bits() -> int:
    """8, or 7 on a CPU without VNNI, which adds pairs of products in 16 bits and so saturates."""
    product = _Product(torch.full((64, 64), 127, dtype=torch.int8), torch.ones(64))
    highest = product(torch.full((64, 64), ZERO + 127, dtype=torch.uint8), torch.float32)
    return 8 if (highest == 64 * 127**2).all() else 7
