"""Exact-match precision, recall and F1, for present, absent and all phrases."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from kpgen.corpus.documents import as_documents
from kpgen.evaluation.conventions import Convention, as_convention
from kpgen.evaluation.counting import KINDS, Gold
from kpgen.evaluation.predictions import Answer, Predictions, answers
from kpgen.evaluation.resampling import harmonic, ratio
from kpgen.evaluation.scores import Scores

F1 = ("present/f1@m", "present/f1@5", "absent/f1@m", "absent/f1@5")  # what papers report
_KEY = re.compile(r"(present|absent|all)/(p|r|f1)@(m|inf|[1-9]\d{0,8})")
_USUAL = [f"{measure}@{cutoff}" for cutoff in ("m", 5, 10) for measure in ("p", "r", "f1")]


class Report(Scores):
    """Exact-match scores in percent, such as `report["present/f1@m"]` or `report["absent/r@10"]`.

    @M scores the selected phrases, @k the first k of that kind in the whole ranking, and @Inf all of it.
    """

    def __init__(self, docs: pd.DataFrame, gold: Gold, given: list[Answer]) -> None:
        self.convention = gold.matcher.convention
        super().__init__(docs, self.convention.signature, unlabelled=int((gold.sizes["all"] == 0).sum()))
        self._gold = gold.sizes
        self._whole, self._selected = gold.count(given)

    def keys(self) -> list[str]:
        return [f"{kind}/{name}" for kind in KINDS for name in _USUAL]

    def to_frame(self) -> pd.DataFrame:
        names = [*_USUAL, "r@inf"]
        scores = {metric_label(name): [self[f"{kind}/{name}"] for kind in KINDS] for name in names}
        return pd.DataFrame(scores, index=KINDS)

    def _terms(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        match = _KEY.fullmatch(str(key).strip().lower())
        if not match:
            raise ValueError(
                f"no score called {key!r}. Write it like 'present/f1@m': present, absent or all; "
                "p, r or f1; at m, inf or a number from 1 up."
            )
        kind, measure, cutoff = match.groups()
        counts = (self._selected if cutoff == "m" else self._whole)[kind]
        hits, places = counts.hits(np.inf), counts.lengths
        if cutoff.isdigit():
            k = int(cutoff)
            padding = {"to-k": k, "one": 1, "no": 0}[self.convention.pad]
            hits, places = counts.hits(k), np.minimum(places + padding, k)
        # A document without gold of this kind scores 0 and is counted, as in every published evaluator.
        precision, recall = ratio(hits, places), ratio(hits, self._gold[kind])
        if measure == "f1" and self.convention.avg == "f1-of-means":
            return precision, recall
        values = {"p": precision, "r": recall, "f1": harmonic(np.stack([precision, recall], axis=-1))}
        return values[measure], values[measure]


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
