"""Match predictions with the gold once, and keep the counts from which every score follows."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse
from typing import TypeVar

import numpy as np
import pandas as pd

from kpgen.evaluation.conventions import Convention
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.predictions import Answer

T = TypeVar("T")
KINDS = ("present", "absent", "all")
NO_GOLD = (
    "these documents have no gold keyphrases to score against. "
    "Put them in a column called 'keyphrases', as lists or separated by ';', or name theirs with gold=."
)


@dataclass(frozen=True)
class Counts:
    """One list of phrases for each document, reduced to its length and the places of its hits."""

    lengths: np.ndarray
    hit_rows: np.ndarray
    hit_places: np.ndarray  # from 0

    def hits(self, k: float) -> np.ndarray:
        return np.bincount(self.hit_rows[self.hit_places < k], minlength=len(self.lengths))


@lru_cache(maxsize=1)  # the arguments are all that a code depends on, so later calls may share the memos
def _memos(
    convention: Convention, texts: tuple[str, ...], gold: tuple[tuple[str, ...], ...]
) -> tuple[list[dict[str, int]], list[dict[str, int]]]:
    """For each document, the number of each key met so far and the code of each wording.

    Keys are numbered from 1, gold first. A code is twice the number, plus 1 if the phrase is present.
    """
    numbers = [{key: number for number, key in enumerate(dict.fromkeys(["", *keys]))} for keys in gold]
    return numbers, [{} for _ in gold]


class Gold:
    """The documents' gold under one convention, prepared once for any number of systems."""

    def __init__(self, docs: pd.DataFrame, convention: Convention) -> None:
        self.matcher = Matcher(convention)
        self._texts = tuple(self.matcher.texts(docs))
        keys = [self._scored(listed) for listed in self.matcher.gold_keys(docs)]
        if not any(keys):
            raise ValueError(NO_GOLD)
        self._numbers, self._wordings = _memos(convention, self._texts, tuple(map(tuple, keys)))
        self._distinct = np.array([len(set(listed)) for listed in keys])
        total = np.array([len(listed) for listed in keys])
        present = np.array([sum(flags) for flags in map(self.matcher.present, keys, self._texts)])
        self.sizes = {"present": present, "absent": total - present, "all": total}

    def count(self, answers: Sequence[Answer]) -> tuple[dict[str, Counts], dict[str, Counts]]:
        """The counts of each kind, for the whole rankings and for the selected phrases."""
        rankings = [answer.ranking for answer in answers]
        selected = [answer.selected for answer in answers]
        whole = self._count(rankings)
        return whole, whole if selected == rankings else self._count(selected)

    def _codes(self, row: int, phrases: list[str]) -> list[int]:
        """The codes of the scored phrases. Systems agree on much, so each wording is matched once."""
        codes, numbers = self._wordings[row], self._numbers[row]
        if new := list(filterfalse(codes.__contains__, phrases)):
            keys = self.matcher.keys(new)
            flags = self.matcher.present(keys, self._texts[row])
            for phrase, key, present in zip(new, keys, flags, strict=True):
                codes[phrase] = 2 * numbers.setdefault(key, len(numbers)) + present if key else 0
        return self._scored(map(codes.__getitem__, phrases))

    def _scored(self, items: Iterable[T]) -> list[T]:
        return list(
            filter(None, items if self.matcher.convention.repeats == "kept" else dict.fromkeys(items))
        )

    def _count(self, lists: list[list[str]]) -> dict[str, Counts]:
        codes, sizes = array("q"), []
        for listed in map(self._codes, range(len(lists)), lists):
            codes.fromlist(listed)
            sizes.append(len(listed))
        rows = np.repeat(np.arange(len(lists)), sizes)
        numbers, present = np.asarray(codes) >> 1, (np.asarray(codes) & 1).astype(bool)
        # A gold phrase is hit once, however often a convention that keeps repeats lists it.
        golden = np.flatnonzero(numbers <= self._distinct[rows])
        _, first = np.unique(numbers[golden] * len(lists) + rows[golden], return_index=True)
        hit = np.zeros_like(present)
        hit[golden[first]] = True

        # The split into present and absent comes before any cut at k.
        def counts(kind: np.ndarray | slice) -> Counts:
            own_rows, found = rows[kind], np.flatnonzero(hit[kind])
            lengths = np.bincount(own_rows, minlength=len(lists))
            return Counts(lengths, own_rows[found], found - (np.cumsum(lengths) - lengths)[own_rows[found]])

        return {"present": counts(present), "absent": counts(~present), "all": counts(slice(None))}
