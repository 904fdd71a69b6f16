"""The small network that turns a candidate's encoder states and features into a logit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear, pad

from kpgen.styles import features
from kpgen.styles.passages import Passage

WIDTH = 96
_USUAL_LOGIT = -4.0  # about one candidate in fifty is gold
_ROW_STEP = 256  # oneDNN compiles, and keeps, a kernel for each number of rows
_BY_STYLE = ("style.weight", "out.weight", "out.bias", "direct.weight")


class Described(NamedTuple):
    """What the head reads of one passage, besides its states."""

    passage: Passage
    features: np.ndarray
    style: int = 0


class Head(nn.Module):
    """Each occurrence is read from its edges, their neighbours and its inside; a candidate pools its own.

    Several styles can be trained together. They share all but a bias and the last layer.
    """

    def __init__(self, state_width: int, styles: int = 1) -> None:
        super().__init__()
        self.pieces = nn.Linear(state_width, 5 * WIDTH)
        self.topic = nn.Linear(state_width, WIDTH)
        self.pooled = nn.Linear(2 * WIDTH, WIDTH)
        self.features = nn.Linear(features.COUNT, WIDTH)
        self.hidden = nn.Linear(WIDTH, WIDTH)
        self.style = nn.Embedding.from_pretrained(torch.zeros(styles, WIDTH), freeze=False)
        self.out = nn.Linear(WIDTH, styles)
        self.direct = nn.Linear(features.COUNT, styles, bias=False)
        self.dropout = nn.Dropout(0.15)
        nn.init.constant_(self.out.bias, _USUAL_LOGIT)
        nn.init.zeros_(self.direct.weight)

    @classmethod
    def of(cls, weights: Mapping[str, np.ndarray]) -> "Head":
        with torch.device("meta"):
            head = cls(weights["topic.weight"].shape[1])
        head.load_state_dict(
            {name: torch.tensor(array).float() for name, array in weights.items()}, assign=True
        )
        return head.eval()

    def weights(self, style: int = 0) -> dict[str, np.ndarray]:
        """One style's weights, at the precision in which they are stored."""
        arrays = {name: tensor.cpu().half().numpy() for name, tensor in self.state_dict().items()}
        return arrays | {name: arrays[name][[style]] for name in _BY_STYLE}

    def forward(self, states: Tensor, batch: Sequence[Described]) -> Tensor:
        """The logit of each candidate, given the states of all the passages' pieces."""
        first, last, passage_of, owner, described, style, lengths = _joined(batch, states.device)
        # The largest product is taken at the encoder's precision, which may be a faster one.
        padded = pad(states, (0, 0, 0, -len(states) % _ROW_STEP))
        pieces = linear(padded, self.pieces.weight.to(states), self.pieces.bias.to(states))
        *edges, inside = pieces.float().split(WIDTH, dim=1)
        running = inside.cumsum(0)
        sums = running.index_select(0, last) - running.index_select(0, first - 1)
        mean = sums / (last - first + 1)[:, None]
        topic = self.topic(torch.segment_reduce(states.float(), "mean", lengths=lengths))
        occurrences = mean * (1 + topic.index_select(0, passage_of))
        for edge, at in zip(edges, (first, last, first - 1, last + 1), strict=True):
            occurrences = occurrences + edge.index_select(0, at)
        occurrences = gelu(occurrences)

        counts = owner.bincount()[:, None]
        total = occurrences.new_zeros(len(counts), WIDTH).index_add(0, owner, occurrences)
        pooled = self.dropout(torch.cat([total / counts, total / counts.sqrt()], dim=1))
        hidden = gelu(self.pooled(pooled) + self.features(described) + self.style(style))
        hidden = hidden + gelu(self.hidden(hidden))
        return (self.out(hidden) + self.direct(described)).gather(1, style[:, None])[:, 0].float()

    @torch.no_grad()
    def logits(self, states: Sequence[Tensor], batch: Sequence[Described], size: int = 8) -> list[np.ndarray]:
        """For each passage, the logit of each of its candidates."""
        self.eval()
        starts = range(0, len(batch), size)
        parts = [self(torch.cat(list(states[at : at + size])), batch[at : at + size]) for at in starts]
        ends = np.cumsum([len(item.features) for item in batch])
        return np.split(torch.cat(parts).cpu().numpy(), ends[:-1])


def _joined(batch: Sequence[Described], device: torch.device) -> list[Tensor]:
    """The passages' arrays end to end, with their places renumbered to match."""
    columns, pieces, candidates = [], 0, 0
    for number, (passage, described, style) in enumerate(batch):
        owner = passage.candidates.owner
        places = passage.first_piece + pieces, passage.last_piece + pieces, np.full_like(owner, number)
        styles = np.full(len(described), style)
        columns.append((*places, owner + candidates, described, styles, [len(passage.pieces)]))
        pieces, candidates = pieces + len(passage.pieces), candidates + len(described)
    return [torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*columns, strict=True)]
