"""Paper A's four ways to merge samples. Each takes lists of keys, best sample first, and gives one order."""

from collections import Counter
from itertools import chain, zip_longest
from random import Random

Samples = list[list[str]]


def concat(samples: Samples) -> list[str]:
    """The samples end to end, keeping first occurrences."""
    return list(dict.fromkeys(chain.from_iterable(samples)))


def interleave(samples: Samples) -> list[str]:
    """All first phrases, then all second ones, and so on, keeping first occurrences."""
    return list(filter(None, dict.fromkeys(chain.from_iterable(zip_longest(*samples)))))


def frequency_order(samples: Samples, votes: Counter[str]) -> list[str]:
    """Phrases that more samples hold come first. The sort is stable, so ties stay interleaved."""
    return sorted(interleave(samples), key=votes.__getitem__, reverse=True)


def union(samples: Samples, seed: str) -> list[str]:
    """The paper's union is a set. Its order here is a shuffle that owes nothing to the samples' order."""
    keys = sorted(set(chain.from_iterable(samples)))
    Random(seed).shuffle(keys)  # a string seeds by its SHA-512, not by `hash`
    return keys
