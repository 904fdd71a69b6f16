"""Choose the next tokens for one prompt: by sampling (greedy included) or by beam search."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from torch import Tensor

from kpgen.engine.drawing import draw
from kpgen.engine.guessing import Guesser
from kpgen.engine.replies import Replies
from kpgen.generation.backend import Job, Sample, stream_seed

PATIENCE = 3  # times the median sample's length
FEWEST, SHORT = 5, 64  # fewer samples give no median to trust, and a list this short is never an outlier

Drawn = tuple[Job, int, Sample]


@dataclass
class Row:
    """A reply so far. Samples that agree up to here share one row."""

    tokens: list[int] = field(default_factory=list)
    logprob: float = 0.0
    parent: int = 0  # the place, in the step before, of the token that its last one follows
    numbers: list[int] = field(default_factory=list)
    guess: list[int] = field(default_factory=list)


class Sampling:
    """Independent samples. The search is over when no row is left."""

    def __init__(self, prompt: np.ndarray, job: Job, replies: Replies, impatient: bool = False) -> None:
        """An `impatient` search ends the samples that run far longer than its median one."""
        self.job, self.replies, decoding = job, replies, replies.decoding
        self.impatient, self.limit = impatient, decoding.max_tokens
        self.lengths: list[int] = []  # of the samples that have ended
        self.rows = [Row(numbers=list(job.numbers))]
        self.streams = {n: np.random.default_rng(stream_seed(decoding.seed, job.key, n)) for n in job.numbers}
        self.guesser = Guesser(prompt.tolist())

    @property
    def width(self) -> int:
        """The most rows that a later step can have."""
        return len(self.streams)

    def guess(self, worth: float) -> None:
        """Guess where it pays. A step saved is `worth` so many rows, but only the longest row saves one."""
        for row in self.rows:
            room = self.limit - len(row.tokens) - 1
            row.guess = self.guesser.guess(row.tokens, len(self.rows) / worth, room)

    @staticmethod
    def advance(searches: Sequence["Sampling"], logits: Tensor) -> Iterator[Drawn]:
        """Draw a token for all the samples at once, and again for those that drew what was guessed."""
        ready, place = [], 0
        for search in searches:
            first, rows, search.rows = place, search.rows, []
            for row in rows:
                ready.append((search, row, first, place))
                place += 1 + len(row.guess)
        while ready:
            places = [place for *_, place in ready]
            owners = [i for i, (_, row, *_) in enumerate(ready) for _ in row.numbers]
            streams = [search.streams[number] for search, row, *_ in ready for number in row.numbers]
            tokens, logprobs = draw(logits, places, owners, streams, searches[0].replies.decoding.temperature)
            choices = zip(tokens.tolist(), logprobs.tolist(), strict=True)
            drawn, ready = ready, []
            for search, row, first, place in drawn:
                for child in search._children(row, place - first, islice(choices, len(row.numbers))):
                    if sample := search._ended(child):
                        yield from ((search.job, number, sample) for number in child.numbers)
                    elif child.tokens[-1:] == row.guess[:1]:
                        ready.append((search, child, first, place + 1))
                    else:
                        search.rows.append(child)

    def _ended(self, row: Row) -> Sample | None:
        if sample := self.replies.ended(row.tokens, row.logprob, cut=len(row.tokens) >= self.limit):
            for number in row.numbers:
                del self.streams[number]
                self.lengths.append(len(row.tokens))
                if self.impatient and len(self.lengths) == max(FEWEST, len(self.job.numbers) // 2):
                    self.limit = min(self.limit, max(SHORT, PATIENCE * max(self.lengths)))
        return sample

    def _children(self, row: Row, place: int, choices: Iterator[tuple[int, float]]) -> Iterator[Row]:
        numbers = defaultdict(list)
        for number, choice in zip(row.numbers, choices, strict=True):
            numbers[choice].append(number)
        for (token, gain), own in numbers.items():
            self.guesser.learn(row.tokens, token)
            yield Row([*row.tokens, token], row.logprob + gain, place, own, row.guess[1:])


class BeamSearch:
    """Beam search as transformers does it by default: ended beams are ranked by mean log-probability."""

    def __init__(self, prompt: np.ndarray, job: Job, replies: Replies) -> None:
        self.job, self.replies, self.width = job, replies, replies.decoding.beams
        self.rows = [Row()]
        self.best: list[tuple[float, Sample]] = []

    def guess(self, worth: float) -> None:
        """Beams keep in step with each other, so a guess would save nothing."""

    @staticmethod
    def advance(searches: Sequence["BeamSearch"], logits: Tensor) -> Iterator[Drawn]:
        for search, own in zip(searches, logits.split([len(s.rows) for s in searches]), strict=True):
            search._extend(own.float().log_softmax(-1))
            if not search.rows:
                yield from ((search.job, n, search.best[n][1]) for n in search.job.numbers)

    def _extend(self, logprobs: Tensor) -> None:
        """Keep the likeliest continuations, until no ended beam can be bettered."""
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


Search = Sampling | BeamSearch
