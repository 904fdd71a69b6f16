"""Whether one system is really better than another on the same documents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kpgen.evaluation import resampling
from kpgen.evaluation.metrics import Scores

ALPHA = 0.05


@dataclass(frozen=True)
class Difference:
    """A system's score less its baseline's, in points, with its 95% interval and two-sided p-value."""

    value: float
    low: float
    high: float
    p: float


def difference(system: Scores, baseline: Scores, key: str, seed: int = 0) -> Difference:
    """One paired comparison."""
    return differences([(system, baseline, key)], seed)[0]


def differences(comparisons: Sequence[tuple[Scores, Scores, str]], seed: int = 0) -> list[Difference]:
    """Each (system, baseline, key) on one collection, with p-values that are not yet corrected.

    The interval is a paired bootstrap. The p-value comes from a paired randomisation test, which keeps its
    level on a handful of documents, where the bootstrap would call any lead significant.
    """
    if not comparisons:
        return []
    ids = comparisons[0][0].ids.sort_values()
    for system, baseline, _ in comparisons:
        if system.rules != baseline.rules:
            raise ValueError(f"these scores follow different rules: {system.rules} and {baseline.rules}.")
    for report in {report for system, baseline, _ in comparisons for report in (system, baseline)}:
        if not report.ids.sort_values().equals(ids):
            raise ValueError("a paired comparison needs every system scored on the same documents.")
    terms = np.stack([report.terms(key) for *pair, key in comparisons for report in pair], axis=1)
    pairs = [(column, column + 1) for column in range(0, terms.shape[1], 2)]
    return paired(terms, resampling.bootstrap(terms, seed), pairs, seed)


def paired(
    terms: np.ndarray, resampled: np.ndarray, pairs: list[tuple[int, int]], seed: int
) -> list[Difference]:
    """The differences between pairs of scores, given by their columns in `terms` and in its bootstrap."""
    if not pairs:
        return []
    first, second = map(list, zip(*pairs, strict=True))
    scores = resampling.harmonic(terms.mean(axis=0))
    values = scores[first] - scores[second]
    by_chance = resampling.swapped(terms[:, first], terms[:, second], seed)
    # The margin keeps rounding error from turning a tie into a win.
    as_large = (np.abs(by_chance) >= np.abs(values) - 1e-9).sum(axis=0)
    p_values = (as_large + 1) / (resampling.RESAMPLES + 1)
    intervals = map(resampling.interval, (resampled[:, first] - resampled[:, second]).T)
    return [
        Difference(value, low, high, p)
        for value, (low, high), p in zip(values.tolist(), intervals, p_values.tolist(), strict=True)
    ]


def holm(p_values: Iterable[float]) -> list[float]:
    """Holm's correction: the chance of any false finding in the whole family stays below the level."""
    p = np.fromiter(p_values, float)
    order = np.argsort(p)
    p[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)))
    return p.tolist()
