"""Run the ten rankers on a collection, and measure what Tables 2 and 3 report."""

from typing import Any

import numpy as np
import pandas as pd

from kpgen.evaluation import resampling
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.metrics import evaluate_each
from kpgen.extraction.extract import extract
from kpgen.studies.extraction import Parameters
from kpgen.studies.popova2024.datasets import Collection
from kpgen.studies.popova2024.labels import CUTOFFS, LABELS, LENGTHS
from kpgen.studies.popova2024.measures import Measures
from kpgen.studies.popova2024.saving import save_measures

CONVENTION = CONVENTIONS["popova2024"]


def measure_all(run: Parameters) -> list[Measures]:
    """The measures of each of the run's collections. They are also left in its folder."""
    results = [measure(collection, **run.options) for collection in run.collections()]
    save_measures(results, run.folder)
    return results


def measure(collection: Collection, **options: Any) -> Measures:
    """The numbers of Tables 2 and 3. The options are those of `extract`."""
    docs = collection.docs
    columns = _by_length(docs, options)
    cutoffs = CUTOFFS[collection.annotators]
    rankings = {
        f"{mode} {ranker}": extract(docs, ranker, min_words=min_words, top=max(cutoffs), **options)
        for ranker in LABELS
        for mode, min_words in (("F1_all", 1), ("F1_multi", 2))
    }
    for name, report in evaluate_each(rankings, docs, CONVENTION).items():
        mode, ranker = name.split()
        for k in cutoffs:
            columns[mode, ranker, k] = report.per_document(f"all/f1@{k}").to_numpy()
            if mode == "F1_all":
                columns["single_word_phrases", ranker, k] = single_words(rankings[name], docs, k)
    return Measures(collection.label, collection.paper_set, len(docs), _with_resamples(columns, docs))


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
