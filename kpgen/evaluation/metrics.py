"""Exact-match scores: precision, recall, F1 and the ranking measures, for present, absent and all phrases."""

import html
import re
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from kpgen import __version__
from kpgen.corpus.documents import as_documents, stable_ids
from kpgen.evaluation import resampling
from kpgen.evaluation.conventions import Convention, as_convention
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.predictions import Answer, Predictions, answers
from kpgen.evaluation.resampling import harmonic, ratio
from kpgen.names import named

Metric = Callable[[list[str], list[str]], float]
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

    def hits(self, k: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        """The hits among each document's first `k`, or the sum of their `weights`."""
        within = self.hit_places < k[self.hit_rows]
        return np.bincount(self.hit_rows, within * weights, len(self.lengths))

    @property
    def hits_so_far(self) -> np.ndarray:
        """For each hit, how many its document has had, itself included."""
        return np.arange(1, len(self.hit_rows) + 1) - np.searchsorted(self.hit_rows, self.hit_rows)


@dataclass(frozen=True)
class Cutoff:
    """Each document's list, how far down it is read, what precision divides by, and its number of gold."""

    counts: Counts
    k: np.ndarray
    places: np.ndarray
    gold: np.ndarray


def precision(at: Cutoff) -> np.ndarray:
    return ratio(at.counts.hits(at.k), at.places)


def recall(at: Cutoff) -> np.ndarray:
    return ratio(at.counts.hits(at.k), at.gold)


def f1(at: Cutoff) -> np.ndarray:
    return harmonic(np.stack([precision(at), recall(at)], axis=-1))


def average_precision(at: Cutoff) -> np.ndarray:
    """As in trec_eval: the precision at each hit, summed, over all the gold and not only that within k."""
    return ratio(at.counts.hits(at.k, at.counts.hits_so_far / (at.counts.hit_places + 1)), at.gold)


def ndcg(at: Cutoff) -> np.ndarray:
    """As in trec_eval: a hit at rank r gains 1 / log2(r + 1), and the ideal list holds all the gold."""
    ideal = np.cumsum([0, *(1 / np.log2(np.arange(at.gold.max()) + 2))])[
        np.minimum(at.gold, at.k).astype(int)
    ]
    return ratio(at.counts.hits(at.k, 1 / np.log2(at.counts.hit_places + 2)), ideal)


def reciprocal_rank(at: Cutoff) -> np.ndarray:
    return at.counts.hits(at.k, (at.counts.hits_so_far == 1) / (at.counts.hit_places + 1))


# A measure's label is its name in capitals.
MEASURES = {
    "p": precision,
    "r": recall,
    "f1": f1,
    "map": average_precision,
    "ndcg": ndcg,
    "mrr": reciprocal_rank,
}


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
        self._own, self._texts = self.matcher.each(docs), tuple(self.matcher.texts(docs))
        keys = [self.matcher.scored(listed) for listed in self.matcher.gold_keys(docs)]
        if not any(keys):
            raise ValueError(NO_GOLD)
        self._numbers, self._wordings = _memos(convention, self._texts, tuple(map(tuple, keys)))
        self._distinct = np.array([len(set(listed)) for listed in keys])
        total = np.array([len(listed) for listed in keys])
        present = np.array(
            [sum(flags) for flags in map(self.matcher.present, keys, self._texts, strict=True)]
        )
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
            keys = self._own[row].keys(new)
            flags = self.matcher.present(keys, self._texts[row])
            for phrase, key, present in zip(new, keys, flags, strict=True):
                codes[phrase] = 2 * numbers.setdefault(key, len(numbers)) + present if key else 0
        return self.matcher.scored(map(codes.__getitem__, phrases))

    def _count(self, lists: list[list[str]]) -> dict[str, Counts]:
        codes, sizes = array("q"), []
        for listed in map(self._codes, range(len(lists)), lists, strict=True):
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


class Scores(ABC):
    """Scores of one system on one collection, in percent."""

    def __init__(self, docs: pd.DataFrame, rules: str, unlabelled: int) -> None:
        self.ids = pd.Index(docs["id"], name="id")
        # Resampling goes by id, so that intervals and pairs do not depend on the order of the documents.
        self._by_id = np.lexsort((self.ids.to_numpy(str), stable_ids(docs)))
        self.rules, self.unlabelled = rules, unlabelled
        data = [f"data:{docs.attrs['name']}"] if docs.attrs.get("name") else []
        without_gold = [f"without-gold:{unlabelled}"] if unlabelled else []
        self.signature = "|".join([*data, f"docs:{len(docs)}", *without_gold, rules, f"kpgen:{__version__}"])

    @abstractmethod
    def keys(self) -> list[str]:
        """The names of the usual scores."""

    @abstractmethod
    def _terms(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        """Two fractions for each document. The score is the harmonic mean of their means."""

    def to_frame(self) -> pd.DataFrame:
        """The usual scores as a small table."""
        return pd.DataFrame([self.to_dict()])

    def terms(self, key: str) -> np.ndarray:
        """What `resampling` needs of a score: a pair of percentages for each document, in order of id."""
        return 100 * np.stack(self._terms(key), axis=-1)[self._by_id]

    def __getitem__(self, key: str) -> float:
        return float(resampling.harmonic(self.terms(key).mean(axis=0)))

    def __contains__(self, key: str) -> bool:
        try:
            self._terms(key)
        except ValueError:
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def per_document(self, key: str) -> pd.Series:
        """Each document's own score. The mean of these F1 values is at most the F1 of means."""
        return pd.Series(100 * resampling.harmonic(np.stack(self._terms(key), axis=-1)), self.ids, name=key)

    def resampled(self, key: str, seed: int = 0) -> np.ndarray:
        """The score on each bootstrap resample. Reports on the same documents share their resamples."""
        return resampling.bootstrap(self.terms(key)[:, None], seed)[:, 0]

    def interval(self, key: str, seed: int = 0) -> tuple[float, float]:
        """The 95% bootstrap interval over documents."""
        return resampling.interval(self.resampled(key, seed))

    def to_dict(self) -> dict[str, float]:
        """The usual scores as one flat object."""
        return {key: self[key] for key in self}

    def __repr__(self) -> str:
        return f"{self.to_frame().to_string(float_format='{:.1f}'.format)}\n{self.signature}"

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(float_format="{:.1f}".format, border=0)
        return f"{table}<small><code>{html.escape(self.signature)}</code></small>"


F1 = ("present/f1@m", "present/f1@5", "absent/f1@m", "absent/f1@5")  # what papers report
_KEY = re.compile(r"(present|absent|all)/(\w+)@(m|o|inf|[1-9]\d{0,8})")
_USUAL = [f"{measure}@{cutoff}" for cutoff in ("m", 5, 10) for measure in ("p", "r", "f1")]


class Report(Scores):
    """Exact-match scores in percent, such as `report["present/f1@m"]` or `report["absent/r@10"]`.

    @M scores the selected phrases, @k the first k of that kind in the whole ranking, @O as many as
    there are gold phrases of that kind, and @Inf all of it.
    """

    def __init__(self, docs: pd.DataFrame, gold: Gold, given: list[Answer]) -> None:
        self.convention = gold.matcher.convention
        super().__init__(docs, self.convention.signature, unlabelled=int((gold.sizes["all"] == 0).sum()))
        self.answers, self._gold = given, gold.sizes
        self._whole, self._selected = gold.count(given)

    def keys(self) -> list[str]:
        return [f"{kind}/{name}" for kind in KINDS for name in _USUAL]

    def to_frame(self) -> pd.DataFrame:
        names = [*_USUAL, "r@inf"]
        scores = {metric_label(name): [self[f"{kind}/{name}"] for kind in KINDS] for name in names}
        return pd.DataFrame(scores, index=KINDS)

    def _terms(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        match = _KEY.fullmatch(str(key).strip().lower())
        if not match or match[2] not in MEASURES:
            raise ValueError(
                f"no score called {key!r}. Write it like 'present/f1@m': present, absent or all; "
                f"{', '.join(MEASURES)}; at m, o, inf or a number from 1 up."
            )
        kind, measure, cutoff = match.groups()
        counts = (self._selected if cutoff == "m" else self._whole)[kind]
        gold, places = self._gold[kind], counts.lengths
        k = gold if cutoff == "o" else np.full(len(gold), float(cutoff) if cutoff.isdigit() else np.inf)
        if cutoff not in ("m", "inf"):
            places = np.minimum(places + {"to-k": np.inf, "one": 1, "no": 0}[self.convention.pad], k)
        # A document without gold of this kind scores 0 and is counted, as in every published evaluator.
        at = Cutoff(counts, k, places, gold)
        if measure == "f1" and self.convention.avg == "f1-of-means":
            return precision(at), recall(at)
        values = MEASURES[measure](at)
        return values, values


class MetricScores(Scores):
    """A user's metrics of one system: each the mean, in percent, of `metric(ranked stems, gold stems)`."""

    def __init__(self, docs: pd.DataFrame, report: Report, metrics: Mapping[str, Metric]) -> None:
        super().__init__(docs, report.rules, report.unlabelled)
        matcher = Matcher(report.convention)
        self._values = {name: np.zeros(len(docs)) for name in metrics}
        rows = zip(matcher.each(docs), report.answers, matcher.gold_keys(docs), strict=True)
        for row, (own, answer, keys) in enumerate(rows):
            ranked, gold = matcher.scored(own.keys(answer.ranking)), matcher.scored(keys)
            # As under the built-in scores, a document without gold or without phrases scores 0.
            for name, metric in metrics.items() if ranked and gold else ():
                value = metric(ranked.copy(), gold.copy())
                if not isinstance(value, Real | np.bool_) or not np.isfinite(float(value)):
                    raise ValueError(
                        f"{name} gave {value!r:.60} for {self.ids[row]!r}. It must give a number."
                    )
                self._values[name][row] = value

    def keys(self) -> list[str]:
        return list(self._values)

    def _terms(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        values = named("score", key, self._values)
        return values, values


def metric_label(metric: str) -> str:
    """`F1@M` for `present/f1@m`."""
    return metric.rpartition("/")[2].upper().replace("INF", "Inf")


def evaluate(
    predictions: Predictions, docs: pd.DataFrame, convention: str | Convention = "standard"
) -> Report:
    """Score predictions against the documents' `keyphrases`.

    `predictions` is a predictions table, a table of `id` and lists of `keyphrases` (with an uncut `ranking`,
    if there is one), or a dict from id to phrases. Every document must have its predictions, once.
    """
    docs, convention = as_documents(docs), as_convention(convention)
    gold = Gold(docs, convention)
    return Report(docs, gold, answers(predictions, docs, convention))


def evaluate_each(
    systems: Mapping[str, Predictions], docs: pd.DataFrame, convention: str | Convention = "standard"
) -> dict[str, Report]:
    """`evaluate` for several systems, with the documents stemmed once."""
    docs, convention = as_documents(docs), as_convention(convention)
    gold = Gold(docs, convention)
    reports = {}
    for name, predictions in systems.items():
        try:
            reports[name] = Report(docs, gold, answers(predictions, docs, convention))
        except ValueError as error:
            raise ValueError(f"system {name!r}: {error}") from None
    return reports
