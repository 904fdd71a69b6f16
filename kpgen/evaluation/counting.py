"""Match predictions with the gold once, and keep the counts from which every score follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from kpgen.evaluation.conventions import Convention
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.predictions import Answer

KINDS = ("present", "absent", "all")
NO_GOLD = (
    "these documents have no gold keyphrases to score against. "
    "Put them in a column called 'keyphrases', as lists or separated by ';'."
)


@dataclass(frozen=True)
class Counts:
    """One list of phrases for each document, reduced to its length and the places of its hits."""

    lengths: np.ndarray
    hit_rows: np.ndarray
    hit_places: np.ndarray  # from 0

    def hits(self, k: float) -> np.ndarray:
        return np.bincount(self.hit_rows[self.hit_places < k], minlength=len(self.lengths))


class Gold:
    """The documents' gold under one convention, prepared once for any number of systems."""

    def __init__(self, docs: pd.DataFrame, convention: Convention) -> None:
        self.matcher = Matcher(convention)
        self.texts = list(self.matcher.texts(docs))
        keys = [self._scored(listed) for listed in self.matcher.gold_keys(docs)]
        if not any(keys):
            raise ValueError(NO_GOLD)
        self.keys = [frozenset(listed) for listed in keys]
        total = np.array([len(listed) for listed in keys])
        present = np.array([sum(flags) for flags in map(self.matcher.present, keys, self.texts)])
        self.sizes = {"present": present, "absent": total - present, "all": total}

    def count(self, answers: Sequence[Answer]) -> tuple[dict[str, Counts], dict[str, Counts]]:
        """The counts of each kind, for the whole rankings and for the selected phrases."""
        rankings = [answer.ranking for answer in answers]
        selected = [answer.selected for answer in answers]
        whole = self._count(rankings)
        return whole, whole if selected == rankings else self._count(selected)

    def _scored(self, keys: list[str]) -> list[str]:
        return list(filter(None, keys if self.matcher.convention.repeats == "kept" else dict.fromkeys(keys)))

    def _count(self, lists: list[list[str]]) -> dict[str, Counts]:
        flags, hits, start = [], [], 0
        for phrases, text, gold in zip(lists, self.texts, self.keys, strict=True):
            keys = self._scored(self.matcher.keys(phrases))
            flags.append(self.matcher.present(keys, text))
            hits += [start + keys.index(key) for key in gold.intersection(keys)]
            start += len(keys)
        rows = np.repeat(np.arange(len(lists)), [len(listed) for listed in flags])
        present = np.fromiter(chain.from_iterable(flags), bool)
        hit = np.zeros_like(present)
        hit[hits] = True

        # The split into present and absent comes before any cut at k.
        def counts(kind: np.ndarray | slice) -> Counts:
            own_rows, found = rows[kind], np.flatnonzero(hit[kind])
            lengths = np.bincount(own_rows, minlength=len(lists))
            return Counts(lengths, own_rows[found], found - (np.cumsum(lengths) - lengths)[own_rows[found]])

        return {"present": counts(present), "absent": counts(~present), "all": counts(slice(None))}
