"""Replace a model's layers by faster ones for x86. Every private call into torch is here.

Each such call is tried once, and where it is missing or gives a wrong answer the model keeps its own layers.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from kpgen.engine.cpu import loops
from kpgen.engine.cpu.loops import rows_of

TYPICAL_ROWS = 128
# Layers that are given the same tensor, in this order, and so can be one product.
SIBLINGS = ("q_proj", "k_proj", "v_proj")
SPREAD = 64  # channels that the rotation spreads each one over, and the factor by which a product grows
ZERO = 128  # quantised activations are unsigned, since oneDNN has no fast kernel for signed ones
_UNAVAILABLE = (AttributeError, RuntimeError, TypeError)  # what a dropped or changed operator raises


@cache
def can_pack(dtype: torch.dtype) -> bool:
    """Whether `PackedLinear` works at this precision, with this processor and this torch."""
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (x86 and torch.backends.mkldnn.is_available() and dtype in (torch.float32, torch.bfloat16)):
        return False
    weight = torch.ones(8, 8, dtype=dtype, device="cpu").tril()
    try:
        return PackedLinear(weight, None)(torch.eye(8).to(weight)).equal(weight.T)
    except _UNAVAILABLE:
        return False


@cache
def weight_bits(dtype: torch.dtype = torch.float32) -> int:
    """Of a `QuantisedLinear`, or 0 where that does not work at this precision.

    A CPU without VNNI gets 7, since it adds pairs of products in 16 bits and so saturates at 8.
    """
    for bits, highest in ((8, 127), (7, 63)):
        try:
            product = _Int8Product(torch.full((64, 64), highest, dtype=torch.int8), torch.ones(64))
            found = product(torch.full((64, 64), ZERO + 127, dtype=torch.uint8), dtype)
        except _UNAVAILABLE:
            break
        if ((found.float() / (64 * 127 * highest) - 1).abs() < 0.01).all():
            return bits
    return 0


def has_bfloat16_instructions() -> bool:
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()  # before torch had a public call


def fastest_linear(weight: Tensor, bias: Tensor | None, int8: bool = False) -> nn.Module:
    """A frozen linear layer: in `int8` if that is allowed and works here, and else at its own precision."""
    if int8 and can_pack(weight.dtype) and weight_bits(weight.dtype):
        return QuantisedLinear(weight, bias)
    if can_pack(weight.dtype):
        return PackedLinear(weight, bias)
    plain = nn.Linear(1, 1, bias=False, device="meta")
    plain.weight = nn.Parameter(weight, False)
    plain.register_parameter("bias", None if bias is None else nn.Parameter(bias, False))
    return plain


def pack(module: nn.Module, packed: Callable[[Tensor, Tensor | None], nn.Module]) -> None:
    """Replace each linear layer in place."""
    for parameter in module.parameters(recurse=False):
        parameter.data = parameter.data.clone()  # else it keeps the whole weights file mapped

    if all(hasattr(module, name) for name in SIBLINGS):
        layers = [getattr(module, name) for name in SIBLINGS]
        both, sizes = _joined(layers), [layer.out_features for layer in layers]
        joint = packed(both.weight, both.bias)
        for place, name in enumerate(SIBLINGS):
            setattr(module, name, Sibling(joint, sizes, place))
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, packed(child.weight, None if child.bias is None else child.bias.clone()))
        else:
            pack(child, packed)


def fuse(model: Any) -> None:
    """Replace each normalisation and gate by one compiled loop. A gate that is not SiLU stays as it is."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child).__name__.endswith("RMSNorm"):
                setattr(parent, name, Norm(child))
            elif name == "mlp" and model.config.hidden_act == "silu":
                setattr(parent, name, Gated(child))


class PackedLinear(nn.Module):
    """`nn.Linear` with its weight laid out once for oneDNN, which otherwise reorders it in every product."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed, self.offset = torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS), bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(x, self.packed, self.offset, "none", [], "")


class QuantisedLinear(nn.Module):
    """`nn.Linear` in int8, with a scale for each token and each output, and no calibration.

    A few channels of a language model's activations are far larger than the rest, and would use up a token's
    whole range. So activations and weights are first rotated by the same Hadamard matrix, which leaves their
    product as it was and spreads each channel over a block of them (Ashkboos et al. 2024, QuaRot).
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.offset = bias
        levels, steps = self._levels(weight, 2 ** (weight_bits() - 1) - 1)
        self.product = _Int8Product((levels - ZERO).view(torch.int8), steps / SPREAD)

    def forward(self, x: Tensor) -> Tensor:
        levels, steps = self._levels(x, 127)
        output = self.product(levels, x.dtype)
        loops.scale_rows(rows_of(output), steps.numpy())
        return output if self.offset is None else output.add_(self.offset)

    def _levels(self, x: Tensor, highest: int) -> tuple[Tensor, Tensor]:
        levels = x.new_empty(x.shape, dtype=torch.uint8)
        steps = loops.quantise(rows_of(x.contiguous()), highest, ZERO, rows_of(levels))
        return levels, torch.from_numpy(steps)


class _Int8Product:
    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        self.weight = torch.ops.onednn.qlinear_prepack(levels, None), scales, torch.zeros_like(scales).long()

    def __call__(self, unsigned: Tensor, dtype: torch.dtype) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, ZERO, *self.weight, None, 1.0, 0, dtype, "none", [], ""
        )


class Sibling(nn.Module):
    """One layer's part of a joint product. The first makes it, and leaves it on the tensor for the others."""

    def __init__(self, joint: nn.Module, sizes: list[int], place: int) -> None:
        super().__init__()
        self.joint, self.sizes, self.place = joint, sizes, place

    def forward(self, x: Any) -> Tensor:
        if self.place == 0:
            x.parts = self.joint(x).split_with_sizes(self.sizes, -1)
        return x.parts[self.place]


class Norm(nn.Module):
    def __init__(self, norm: Any) -> None:
        super().__init__()
        self.gains, self.epsilon = norm.weight.float().numpy().copy(), norm.variance_epsilon

    def forward(self, x: Tensor) -> Tensor:
        output = x.new_empty(x.shape)
        loops.rms_norm(rows_of(x.contiguous()), self.gains, self.epsilon, rows_of(output))
        return output


class Gated(nn.Module):
    def __init__(self, mlp: Any) -> None:
        super().__init__()
        self.gate_up = (
            mlp.gate_up_proj if hasattr(mlp, "gate_up_proj") else _joined([mlp.gate_proj, mlp.up_proj])
        )
        self.down = mlp.down_proj

    def forward(self, x: Tensor) -> Tensor:
        both = self.gate_up(x)
        output = x.new_empty(*x.shape[:-1], both.shape[-1] // 2)
        loops.swiglu(rows_of(both), rows_of(output))
        return self.down(output)


def _joined(layers: list[nn.Linear]) -> nn.Linear:
    """One layer whose output is theirs side by side."""
    joint = nn.Linear(1, 1, bias=layers[0].bias is not None, device="meta")
    for name, _ in list(joint.named_parameters()):
        setattr(joint, name, nn.Parameter(torch.cat([getattr(layer, name) for layer in layers]), False))
    return joint
