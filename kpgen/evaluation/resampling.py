"""Scores of resampled collections, computed from per-document terms without matching again.

Every score is the harmonic mean of the means of two terms: precision and recall for the F1 of means, and
one value twice for a plain mean. Terms have the shape (documents, scores, 2).
"""

from collections.abc import Iterator

import numpy as np

RESAMPLES = 5000
LEVEL = 0.95
_BLOCK = 2_000_000  # weights held at once, whatever the number of documents


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, and 0 where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def harmonic(terms: np.ndarray) -> np.ndarray:
    """The harmonic mean of the pairs along the last axis."""
    first, second = terms[..., 0], terms[..., 1]
    return np.where(first == second, first, ratio(2 * first * second, first + second))


def bootstrap(terms: np.ndarray, seed: int = 0) -> np.ndarray:
    """The scores of each resample of the documents. The draws depend on their number and the seed alone."""
    documents = len(terms)
    random = np.random.default_rng(seed)
    sums = []
    for size in _blocks(documents):
        weights = np.empty((size, documents))
        for row, drawn in zip(weights, random.integers(documents, size=weights.shape), strict=True):
            row[:] = np.bincount(drawn, minlength=documents)
        sums.append(weights @ terms.reshape(documents, -1))
    return harmonic(np.concatenate(sums).reshape(RESAMPLES, -1, 2) / documents)


def swapped(first: np.ndarray, second: np.ndarray, seed: int = 0) -> np.ndarray:
    """The differences between two systems' scores when a coin decides, for each document, which is which."""
    documents = len(first)
    random = np.random.default_rng(seed)
    gaps = (first - second).reshape(documents, -1) / documents
    moved = [random.integers(2, size=(size, documents), dtype=bool) @ gaps for size in _blocks(documents)]
    shift = np.concatenate(moved).reshape(RESAMPLES, -1, 2)
    return harmonic(first.mean(axis=0) - shift) - harmonic(second.mean(axis=0) + shift)


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The central 95% of one score's resampled values."""
    low, high = np.quantile(resampled, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)


def _blocks(documents: int) -> Iterator[int]:
    size = max(1, _BLOCK // documents)
    return (min(size, RESAMPLES - done) for done in range(0, RESAMPLES, size))
