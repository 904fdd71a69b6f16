"""Two ways to attend for a bundle of documents. Each is set up once a step, and called once a layer.

`rows` and `output` are by document, key head, row and dimension, `slots` by document and key, and `visible`
by document, token and key. A token has a row for each query head that shares the key head.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from kpgen.models.loops import array
from kpgen.models.softmax import softmax

Kernel = Callable[[Tensor, Tensor, float], None]  # takes a layer's keys and values, and the scores' scale


def fused(rows: Tensor, output: Tensor, slots: Tensor, visible: Tensor) -> Kernel:
    """Torch's own kernel, for keys and values by slot, head and dimension."""
    group = rows.shape[2] // visible.shape[1]
    mask = torch.where(visible, 0, -torch.inf).to(rows).repeat_interleave(group, 1)[:, None]

    def fetched(states: Tensor) -> Tensor:
        return states.index_select(0, slots.flatten()).unflatten(0, slots.shape).transpose(1, 2)

    def kernel(keys: Tensor, values: Tensor, scale: float) -> None:
        # Not cuDNN's, which is compiled anew for every shape.
        with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            output.copy_(
                scaled_dot_product_attention(rows, fetched(keys), fetched(values), mask, scale=scale)
            )

    return kernel


def plain(
    rows: Tensor, output: Tensor, slots: Tensor, visible: Tensor, stride: int, scratch: Tensor
) -> Kernel:
    """Two matrix products, for keys and values in tables where a head starts every `stride` lines.

    All bundles fetch theirs into the same `scratch`, which so stays in the processor's cache.
    """
    heads, width = rows.shape[1], rows.shape[3]
    lines = (slots[:, None] + stride * torch.arange(heads)[:, None]).flatten()
    scratch = scratch[: len(lines)]
    as_values = scratch.view(-1, slots.shape[1], width)
    as_keys = as_values.mT
    rows, output, seen = rows.flatten(0, 1), output.flatten(0, 1), visible.numpy()

    def kernel(keys: Tensor, values: Tensor, scale: float) -> None:
        torch.index_select(keys, 0, lines, out=scratch)
        weights = torch.bmm(rows, as_keys)
        softmax(array(weights), seen, scale)
        torch.index_select(values, 0, lines, out=scratch)
        torch.bmm(weights, as_values, out=output)

    return kernel
