"""Fuse a style with any model's samples: votes become evidence, and absent phrases become candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from kpgen.aggregation import keyed_samples
from kpgen.styles.features import GOLD
from kpgen.styles.ngrams import hashes_of
from kpgen.styles.probabilities import logit, sigmoid
from kpgen.styles.redundancy import Chances
from kpgen.styles.style import Style
from kpgen.styles.wording import ANY, IF_LOOSE, Given

_UNLISTED = 0.01  # the style's stand-in probability for a voted phrase that is not its candidate
_FITTED_MEMORY = 1500  # documents in a style's memory when the weights were fitted


class Votes(NamedTuple):
    """The distinct phrases of one document's samples."""

    keys: list[str]
    phrases: list[str]
    present: list[bool]
    shares: np.ndarray  # of the samples that have a phrase
    early: np.ndarray  # the same, with each vote counting less the later it stands in its list
    words_in_text: np.ndarray  # the share of a phrase's words
    samples: int


def votes_of(samples: pd.DataFrame, docs: pd.DataFrame, style: Style) -> Iterable[Votes]:
    matcher = style.description.matcher
    for text, (keyed, wording) in zip(
        matcher.texts(docs), keyed_samples(samples, docs, matcher), strict=True
    ):
        lists = list(filter(None, keyed))
        votes, early = Counter[str](), defaultdict[str, float](float)
        for keys in lists:
            votes.update(keys)
            for place, key in enumerate(keys):
                early[key] += 1 / (1 + place / 2)
        keys, count = list(votes), max(len(lists), 1)
        in_text = np.array([np.mean(matcher.present(key.split(), text)) for key in keys])
        shares, earliness = (np.array(list(tally.values())) / count for tally in (votes, early))
        yield Votes(
            keys,
            [wording[key] for key in keys],
            matcher.present(keys, text),
            shares,
            earliness,
            in_text,
            count,
        )


def fused(own: Chances, votes: Votes, style: Style) -> Chances:
    if not votes.keys:
        return own
    both, voted, present, absent = evidence(own, votes, style)
    # The bank and the model are two chances for an absent phrase to be found.
    from_bank = np.r_[own.probabilities, np.zeros(len(voted) - len(own.hashes))]
    if_absent = from_bank + (1 - from_bank) * voted * sigmoid(absent @ style.fusion["absent"])
    return both._replace(
        probabilities=np.where(both.present, sigmoid(present @ style.fusion["present"]), if_absent),
        least=np.where(voted & (both.least == IF_LOOSE), ANY, both.least),
    )


def evidence(own: Chances, votes: Votes, style: Style) -> tuple[Chances, np.ndarray, np.ndarray, np.ndarray]:
    """The style's phrases and then the other voted ones, which have a vote, and both regressions' columns."""
    hashes = hashes_of(votes.keys)
    added = Chances.of(Given(votes.phrases), hashes, np.full(len(hashes), _UNLISTED), votes.present)
    both = Chances.joined([own, added.at(~np.isin(hashes, own.hashes))])
    order = both.hashes.argsort()
    at = order[np.searchsorted(both.hashes, hashes, sorter=order)]

    def spread(of_voted: np.ndarray) -> np.ndarray:
        values = np.zeros(len(both.hashes))
        values[at] = of_voted
        return values

    share, early, ones = spread(votes.shares), spread(votes.early), np.ones(len(both.hashes))
    words = spread(np.array([key.count(" ") + 1 for key in votes.keys]))
    logits = logit(both.probabilities)
    # Most phrases of a small model are rambling, so a vote counts for more in a short list.
    weight = np.sqrt(share * 8 / max(votes.shares.sum(), 4))
    # What the style makes of the voted phrases, against its own best, tells a good model from a weak one.
    likely = ((share * both.present) @ both.probabilities + 0.2) / (share @ both.present + 2)
    best = np.sort(both.probabilities[both.present])[-8:]
    trust = np.log(likely / (best.mean() if len(best) else _UNLISTED))
    # The last lets a vote count for more where the style doubts, since there it is news.
    present = [logits, ones, weight, weight * trust, weight * (logits + 2) / 3]

    ours, others = (memory.look_up(both.hashes)[:, GOLD] for memory in style.memories)
    if style.bank:  # whose general memory is far larger
        ours = ours + others * _FITTED_MEMORY / max(len(style.memories[1].documents), _FITTED_MEMORY)
    absent = [ones, ones * trust, weight, weight / votes.samples, early, spread(votes.words_in_text)]
    absent += [words == 1, words > 3, ours.clip(max=1), others > 0, np.log1p(ours)]
    return both, share > 0, np.array(present).T, np.array(absent).T
