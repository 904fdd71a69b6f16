"""Choose the next tokens for one prompt: by sampling (greedy included) or by beam search.

Sampling uses speculative decoding. Keyphrases mostly repeat the prompt and the other samples, so a draft of
the next tokens is looked up there, and goes through the model along with a row's last token. If the sample
then draws the drafted token, it can draw the next one in the same step. Drafts never change a sample.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from kpgen.engine.cpu.loops import array, block_totals, can_loop
from kpgen.engine.template import Replies
from kpgen.generation.backend import Job, Sample, stream_seed

PATIENCE = 3  # times the median sample's length
FEWEST, SHORT = 5, 64  # fewer samples give no median to trust, and a list this short is never an outlier
ORDERS = (3, 1)  # tokens of context that a draft is looked up by, the most telling first
LONGEST_DRAFT = 8
BLOCK = 256  # tokens of the vocabulary that `draw` chooses among at once

Drawn = tuple[Job, int, Sample]


@dataclass
class Row:
    """A reply so far. Samples that agree up to here share one row."""

    tokens: list[int] = field(default_factory=list)
    logprob: float = 0.0
    parent: int = 0  # the place, in the step before, of the token that its last one follows
    numbers: list[int] = field(default_factory=list)
    draft: list[int] = field(default_factory=list)


class Sampling:
    """Independent samples. The search is over when no row is left."""

    def __init__(self, prompt: np.ndarray, job: Job, replies: Replies, end_outliers: bool = False) -> None:
        """`end_outliers` ends the samples that run far longer than the median one."""
        self.job, self.replies, decoding = job, replies, replies.decoding
        self.end_outliers, self.limit = end_outliers, decoding.max_tokens
        self.lengths: list[int] = []  # of the samples that have ended
        self.rows = [Row(numbers=list(job.numbers))]
        self.streams = {n: np.random.default_rng(stream_seed(decoding.seed, job.key, n)) for n in job.numbers}
        self.drafter = Drafter(prompt.tolist())

    @property
    def width(self) -> int:
        """The most rows that a later step can have."""
        return len(self.streams)

    def speculate(self, worth: float) -> None:
        """Draft where it pays. A step saved is `worth` so many rows, but only the longest row saves one."""
        for row in self.rows:
            room = self.limit - len(row.tokens) - 1
            row.draft = self.drafter.draft(row.tokens, len(self.rows) / worth, room)

    @staticmethod
    def advance(searches: Sequence[Sampling], logits: Tensor) -> Iterator[Drawn]:
        """Draw a token for all the samples at once, and again for those that drew the drafted one."""
        ready, place = [], 0
        for search in searches:
            first, rows, search.rows = place, search.rows, []
            for row in rows:
                ready.append((search, row, first, place))
                place += 1 + len(row.draft)
        while ready:
            places = [place for *_, place in ready]
            owners = [i for i, (_, row, *_) in enumerate(ready) for _ in row.numbers]
            streams = [search.streams[number] for search, row, *_ in ready for number in row.numbers]
            decoding = searches[0].replies.decoding
            tokens, logprobs = draw(logits, places, owners, streams, decoding.temperature, decoding.top_p)
            choices = zip(tokens.tolist(), logprobs.tolist(), strict=True)
            drawn, ready = ready, []
            for search, row, first, place in drawn:
                for child in search._children(row, place - first, islice(choices, len(row.numbers))):
                    if sample := search._ended(child):
                        yield from ((search.job, number, sample) for number in child.numbers)
                    elif child.tokens[-1:] == row.draft[:1]:
                        ready.append((search, child, first, place + 1))
                    else:
                        search.rows.append(child)

    def _ended(self, row: Row) -> Sample | None:
        if sample := self.replies.ended(row.tokens, row.logprob, cut=len(row.tokens) >= self.limit):
            for number in row.numbers:
                del self.streams[number]
                self.lengths.append(len(row.tokens))
                if self.end_outliers and len(self.lengths) == max(FEWEST, len(self.job.numbers) // 2):
                    self.limit = min(self.limit, max(SHORT, PATIENCE * max(self.lengths)))
        return sample

    def _children(self, row: Row, place: int, choices: Iterator[tuple[int, float]]) -> Iterator[Row]:
        numbers = defaultdict(list)
        for number, choice in zip(row.numbers, choices, strict=True):
            numbers[choice].append(number)
        for (token, gain), own in numbers.items():
            self.drafter.learn(row.tokens, token)
            yield Row([*row.tokens, token], row.logprob + gain, place, own, row.draft[1:])


class BeamSearch:
    """Beam search as transformers does it by default: ended beams are ranked by mean log-probability."""

    def __init__(self, prompt: np.ndarray, job: Job, replies: Replies) -> None:
        self.job, self.replies, self.width = job, replies, replies.decoding.beams
        self.rows = [Row()]
        self.best: list[tuple[float, Sample]] = []

    def speculate(self, worth: float) -> None:
        """Beams keep in step with each other, so a draft would save nothing."""

    @staticmethod
    def advance(searches: Sequence[BeamSearch], logits: Tensor) -> Iterator[Drawn]:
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


class Drafter:
    """Looks up how a reply may go on, by its last tokens."""

    def __init__(self, prompt: list[int]) -> None:
        # What last followed a context, and how many times running. A change of token counts as none.
        self.seen: dict[tuple[int, ...], tuple[int, int]] = {}
        for end in range(1, len(prompt)):
            self.learn(prompt[max(0, end - ORDERS[0]) : end], prompt[end])

    def learn(self, before: Sequence[int], token: int) -> None:
        for context in _contexts(before):
            last, times = self.seen.get(context, (token, 0))
            self.seen[context] = token, times + 1 if last == token else 0

    def draft(self, before: Sequence[int], odds: float, most: int) -> list[int]:
        """Up to `most` tokens, as long as the odds that all of them are right stay above `odds`."""
        draft: list[int] = []
        chance = 1.0
        while len(draft) < min(most, LONGEST_DRAFT):
            known = [c for c in _contexts([*before[-ORDERS[0] :], *draft]) if c in self.seen]
            token, times = self.seen[known[0]] if known else (0, 0)
            # A close fit to how often such drafts are right: 3 in 4 after three tokens seen once.
            chance *= times and 1 - 1 / (1 + times * len(known[0]))
            if chance <= odds * (1 - chance):
                break
            draft.append(token)
        return draft


def _contexts(before: Sequence[int]) -> list[tuple[int, ...]]:
    return [tuple(before[-order:]) for order in ORDERS if order <= len(before)]


def draw(
    logits: Tensor,
    places: list[int],
    owners: list[int],
    streams: Sequence[np.random.Generator],
    temperature: float,
    top_p: float = 1.0,
) -> tuple[Tensor, Tensor]:
    """A token and its raw log-probability for each stream, from the logits at its owner among `places`.

    An exponential race picks a block of the vocabulary, and a second one a token in it. That takes a few
    hundred random numbers rather than one for every token. Inverting the cumulative distribution would
    take just one, but there rounding noise from the rest of the batch is enough to change a rare token.
    """
    own_places, own = (torch.tensor(numbers, device=logits.device) for numbers in (places, owners))
    normalisers, weights = _totals(logits, own_places, temperature or 1.0)
    if temperature and top_p < 1:
        logits = _nucleus(logits[own_places].float(), temperature, top_p)
        own_places, weights = torch.arange(len(places)).to(own), _block_weights(logits, temperature)
    rows, (size, blocks) = own_places[own], (logits.shape[1], weights.shape[1])
    if temperature == 0:
        tokens = logits[rows].argmax(-1)
    else:
        times = np.stack([stream.standard_exponential(blocks + BLOCK) for stream in streams])
        speeds = torch.from_numpy(1 / times).float().to(weights)
        starts = (weights[own] * speeds[:, :blocks]).argmax(-1) * BLOCK
        members = starts[:, None] + torch.arange(BLOCK, device=logits.device)
        within = logits[rows[:, None], members.clamp(max=size - 1)].float()
        within = (within.masked_fill(members >= size, -torch.inf) / temperature).softmax(-1)
        tokens = starts + (within * speeds[:, blocks:]).argmax(-1)
    return tokens, logits[rows, tokens] - normalisers[own]


def _totals(logits: Tensor, places: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
    """For each place, what turns a logit into a log-probability, and each block's weight when tempered."""
    if can_loop(logits):
        normalisers, weights = block_totals(array(logits.contiguous()), places.numpy(), BLOCK, temperature)
        return torch.from_numpy(normalisers), torch.from_numpy(weights)
    rows = logits[places].float()
    return rows.logsumexp(-1), _block_weights(rows, temperature)


def _block_weights(rows: Tensor, temperature: float) -> Tensor:
    tempered = pad((rows / temperature).softmax(-1), (0, -rows.shape[1] % BLOCK))
    return tempered.view(len(rows), -1, BLOCK).sum(-1)


def _nucleus(rows: Tensor, temperature: float, top_p: float) -> Tensor:
    """The logits of only the likeliest tokens that together reach `top_p` (Holtzman et al., 2020)."""
    chances = (rows / temperature).softmax(-1)
    top = chances.topk(min(BLOCK, rows.shape[1])).values
    least = _least_kept(top, top_p)
    if (wide := top.sum(-1) < top_p).any():  # sorting the whole vocabulary is slow, and seldom needed
        least[wide] = _least_kept(chances[wide].sort(descending=True).values, top_p)
    return rows.masked_fill(chances < least, -torch.inf)


def _least_kept(descending: Tensor, top_p: float) -> Tensor:
    return descending.gather(1, (descending.cumsum(-1)[:, :-1] < top_p).sum(-1, keepdim=True))
