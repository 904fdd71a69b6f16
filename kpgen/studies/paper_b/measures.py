"""The numbers of Tables 2 and 3, as measured here and as published.

Each is a mean over documents, held as an array: the value, and then its value on each bootstrap resample.
A collection's measures share their resamples, so arithmetic on the arrays gives paired intervals.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kpgen.evaluation import resampling
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.metrics import evaluate_each
from kpgen.extraction.extract import extract
from kpgen.report.published import published
from kpgen.report.table import Cell
from kpgen.studies.paper_b.datasets import PAPER_SETS, Collection

CONVENTION = CONVENTIONS["popova2024"]
LABELS = {
    "firstphrases": "FirstPhrase",
    "textrank": "TextRank",
    "singlerank": "SingleRank",
    "topicrank": "TopicRank",
    "multipartiterank": "MultipartiteRank",
    "positionrank": "PositionRank",
    "topicalpagerank": "TopicalPageRank",
    "tfidf": "Tf-Idf",
    "kpminer": "KP-miner",
    "yake": "YAKE",
}
# The rankers that return few one-word phrases, and those that return many.
GROUP_1 = ("textrank", "singlerank", "positionrank", "topicalpagerank")
GROUP_2 = ("firstphrases", "topicrank", "multipartiterank", "kpminer")
LENGTHS = (1, 2, 3)
CUTOFFS = {"reader": (5, 10), "author": (3, 5), None: (3, 5, 10)}
COMMON_CUTOFF = 5


@dataclass(frozen=True, eq=False)
class Measures:
    """One collection's numbers, under the names of the published files.

    Table 2 has keys like `("P", 2)` and Table 3 like `("F1_all", "yake", 5)`.
    """

    label: str
    paper_set: str | None
    documents: int
    values: dict[tuple, np.ndarray]

    def __getitem__(self, key: tuple) -> np.ndarray:
        return self.values[key]

    @property
    def annotators(self) -> str | None:
        return PAPER_SETS[self.paper_set].annotators if self.paper_set else None

    @property
    def cutoffs(self) -> tuple[int, ...]:
        return CUTOFFS[self.annotators]

    def mean(self, statistic: str, rankers: Iterable[str], k: int) -> np.ndarray:
        return np.mean([self[statistic, ranker, k] for ranker in rankers], axis=0)

    def gain(self, rankers: Iterable[str], k: int) -> np.ndarray:
        """What banning one-word candidates adds to these rankers' mean F1."""
        return self.mean("F1_multi", rankers, k) - self.mean("F1_all", rankers, k)

    def lead(self, statistic: str, k: int) -> np.ndarray:
        """Group 1's mean less group 2's."""
        return self.mean(statistic, GROUP_1, k) - self.mean(statistic, GROUP_2, k)


def measure(collection: Collection, rankers: Iterable[str] = LABELS, **options: Any) -> Measures:
    """Table 2, and Table 3 for `rankers`. The options are those of `extract`."""
    docs = collection.docs
    columns = _by_length(docs, options)
    cutoffs = CUTOFFS[collection.annotators]
    rankings = {
        f"{mode} {ranker}": extract(docs, ranker, min_words=min_words, top=max(cutoffs), **options)
        for ranker in rankers
        for mode, min_words in (("F1_all", 1), ("F1_multi", 2))
    }
    for name, report in evaluate_each(rankings, docs, CONVENTION).items():
        mode, ranker = name.split()
        for k in cutoffs:
            columns[mode, ranker, k] = report.per_document(f"all/f1@{k}").to_numpy()
            if mode == "F1_all":
                columns["single_word_phrases", ranker, k] = single_words(rankings[name], docs, k)
    return Measures(collection.label, collection.paper_set, len(docs), _with_resamples(columns, docs))


def published_measures() -> dict[str, Measures]:
    """The paper's numbers for each of its sets. They have no resamples."""
    values: dict[str, dict[tuple, np.ndarray]] = {name: {} for name in PAPER_SETS}
    for row in published("paper_b_table2").itertuples():
        values[row.dataset][row.statistic, row.length] = np.array([row.value])
    rankers = {label: ranker for ranker, label in LABELS.items()}
    for row in published("paper_b_table3").itertuples():
        values[row.dataset][row.statistic, rankers[row.method], row.k] = np.array([row.value])
    return {
        name: Measures(paper.label, name, paper.documents, values[name]) for name, paper in PAPER_SETS.items()
    }


def with_interval(measured: np.ndarray) -> Cell:
    """A measure and its 95% interval, if it has resamples."""
    interval = resampling.interval(measured[1:]) if len(measured) > 1 else None
    return Cell(float(measured[0]), interval=interval)


def word_counts(phrases: list[str]) -> list[int]:
    """Words as paper B counts them: `non-linear` is one."""
    return [len(key.split()) for key in Matcher(CONVENTION).keys(phrases)]


def single_words(predictions: pd.DataFrame, docs: pd.DataFrame, k: int) -> np.ndarray:
    """How many of each document's first k phrases are one word."""
    first = predictions[predictions["phrase"].notna() & (predictions["rank"] <= k)]
    ids = first["id"][np.array(word_counts(first["phrase"].tolist())) == 1]
    return ids.value_counts().reindex(docs["id"], fill_value=0).to_numpy()


def _by_length(docs: pd.DataFrame, options: dict[str, Any]) -> dict[tuple, np.ndarray]:
    """Each document's candidates of one length, unranked, scored against its gold of that length."""
    matcher = Matcher(CONVENTION)
    found = extract(docs, "firstphrases", top=None, **options).dropna(subset="phrase")
    candidates: dict[str, list[str]] = {id_: [] for id_ in docs["id"].tolist()}
    for id_, key in zip(found["id"].tolist(), matcher.keys(found["phrase"].tolist()), strict=True):
        candidates[id_].append(key)
    golds = list(matcher.gold_keys(docs))

    columns: dict[tuple, np.ndarray] = {}
    for length in LENGTHS:
        counts = []
        for pair in zip(candidates.values(), golds, strict=True):
            keys, gold = ([key for key in listed if len(key.split()) == length] for listed in pair)
            counts.append((len(keys), len(gold), len(set(keys).intersection(gold))))
        proposed, wanted, hits = np.array(counts).T
        columns["references_per_document", length] = wanted
        columns["candidates_per_document", length] = proposed
        columns["P", length] = resampling.ratio(100 * hits, proposed)
        columns["F1", length] = resampling.ratio(200 * hits, proposed + wanted)
    return columns


def _with_resamples(columns: dict[tuple, np.ndarray], docs: pd.DataFrame) -> dict[tuple, np.ndarray]:
    # In order of id, as in every report, so that the order of a file's rows changes no interval.
    values = np.stack(list(columns.values()), axis=1)[docs["id"].argsort().to_numpy()]
    resampled = resampling.bootstrap(np.stack([values, values], axis=-1))
    return dict(zip(columns, np.vstack([values.mean(axis=0), resampled]).T, strict=True))
