"""The encoder's attention on a CPU, plugged into transformers' own model classes."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import sdpa_mask

from kpgen.engine.cpu.loops import array, softmax

IMPLEMENTATION = "kpgen_encoder"


def attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    """One passage at a time, so that its scores stay in the processor's cache."""
    visible = np.ones((len(query), 1, 1, key.shape[2]), bool) if mask is None else mask.contiguous().numpy()
    outputs = []
    for queries, keys, values, seen in zip(query, key, value, visible, strict=True):
        weights = queries.bmm(keys.mT)
        softmax(array(weights), seen, scaling)
        outputs.append(weights.bmm(values).transpose(0, 1))
    return torch.stack(outputs), None


AttentionInterface.register(IMPLEMENTATION, attend)
AttentionMaskInterface.register(IMPLEMENTATION, sdpa_mask)
