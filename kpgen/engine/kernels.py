"""Two ways to attend for a bundle of documents. Each is set up once a step, and called once a layer.

`rows` and `output` are by document, key head, row and dimension, `slots` by document and key, and `visible`
by document, token and key. A token has a row for each query head that shares the key head.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from kpgen.engine.cpu.loops import array, loop, softmax

STREAMS = 5  # heads fetched side by side: memory serves a few runs at once a third faster than one

Kernel = Callable[[Any, Any, float], None]  # takes a layer's keys and values, and the scores' scale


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


def plain(rows: Tensor, output: Tensor, slots: Tensor, visible: Tensor, scratch: Tensor) -> Kernel:
    """Two matrix products on a CPU, for keys and values as arrays by head, slot and dimension.

    All bundles fetch theirs into the same `scratch`, which so stays in the processor's cache.
    """
    documents, heads, _, width = rows.shape
    as_values = scratch[: slots.numel() * heads].view(documents * heads, -1, width)
    as_keys, fetched = as_values.mT, array(as_values.unflatten(0, (documents, heads)))
    rows, output, own, seen = rows.flatten(0, 1), output.flatten(0, 1), slots.numpy(), visible.numpy()

    def kernel(keys: np.ndarray, values: np.ndarray, scale: float) -> None:
        _fetch(keys, own, fetched)
        weights = torch.bmm(rows, as_keys)
        softmax(array(weights), seen, scale)
        _fetch(values, own, fetched)
        torch.bmm(weights, as_values, out=output)

    return kernel


@loop
def _fetch(states: np.ndarray, slots: np.ndarray, output: np.ndarray) -> None:
    for document in range(len(slots)):
        for first in range(0, len(states), STREAMS):
            for key in range(slots.shape[1]):
                slot = slots[document, key]
                for head in range(first, min(first + STREAMS, len(states))):
                    for at in range(states.shape[2]):
                        output[document, head, key, at] = states[head, slot, at]
