"""A served model's normalisations and gates on a CPU, each as one compiled loop."""

from typing import Any

import numpy as np
from numpy import float32
from torch import Tensor, nn

from kpgen.engine.cpu.loops import exp, loop, read, rows_of, write
from kpgen.engine.cpu.packing import joined


def fuse(model: Any) -> None:
    """Replace them in place. A gate that is not SiLU stays as it is."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child).__name__.endswith("RMSNorm"):
                setattr(parent, name, Norm(child))
            elif name == "mlp" and model.config.hidden_act == "silu":
                setattr(parent, name, Gated(child))


class Norm(nn.Module):
    def __init__(self, norm: Any) -> None:
        super().__init__()
        self.gains, self.epsilon = norm.weight.float().numpy().copy(), norm.variance_epsilon

    def forward(self, x: Tensor) -> Tensor:
        output = x.new_empty(x.shape)
        _normalise(rows_of(x.contiguous()), self.gains, self.epsilon, rows_of(output))
        return output


class Gated(nn.Module):
    def __init__(self, mlp: Any) -> None:
        super().__init__()
        self.gate_up = (
            mlp.gate_up_proj if hasattr(mlp, "gate_up_proj") else joined([mlp.gate_proj, mlp.up_proj])
        )
        self.down = mlp.down_proj

    def forward(self, x: Tensor) -> Tensor:
        both = self.gate_up(x)
        output = x.new_empty(*x.shape[:-1], both.shape[-1] // 2)
        _gate(rows_of(both), rows_of(output))
        return self.down(output)


@loop
def _normalise(rows: np.ndarray, gains: np.ndarray, epsilon: float, output: np.ndarray) -> None:
    for number in range(len(rows)):
        row, normalised, squares = rows[number], output[number], float32(0)
        for at in range(len(row)):
            squares += read(row, at) ** 2
        scale = float32(1 / np.sqrt(squares / len(row) + epsilon))
        for at in range(len(row)):
            write(normalised, at, read(row, at) * scale * gains[at])


@loop
def _gate(both: np.ndarray, output: np.ndarray) -> None:
    for number in range(len(both)):
        gates, values, gated = both[number], both[number, output.shape[1] :], output[number]
        for at in range(len(gated)):
            gate = read(gates, at)
            write(gated, at, gate / (float32(1) + exp(-gate)) * read(values, at))
