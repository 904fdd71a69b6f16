"""A document's phrases with their probabilities, and how those of a long document's passages combine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kpgen.styles.passages import Passage

# However long a document, it is expected to have at most this many times the gold of one passage.
_MOST_GROWTH = 3


class Chances(NamedTuple):
    hashes: np.ndarray
    phrases: np.ndarray
    probabilities: np.ndarray
    present: np.ndarray
    loose: np.ndarray  # see Passage.loose

    @classmethod
    def of(cls, passage: Passage, probabilities: np.ndarray) -> "Chances":
        phrases, present = np.array(passage.spellings(), object), np.ones(len(probabilities), bool)
        return cls(passage.candidates.hashes, phrases, probabilities, present, passage.loose())


NONE = Chances(*(np.zeros(0, kind) for kind in (np.int64, object, float, bool, bool)))


def of_passages(parts: Sequence[Chances]) -> Chances:
    """The root mean square over passages, which favours what recurs and still counts one strong section."""
    if len(parts) < 2:
        return parts[0] if parts else NONE
    every = Chances(*map(np.concatenate, zip(*parts, strict=True)))
    _, first, phrase = np.unique(every.hashes, return_index=True, return_inverse=True)
    combined = np.sqrt(np.bincount(phrase, every.probabilities**2) / len(parts))
    combined *= min(1, _MOST_GROWTH * every.probabilities.sum() / len(parts) / combined.sum())
    return Chances(*(field[first] for field in every))._replace(probabilities=combined)
