"""Lay a model's weights out once for oneDNN, which otherwise reorders them in every matrix product."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

TYPICAL_ROWS = 128
# Layers that are given the same tensor, in this order, and so can be one product.
SIBLINGS = [("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj")]


class PackedLinear(nn.Module):
    """`nn.Linear` with its weight in oneDNN's blocked layout."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed, self.offset = torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS), bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(x, self.packed, self.offset, "none", [], "")


class Sibling(nn.Module):
    """One layer's part of a joint product. The first makes it, and leaves it on the tensor for the others."""

    def __init__(self, joint: nn.Module, sizes: list[int], place: int) -> None:
        super().__init__()
        self.joint, self.sizes, self.place = joint, sizes, place

    def forward(self, x: Any) -> Tensor:
        if self.place == 0:
            x.parts = self.joint(x).split_with_sizes(self.sizes, -1)
        return x.parts[self.place]


def can_pack(dtype: torch.dtype) -> bool:
    if not (
        torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    ):
        return False
    return dtype == torch.float32 or (
        dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def pack(module: nn.Module, packed: Callable[[Tensor, Tensor | None], nn.Module]) -> None:
    """Replace each linear layer in place."""
    for parameter in module.parameters(recurse=False):
        parameter.data = parameter.data.clone()  # else it keeps the whole weights file mapped

    def joined(layers: list[nn.Linear]) -> nn.Module:
        bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
        return packed(torch.cat([layer.weight for layer in layers]), bias)

    for names in SIBLINGS:
        if all(hasattr(module, name) for name in names):
            layers = [getattr(module, name) for name in names]
            joint, sizes = joined(layers), [layer.out_features for layer in layers]
            for place, name in enumerate(names):
                setattr(module, name, Sibling(joint, sizes, place))
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, joined([child]))
        else:
            pack(child, packed)
