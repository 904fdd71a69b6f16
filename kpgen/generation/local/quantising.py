"""Matrix products in int8 on x86, with a scale for each token and each output, and no calibration.

A few channels of a language model's activations are far larger than the rest, and would use up a token's
whole range. So activations and weights are first turned by the same Hadamard matrix, which leaves their
product as it was and spreads each channel over a block of them (Ashkboos et al. 2024, QuaRot).
"""

import math
from functools import cache

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from kpgen.models.packing import PackedLinear

BLOCK = 64
ZERO = 128  # activations are unsigned, since oneDNN has no fast kernel for signed ones


class QuantisedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.block, self.offset = math.gcd(weight.shape[1], BLOCK), bias
        levels, steps = self._turned(weight, 2 ** (weight_bits() - 1) - 1)
        self.product = _Product(levels.round_().to(torch.int8), steps.flatten() / self.block)

    def forward(self, x: Tensor) -> Tensor:
        levels, steps = self._turned(x, 127)
        # Adding 2**23 rounds a float to a whole number and leaves that in its lowest bits.
        unsigned = levels.add_(2**23 + ZERO).view(torch.int32).to(torch.uint8)
        output = self.product(unsigned, x.dtype).mul_(steps.to(x.dtype))
        return output if self.offset is None else output.add_(self.offset)

    def _turned(self, x: Tensor, highest: int) -> tuple[Tensor, Tensor]:
        """Each row, turned and scaled to lie within `highest` of 0, and what 1 then stands for."""
        turned = _turn(self.block, x.dtype).forward(x.reshape(-1, self.block)).view(x.shape).float()
        steps = turned.amax(-1, True).maximum(-turned.amin(-1, True)).clamp_(min=1e-20).div_(highest)
        return turned.mul_(steps.reciprocal()), steps


class _Product:
    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        self.weight = torch.ops.onednn.qlinear_prepack(levels, None), scales, torch.zeros_like(scales).long()

    def __call__(self, unsigned: Tensor, dtype: torch.dtype) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, ZERO, *self.weight, None, 1.0, 0, dtype, "none", [], ""
        )


@cache
def _turn(block: int, dtype: torch.dtype) -> PackedLinear:
    return PackedLinear(torch.tensor(hadamard(block), dtype=dtype), None)


@cache
def weight_bits() -> int:
    """8, or 7 on a CPU without VNNI, which adds pairs of products in 16 bits and so saturates."""
    product = _Product(torch.full((BLOCK, BLOCK), 127, dtype=torch.int8), torch.ones(BLOCK))
    highest = product(torch.full((BLOCK, BLOCK), ZERO + 127, dtype=torch.uint8), torch.float32)
    return 8 if (highest == BLOCK * 127**2).all() else 7
