"""Draw tokens from the whole vocabulary, each sample from its own random stream."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

BLOCK = 256


def draw(
    logprobs: Tensor, rows: list[int], streams: Sequence[np.random.Generator], temperature: float
) -> Tensor:
    """One token for each stream, from the row of `logprobs` that `rows` names for it.

    An exponential race picks a block of the vocabulary, and a second one a token in it. That takes a few
    hundred random numbers rather than one for every token. Inverting the cumulative distribution would
    take just one, but there rounding noise from the rest of the batch is enough to change a rare token.
    """
    if temperature == 0:
        return logprobs.argmax(-1)[rows]
    weights = (logprobs / temperature).softmax(-1)
    if short := -weights.shape[1] % BLOCK:
        weights = pad(weights, (0, short))
    weights = weights.view(len(weights), -1, BLOCK)
    blocks = weights.shape[1]
    times = np.stack([stream.standard_exponential(blocks + BLOCK) for stream in streams])
    speeds = torch.from_numpy(1 / times).to(weights)
    block = (weights.sum(-1)[rows] * speeds[:, :blocks]).argmax(-1)
    return block * BLOCK + (weights[rows, block] * speeds[:, blocks:]).argmax(-1)
