"""Candidates without a tagger: runs of words that cross no punctuation, grouped by their stems."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kpgen.styles import words as w
from kpgen.styles.words import Words

MAX_WORDS = 5
# Words of Chinese and Japanese mostly have no more characters than this.
CHARACTERS_IN_WORD = 3
_MAX_CHARACTERS = MAX_WORDS * CHARACTERS_IN_WORD
_BASE = 0x5851F42D4C957F2D


class Candidates(NamedTuple):
    """The distinct phrases of a passage, and all their occurrences, sorted by phrase and then position."""

    hashes: np.ndarray  # for each candidate
    bounds: np.ndarray  # for each candidate, its first occurrence
    owner: np.ndarray  # for each occurrence, its candidate
    first: np.ndarray  # for each occurrence, its first word
    last: np.ndarray  # and its last


def candidates_of(words: Words) -> Candidates:
    count = len(words.stems)
    joined = words.are(w.JOINED)
    mark = words.are(w.MARK)
    # A hyphen makes any word part of a name: on-line, 2-manifold, trade-off, MPEG-4.
    opens_compound = np.roll(joined & ~mark, -1)
    ends_compound = joined & ~np.roll(mark, 1)
    link = words.are(w.LINK) & joined & np.roll(joined & ~mark, -1)
    function = words.are(w.FUNCTION) & ~np.roll(link, -1) & ~np.roll(link, 1)
    number = words.are(w.NUMBER)
    in_range = (np.roll(number, 1) & joined) | (np.roll(number, -1) & ~ends_compound)
    quantity = number & (words.are(w.FRACTION) | in_range)
    in_loanword = words.are(w.KATAKANA) & np.roll(words.are(w.KATAKANA), 1) & joined
    opens = ~mark & (~(function | number) | opens_compound) & ~in_loanword
    closes = ~mark & (~function | ends_compound) & ~np.roll(in_loanword, -1)
    barrier = (
        (mark & ~link) | quantity | (function & ~words.are(w.CONNECTOR) & ~opens_compound & ~ends_compound)
    )
    size = np.where(words.are(w.UNSPACED), 1, CHARACTERS_IN_WORD) * ~mark

    first, offset = np.indices((count, _MAX_CHARACTERS if words.are(w.UNSPACED).any() else MAX_WORDS + 1))
    last = np.minimum(first + offset, count - 1)
    allowed = (first + offset < count) & opens[first] & closes[last]
    allowed &= ~np.logical_or.accumulate(barrier[last], axis=1)
    allowed &= np.logical_or.accumulate(~words.are(w.FUNCTION | w.NUMBER | w.MARK)[last], axis=1)
    allowed &= size[last].cumsum(axis=1) <= _MAX_CHARACTERS
    hashes = _running_hashes(words.stems[last])[allowed]

    order = np.argsort(hashes, kind="stable")
    distinct, bounds, owner = np.unique(hashes[order], return_index=True, return_inverse=True)
    return Candidates(distinct, bounds, owner, first[allowed][order], last[allowed][order])


def hashes_of(keys: Iterable[str]) -> np.ndarray:
    """The hash that a candidate has, for each phrase's key: its stems, joined by spaces."""
    stems = (np.array([list(map(w.hashed, key.split(" ")))], np.int64) for key in keys)
    return np.array([_running_hashes(row)[0, -1] for row in stems], np.int64)


def _running_hashes(stems: np.ndarray) -> np.ndarray:
    """A hash of each row's first word, first two words and so on. One word keeps its own hash."""
    powers = np.cumprod(np.r_[1, np.full(stems.shape[1] - 1, _BASE)])
    return (stems * powers).cumsum(axis=1)
