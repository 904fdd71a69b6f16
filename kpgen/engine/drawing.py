"""Draw tokens from the whole vocabulary, each sample from its own random stream."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy import float32
from torch import Tensor
from torch.nn.functional import pad

from kpgen.engine.cpu.loops import LOWEST, array, can_loop, exp, loop, of_ordinal, ordinal, read

BLOCK = 256


def draw(
    logits: Tensor,
    places: list[int],
    owners: list[int],
    streams: Sequence[np.random.Generator],
    temperature: float,
) -> tuple[Tensor, Tensor]:
    """A token and its raw log-probability for each stream, from the logits at its owner among `places`.

    An exponential race picks a block of the vocabulary, and a second one a token in it. That takes a few
    hundred random numbers rather than one for every token. Inverting the cumulative distribution would
    take just one, but there rounding noise from the rest of the batch is enough to change a rare token.
    """
    own_places, own = (torch.tensor(numbers, device=logits.device) for numbers in (places, owners))
    normalisers, weights = _totals(logits, own_places, temperature or 1)
    rows, (size, blocks) = own_places[own], (logits.shape[1], weights.shape[1])
    if temperature == 0:
        tokens = logits[rows].argmax(-1)
    else:
        times = np.stack([stream.standard_exponential(blocks + BLOCK) for stream in streams])
        speeds = torch.from_numpy(1 / times).to(weights)
        starts = (weights[own] * speeds[:, :blocks]).argmax(-1) * BLOCK
        members = starts[:, None] + torch.arange(BLOCK, device=logits.device)
        within = logits[rows[:, None], members.clamp(max=size - 1)].float()
        within = (within.masked_fill(members >= size, -torch.inf) / temperature).softmax(-1)
        tokens = starts + (within * speeds[:, blocks:]).argmax(-1)
    return tokens, logits[rows, tokens] - normalisers[own]


def _totals(logits: Tensor, places: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
    """For each place, what turns a logit into a log-probability, and each block's weight when tempered."""
    blocks = -(-logits.shape[1] // BLOCK)
    if can_loop(logits):
        normalisers, weights = np.empty(len(places), float32), np.empty((len(places), blocks), float32)
        _add_up(array(logits.contiguous()), places.numpy(), 1 / temperature, normalisers, weights)
        return torch.from_numpy(normalisers), torch.from_numpy(weights)
    rows = logits[places].float()
    tempered = pad((rows / temperature).softmax(-1), (0, -logits.shape[1] % BLOCK))
    return rows.logsumexp(-1), tempered.view(len(rows), blocks, BLOCK).sum(-1)


@loop
def _add_up(
    logits: np.ndarray, places: np.ndarray, coldness: float, normalisers: np.ndarray, weights: np.ndarray
) -> None:
    for number, place in enumerate(places):
        row, highest = logits[place], LOWEST
        for at in range(len(row)):
            highest = max(highest, ordinal(read(row, at)))
        top, total = of_ordinal(highest), 0.0
        for block in range(weights.shape[1]):
            members, raw, tempered = row[block * BLOCK : (block + 1) * BLOCK], float32(0), float32(0)
            for at in range(len(members)):
                raw += exp(read(members, at) - top)
                tempered += exp((read(members, at) - top) * float32(coldness))
            total += float(raw)
            weights[number, block] = tempered
        normalisers[number] = top + np.log(total)
