"""The small networks that read the encoder's states: one scores candidates, and one reads words and topic."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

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

    def __init__(self, state_width: int, width: int = WIDTH, styles: int = 1) -> None:
        super().__init__()
        self.width = width
        self.tokens = nn.Linear(state_width, 5 * width)
        self.topic = nn.Linear(state_width, width)
        self.pooled = nn.Linear(2 * width, width)
        self.features = nn.Linear(features.COUNT, width)
        self.hidden = nn.Linear(width, width)
        self.style = nn.Embedding.from_pretrained(torch.zeros(styles, width), freeze=False)
        self.out = nn.Linear(width, styles)
        self.direct = nn.Linear(features.COUNT, styles, bias=False)
        self.dropout = nn.Dropout(0.15)
        nn.init.constant_(self.out.bias, _USUAL_LOGIT)
        nn.init.zeros_(self.direct.weight)

    @classmethod
    def of(cls, weights: Mapping[str, np.ndarray]) -> Head:
        return _loaded(cls, weights, *reversed(weights["topic.weight"].shape))

    def weights(self, style: int = 0) -> dict[str, np.ndarray]:
        """One style's weights."""
        arrays = stored(self)
        return arrays | {name: arrays[name][[style]] for name in _BY_STYLE}

    def forward(self, states: Tensor, batch: Sequence[Described]) -> Tensor:
        """The logit of each candidate, given the states of all the passages' tokens."""
        first, last, passage_of, owner, described, style, lengths = _joined(batch, states.device)
        described = described.float()
        # The largest product is taken at the encoder's precision, which may be a faster one.
        padded = pad(states, (0, 0, 0, -len(states) % _ROW_STEP))
        tokens = linear(padded, self.tokens.weight.to(states), self.tokens.bias.to(states))
        *edges, inside = tokens.float().split(self.width, dim=1)
        running = inside.T.cumsum(1).T if states.is_cuda else inside.cumsum(0)  # CUDA is slow along columns
        sums = running.index_select(0, last) - running.index_select(0, first - 1)
        mean = sums / (last - first + 1)[:, None]
        topic = self.topic(torch.segment_reduce(states.float(), "mean", lengths=lengths))
        occurrences = mean * (1 + topic.index_select(0, passage_of))
        for edge, at in zip(edges, (first, last, first - 1, last + 1), strict=True):
            occurrences = occurrences + edge.index_select(0, at)
        occurrences = gelu(occurrences)

        counts = owner.bincount()[:, None]
        total = occurrences.new_zeros(len(counts), self.width).index_add(0, owner, occurrences)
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


class Probes(nn.Module):
    """What a style reads besides its candidates: each word's class and case, and the passage's topic.

    Fitting leaves it as it is, since neither depends on the annotators.
    """

    def __init__(self, state_width: int, hidden_width: int, topic_width: int) -> None:
        super().__init__()
        self.words = nn.Linear(state_width, 7)  # three classes, three cases, and a weight in the topic
        self.hidden = nn.Linear(state_width + topic_width, hidden_width)
        self.topic = nn.Linear(hidden_width, topic_width)
        self.dropout = nn.Dropout(0.1)

    @classmethod
    def of(cls, weights: Mapping[str, np.ndarray]) -> Probes:
        return _loaded(
            cls, weights, weights["words.weight"].shape[1], *reversed(weights["topic.weight"].shape)
        )

    def forward(self, states: Tensor, batch: Sequence[Passage], keywords: Tensor) -> tuple[Tensor, Tensor]:
        """For each word the logits of its class and of its case, and for each passage its topic.

        `keywords` has, for each passage, the mean vector of the bank's keywords that are likely in it.
        """
        states = states.float()
        weights = linear(states, self.words.weight[-1:], self.words.bias[-1:]).sigmoid()
        lengths = torch.tensor([len(passage.tokens) for passage in batch], device=states.device)
        sums = torch.segment_reduce(torch.cat([states * weights, weights], dim=1), "sum", lengths=lengths)
        return self.word_logits(states, batch), self.topics(sums[:, :-1] / sums[:, -1:], keywords)

    def word_logits(self, states: Tensor, batch: Sequence[Passage]) -> Tensor:
        """A word is read from its first token and its last, which has its ending."""
        starts = np.cumsum([0, *(len(passage.tokens) for passage in batch[:-1])])
        edges = [np.c_[one.first_token, one.last_token] + at for one, at in zip(batch, starts, strict=True)]
        logits = self.words(states)[:, :-1]
        return logits[torch.from_numpy(np.concatenate(edges)).to(states.device)].sum(1).view(-1, 2, 3)

    def topics(self, pooled: Tensor, keywords: Tensor) -> Tensor:
        return self.topic(self.dropout(gelu(self.hidden(torch.cat([pooled, keywords], dim=1))))) + keywords


def stored(network: nn.Module) -> dict[str, np.ndarray]:
    """A network's weights, at the precision in which they are stored."""
    return {name: tensor.cpu().half().numpy() for name, tensor in network.state_dict().items()}


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Repeatable training, which leaves the caller's random numbers and other devices as they were."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


def rate_at(step: int, steps: int) -> float:
    """The share of the learning rate: a short warm-up, then a straight fall."""
    return min((step + 1) / steps / 0.08, 1 - step / steps)


class _Uninitialised(torch.overrides.TorchFunctionMode):
    """New layers draw none of the caller's random numbers. The meta device would import SymPy for that."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return None if getattr(func, "__module__", "") == "torch.nn.init" else func(*args, **kwargs or {})


def _loaded(kind: type, weights: Mapping[str, np.ndarray], *widths: int) -> Any:
    with _Uninitialised():
        network = kind(*widths)
    network.load_state_dict(
        {name: torch.tensor(array).float() for name, array in weights.items()}, assign=True
    )
    return network.eval()


def _joined(batch: Sequence[Described], device: torch.device) -> list[Tensor]:
    """The passages' arrays end to end, with their places renumbered to match."""
    columns, tokens, candidates = [], 0, 0
    for number, (passage, described, style) in enumerate(batch):
        _, _, owner, first, last = passage.candidates
        places = (
            passage.first_token[first] + tokens,
            passage.last_token[last] + tokens,
            np.full_like(owner, number),
        )
        styles = np.full(len(described), style)
        columns.append((*places, owner + candidates, described, styles, [len(passage.tokens)]))
        tokens, candidates = tokens + len(passage.tokens), candidates + len(described)
    return [torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*columns, strict=True)]
