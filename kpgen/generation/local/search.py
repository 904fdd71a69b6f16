"""Choose the next tokens for one prompt: by sampling (greedy included) or by beam search."""

from dataclasses import dataclass, field

import numpy as np
from torch import Tensor

from kpgen.generation.backend import Decoding, Job, Sample, stream_seed
from kpgen.generation.local.drawing import draw
from kpgen.generation.local.replies import Replies


@dataclass
class Row:
    """A reply so far. Samples that agree up to here share one row."""

    tokens: list[int] = field(default_factory=list)
    logprob: float = 0.0
    parent: int = 0  # its place among the rows of the step before
    numbers: list[int] = field(default_factory=list)


class Sampling:
    """Independent samples. The search is over when no row is left."""

    def __init__(self, job: Job, decoding: Decoding, replies: Replies) -> None:
        self.job, self.decoding, self.replies = job, decoding, replies
        self.rows = [Row(numbers=list(job.numbers))]
        self.streams = {n: np.random.default_rng(stream_seed(decoding.seed, job.key, n)) for n in job.numbers}

    @property
    def width(self) -> int:
        """The most rows that a later step can have."""
        return len(self.streams)

    def advance(self, logprobs: Tensor) -> list[tuple[int, Sample]]:
        """Extend every row by a token, and return the samples that end here."""
        parents = [i for i, row in enumerate(self.rows) for _ in row.numbers]
        numbers = [number for row in self.rows for number in row.numbers]
        tokens = draw(logprobs, parents, [self.streams[n] for n in numbers], self.decoding.temperature)
        gains = logprobs[parents, tokens].tolist()
        children: dict[tuple[int, int], Row] = {}
        for parent, token, gain, number in zip(parents, tokens.tolist(), gains, numbers, strict=True):
            if (parent, token) not in children:
                row = self.rows[parent]
                children[parent, token] = Row([*row.tokens, token], row.logprob + gain, parent)
            children[parent, token].numbers.append(number)
        self.rows, ended = [], []
        for row in children.values():
            if sample := self.replies.ended(row.tokens, row.logprob):
                for number in row.numbers:
                    del self.streams[number]
                    ended.append((number, sample))
            else:
                self.rows.append(row)
        return ended


class BeamSearch:
    """Beam search as transformers does it by default: ended beams are ranked by mean log-probability."""

    def __init__(self, job: Job, decoding: Decoding, replies: Replies) -> None:
        self.job, self.replies, self.width = job, replies, decoding.beams
        self.rows = [Row()]
        self.best: list[tuple[float, Sample]] = []

    def advance(self, logprobs: Tensor) -> list[tuple[int, Sample]]:
        """Keep the likeliest continuations, and return all the beams once none can be bettered."""
        totals = logprobs + logprobs.new_tensor([row.logprob for row in self.rows])[:, None]
        # Enough candidates to fill the beam even if every end token of every row is among them.
        top = totals.flatten().topk(min(totals.numel(), self.width * (1 + max(1, len(self.replies.ends)))))
        length, rows = len(self.rows[0].tokens) + 1, []
        for rank, (total, index) in enumerate(zip(top.values.tolist(), top.indices.tolist(), strict=True)):
            parent, token = divmod(index, totals.shape[1])
            tokens = [*self.rows[parent].tokens, token]
            if not (sample := self.replies.ended(tokens, total)):
                rows.append(Row(tokens, total, parent))
            elif rank < self.width:
                self.best.append((total / length, sample))
            if len(rows) == self.width:
                break
        self.best = sorted(self.best, key=lambda beam: -beam[0])[: self.width]
        settled = len(self.best) == self.width and rows and rows[0].logprob / length <= self.best[-1][0]
        self.rows = [] if settled else rows
        return [] if self.rows else [(n, self.best[n][1]) for n in self.job.numbers]


Search = Sampling | BeamSearch
