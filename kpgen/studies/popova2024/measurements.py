"""The numbers of Tables 2 and 3: for each document, as means with resamples, and as published."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kpgen.corpus.documents import stable_ids
from kpgen.evaluation import resampling
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.evaluation.joining import with_ids
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.metrics import evaluate_each
from kpgen.evaluation.predictions import Predictions, answers
from kpgen.extraction.extract import extract
from kpgen.extraction.rankers import PAPER_RANKERS, RANKERS
from kpgen.studies import systems
from kpgen.studies.documents import rows_for
from kpgen.studies.popova2024.datasets import CUTOFFS, PAPER_SETS, K, LabelledSet, annotators_of
from kpgen.studies.published import published

CONVENTION = CONVENTIONS["popova2024"]
LENGTHS = (1, 2, 3)
TEN = tuple(ranker.label for ranker in PAPER_RANKERS.values())
# The rankers that return few one-word phrases, and those that return many.
GROUP_1 = tuple(RANKERS[name].label for name in ("textrank", "singlerank", "positionrank", "topicalpagerank"))
GROUP_2 = tuple(RANKERS[name].label for name in ("firstphrases", "topicrank", "multipartiterank", "kpminer"))
# Each statistic's name in the published files, and its heading.
BY_LENGTH = {"references_per_document": "Gold", "candidates_per_document": "Candidates", "P": "P", "F1": "F1"}
BY_METHOD = {"single_word_phrases": "Single", "F1_all": "F1 all", "F1_multi": "F1 multi"}


def compared_rankers(embedrank: bool) -> dict[str, str]:
    """Each ranker's label by its name: the paper's ten, and on request the others, marked as such."""
    others = {name: f"{one.label} (not in paper B)" for name, one in RANKERS.items() if not one.in_paper}
    return dict(zip(PAPER_RANKERS, TEN, strict=True)) | (others if embedrank else {})


def word_counts(phrases: list[str]) -> list[int]:
    """Words as paper B counts them: `non-linear` is one."""
    return [len(key.split()) for key in Matcher(CONVENTION).keys(phrases)]


def without_single_words(phrases: list[str]) -> list[str]:
    return list(compress(phrases, (words > 1 for words in word_counts(phrases))))


def single_words(rankings: Iterable[list[str]], k: int) -> np.ndarray:
    """How many of each ranking's first k phrases are one word."""
    firsts = [ranking[:k] for ranking in rankings]
    distinct = list({phrase for first in firsts for phrase in first})
    is_single = {phrase: words == 1 for phrase, words in zip(distinct, word_counts(distinct), strict=True)}
    return np.array([sum(map(is_single.__getitem__, first)) for first in firsts])


def as_lists(predictions: Predictions, one: LabelledSet, **columns: Any) -> pd.DataFrame:
    """A row for each document, with its ranking in `keyphrases`. `evaluate` takes such a table too."""
    rankings = [answer.ranking for answer in answers(predictions, one.docs)]
    return pd.DataFrame({"dataset": one.label, **columns, "id": one.docs["id"], "keyphrases": rankings})


def system_rankings(
    sources: Mapping[str, str], sets: Sequence[LabelledSet], **options: Any
) -> list[pd.DataFrame]:
    """The rankings of a user's systems, without and with the ban. The options are those of `extract`.

    Stored predictions have no candidates to delete, so the ban deletes their one-word phrases.
    """
    functions, stored = systems.load(sources)
    tables = []
    for one, label, least in ((one, label, least) for one in sets for label in sources for least in (1, 2)):
        try:
            if label in functions:
                found = extract(one.docs, functions[label], min_words=least, top=max(one.cutoffs), **options)
            else:
                sizes = one.docs, *one.within
                found = rows_for(one.docs, with_ids(stored[label], *sizes), sizes[-1], "predictions")
            tables.append(table := as_lists(found, one, method=label, min_words=least))
        except ValueError as error:
            raise ValueError(f"system {label!r}: {error}") from error
        if label in stored and least > 1:
            table["keyphrases"] = table["keyphrases"].map(without_single_words)
    return tables


def by_method(rankings: pd.DataFrame, one: LabelledSet, min_words: int) -> dict[str, pd.DataFrame]:
    """One set's part of a table of rankings, as the named systems that `compare` takes."""
    rows = rankings[(rankings["dataset"] == one.label) & (rankings["min_words"] == min_words)]
    return dict(list(rows.groupby("method", sort=False)))


def length_scores(candidates: Predictions, one: LabelledSet) -> pd.DataFrame:
    """Each document's candidates of one length, unranked, scored against its gold of that length."""
    matcher = Matcher(CONVENTION)
    found = [matcher.keys(answer.ranking) for answer in answers(candidates, one.docs)]
    pairs, tables = list(zip(found, matcher.gold_keys(one.docs), strict=True)), []
    for length in LENGTHS:
        counts = []
        for pair in pairs:
            keys, gold = ([key for key in listed if len(key.split()) == length] for listed in pair)
            counts.append((len(keys), len(gold), len(set(keys).intersection(gold))))
        proposed, wanted, hits = np.array(counts).T
        precision, f1 = (
            resampling.ratio(100 * hits, proposed),
            resampling.ratio(200 * hits, proposed + wanted),
        )
        statistics = dict(zip(BY_LENGTH, (wanted, proposed, precision, f1), strict=True))
        tables.append(_per_document(one, length=length, **statistics))
    return pd.concat(tables, ignore_index=True)


def method_scores(rankings: pd.DataFrame, one: LabelledSet) -> pd.DataFrame:
    """For each method, cutoff and document: its single words, and its F1 without and with the ban."""
    free, banned = (evaluate_each(by_method(rankings, one, least), one.docs, CONVENTION) for least in (1, 2))
    tables = (
        _per_document(
            one,
            method=method,
            k=k,
            single_word_phrases=single_words((answer.ranking for answer in free[method].answers), k),
            F1_all=free[method].per_document(f"all/f1@{k}").to_numpy(),
            F1_multi=banned[method].per_document(f"all/f1@{k}").to_numpy(),
        )
        for method in free
        for k in one.cutoffs
    )
    return pd.concat(tables, ignore_index=True)


def _per_document(one: LabelledSet, **columns: Any) -> pd.DataFrame:
    ids = one.docs["id"].to_numpy(str)
    table = pd.DataFrame({"dataset": one.label, "paper_set": one.paper_set or "", "id": ids, **columns})
    # In order of id, as in every report, so that the order of a file's rows changes no interval.
    return table.iloc[np.lexsort((ids, stable_ids(one.docs)))]


def read_scores(path: Path) -> pd.DataFrame:
    """A table of `length_scores` or `method_scores` that was saved as CSV."""
    names = dict.fromkeys(["dataset", "paper_set", "id", "method"], str)
    return pd.read_csv(path, dtype=names, keep_default_na=False)


@dataclass(frozen=True, eq=False)
class Means:
    """One set's means over documents, under keys like `("P", 2)` and `("F1_all", "YAKE", 5)`.

    Each is an array: the value, and then its value on each bootstrap resample. A set's means share their
    resamples, so arithmetic on the arrays gives paired intervals.
    """

    label: str
    paper_set: str | None
    documents: int
    values: dict[tuple, np.ndarray]

    def __getitem__(self, key: tuple) -> np.ndarray:
        return self.values[key]

    @property
    def annotators(self) -> str | None:
        return annotators_of(self.paper_set)

    @property
    def cutoffs(self) -> tuple[int, ...]:
        return CUTOFFS[self.annotators]

    @property
    def methods(self) -> list[str]:
        """The ten rankers and any systems of the user's."""
        return [key[1] for key in self.values if key[0] == "F1_all" and key[2] == K]

    def mean(self, statistic: str, rankers: Iterable[str], k: int) -> np.ndarray:
        return np.mean([self[statistic, ranker, k] for ranker in rankers], axis=0)

    def gain(self, rankers: Iterable[str], k: int) -> np.ndarray:
        """What banning one-word candidates adds to these rankers' mean F1."""
        return self.mean("F1_multi", rankers, k) - self.mean("F1_all", rankers, k)

    def lead(self, statistic: str, k: int) -> np.ndarray:
        """Group 1's mean less group 2's."""
        return self.mean(statistic, GROUP_1, k) - self.mean(statistic, GROUP_2, k)


def means(*scores: pd.DataFrame) -> list[Means]:
    """The means of each set in tables of `length_scores` and `method_scores`."""
    sets: dict[tuple[str, str], dict[tuple, np.ndarray]] = {}
    for table in scores:
        keys, statistics = (["method", "k"], BY_METHOD) if "method" in table else (["length"], BY_LENGTH)
        for (label, paper_set, *key), rows in table.groupby(["dataset", "paper_set", *keys], sort=False):
            columns = {(name, *key): rows[name].to_numpy(float) for name in statistics}
            sets.setdefault((label, paper_set), {}).update(columns)
    results = []
    for (label, paper_set), columns in sets.items():
        values = np.stack(list(columns.values()), axis=1)
        resampled = resampling.bootstrap(np.stack([values, values], axis=-1))
        arrays = dict(zip(columns, np.vstack([values.mean(axis=0), resampled]).T, strict=True))
        results.append(Means(label, paper_set or None, len(values), arrays))
    return results


def published_means() -> dict[str, Means]:
    """The paper's numbers for each of its sets. They have no resamples."""
    values: dict[str, dict[tuple, np.ndarray]] = {name: {} for name in PAPER_SETS}
    for row in published("paper_b_table2").itertuples():
        values[row.dataset][row.statistic, row.length] = np.array([row.value])
    for row in published("paper_b_table3").itertuples():
        values[row.dataset][row.statistic, row.method, row.k] = np.array([row.value])
    return {
        name: Means(paper.label, name, paper.documents, values[name]) for name, paper in PAPER_SETS.items()
    }


def gains(results: Sequence[Means]) -> pd.DataFrame:
    """For each set and method at k = 5: its single words, and its gain from the ban beside the paper's."""
    papers, rows = published_means(), []
    for ours in results:
        for method in ours.methods:
            gain = ours.gain([method], K)
            paper = (
                papers[ours.paper_set].gain([method], K)[0] if ours.paper_set and method in TEN else np.nan
            )
            single = ours["single_word_phrases", method, K][0]
            rows.append(
                (ours.label, ours.annotators, method, single, gain[0], *resampling.interval(gain[1:]), paper)
            )
    columns = ["dataset", "annotators", "method", "single", "gain", "low", "high", "published"]
    return pd.DataFrame(rows, columns=columns)
