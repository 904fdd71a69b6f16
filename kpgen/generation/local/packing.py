"""Lay a model's weights out once for oneDNN, which otherwise reorders them in every matrix product."""

import torch
from torch import Tensor, nn

TYPICAL_ROWS = 128


class PackedLinear(nn.Module):
    """`nn.Linear` with its weight in oneDNN's blocked layout."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = nn.Buffer(torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), TYPICAL_ROWS))
        self.offset = None if linear.bias is None else linear.bias.detach().clone()

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(x, self.packed, self.offset, "none", [], "")


def can_pack(dtype: torch.dtype) -> bool:
    if not (
        torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    ):
        return False
    return dtype == torch.float32 or (
        dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def pack(module: nn.Module) -> None:
    """Replace each linear layer in place."""
    for parameter in module.parameters(recurse=False):
        parameter.data = parameter.data.clone()  # else it keeps the whole weights file mapped
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, PackedLinear(child))
        else:
            pack(child)
