"""Fuse a style with any model's samples: votes become evidence, and absent phrases become candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from kpgen.aggregation import keyed_samples
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.evaluation.matching import Matcher
from kpgen.styles import memory as m
from kpgen.styles.candidates import hashes_of
from kpgen.styles.chances import Chances
from kpgen.styles.logistic import logit, regress, sigmoid
from kpgen.styles.style import Arrays, Style

_UNLISTED = 0.01  # the style's stand-in probability for a voted phrase that is not its candidate
_PULL = 2.0


class Votes(NamedTuple):
    """The distinct phrases of one document's samples."""

    keys: list[str]
    phrases: list[str]
    present: list[bool]
    shares: np.ndarray  # of the samples that have a phrase
    early: np.ndarray  # the same, with each vote counting less the later it stands in its list
    words_in_text: np.ndarray  # the share of a phrase's words
    samples: int


def votes_of(samples: pd.DataFrame, docs: pd.DataFrame) -> Iterable[Votes]:
    matcher = Matcher(CONVENTIONS["standard"])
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
    both, present, absent = _evidence(own, votes, style)
    logits = np.where(both.present, present @ style.fusion["present"], absent @ style.fusion["absent"])
    return both._replace(probabilities=sigmoid(logits))


def fit_fusion(cases: Iterable[tuple[Style, Chances, Votes, np.ndarray]]) -> Arrays:
    """Weights for all styles, from their chances, the votes and the gold's hashes of unseen documents."""
    rows = []
    for style, own, votes, gold in cases:
        if votes.keys:
            both, present, absent = _evidence(own, votes, style)
            rows.append((both.present, np.isin(both.hashes, gold), present, absent))
    is_present, is_gold, present, absent = map(np.concatenate, zip(*rows, strict=True))
    # Without evidence to the contrary, the style's logit stands, and an absent phrase is unlikely.
    priors = np.eye(present.shape[1])[0], -4 * np.eye(absent.shape[1])[0]
    return {
        "present": regress(present[is_present], is_gold[is_present], priors[0], _PULL),
        "absent": regress(absent[~is_present], is_gold[~is_present], priors[1], _PULL),
    }


def _evidence(own: Chances, votes: Votes, style: Style) -> tuple[Chances, np.ndarray, np.ndarray]:
    """The candidates followed by the other voted phrases, and for each the columns of both regressions."""
    hashes = hashes_of(votes.keys)
    new = ~np.isin(hashes, own.hashes)
    added = (
        hashes,
        np.array(votes.phrases, object),
        np.full(len(new), _UNLISTED),
        np.array(votes.present),
        ~new,
    )
    both = Chances(*(np.r_[field, more[new]] for field, more in zip(own, added, strict=True)))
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
    trust = np.log(likely / np.sort(both.probabilities)[-8:].mean())
    # The last lets a vote count for more where the style doubts, since there it is news.
    present = [logits, ones, weight, weight * trust, weight * (logits + 2) / 3]

    remembered = [memory.look_up(both.hashes)[:, m.GOLD] for memory in style.memories]
    absent = [ones, ones * trust, weight, weight / votes.samples, early, spread(votes.words_in_text)]
    absent += [words == 1, words > 3, remembered[0] > 0, remembered[1] > 0, np.log1p(remembered[0])]
    return both._replace(loose=both.loose & (share == 0)), np.array(present).T, np.array(absent).T
