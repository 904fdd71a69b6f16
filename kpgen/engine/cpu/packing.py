"""Lay a model's weights out once for oneDNN, which otherwise reorders them in every matrix product."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

TYPICAL_ROWS = 128
# Layers that are given the same tensor, in this order, and so can be one product.
SIBLINGS = ("q_proj", "k_proj", "v_proj")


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

    if all(hasattr(module, name) for name in SIBLINGS):
        layers = [getattr(module, name) for name in SIBLINGS]
        both, sizes = joined(layers), [layer.out_features for layer in layers]
        joint = packed(both.weight, both.bias)
        for place, name in enumerate(SIBLINGS):
            setattr(module, name, Sibling(joint, sizes, place))
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, packed(child.weight, None if child.bias is None else child.bias.clone()))
        else:
            pack(child, packed)


def joined(layers: list[nn.Linear]) -> nn.Linear:
    """One layer whose output is theirs side by side."""
    joint = nn.Linear(1, 1, bias=layers[0].bias is not None, device="meta")
    for name, _ in list(joint.named_parameters()):
        setattr(joint, name, nn.Parameter(torch.cat([getattr(layer, name) for layer in layers]), False))
    return joint
