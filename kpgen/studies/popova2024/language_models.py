"""Whether a language model's samples have the single-word problem too."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kpgen import aggregation
from kpgen.evaluation.metrics import evaluate_each
from kpgen.evaluation.significance import ALPHA, differences
from kpgen.extraction.extract import extract
from kpgen.report.table import frame_of
from kpgen.studies.documents import with_samples
from kpgen.studies.extraction import Parameters
from kpgen.studies.popova2024.datasets import Collection
from kpgen.studies.popova2024.labels import GROUP_1, GROUP_2, LABELS, MODEL, PAPER_SETS, RANKER, K
from kpgen.studies.popova2024.measuring import single_words, word_counts

KEY = f"all/f1@{K}"
# Generation is the slow step, so a run on all six sets prompts only for those that both papers use.
IN_BOTH_PAPERS = ("inspec", "semeval2010", "kp20k")


def compare_collections(collections: Sequence[Collection], run: Parameters) -> dict[str, pd.DataFrame]:
    """`ban_effects` under a label for each collection. Empty if the run has neither a model nor samples."""
    if not (run.model or run.samples):
        return {}
    effects = {}
    for collection in collections:
        if len(collections) == 1 or collection.paper_set in IN_BOTH_PAPERS:
            docs, samples = with_samples(collection.docs, run, None if run.samples else run.model_limit)
            name = PAPER_SETS[collection.paper_set].label if collection.paper_set else collection.label
            kind = f"{collection.annotators} set, " if collection.annotators else ""
            effects[f"{name} ({kind}{len(docs):,} documents)"] = ban_effects(
                docs, samples, run.convention, run.seed, **run.options
            )
    return effects


def ban_effects(
    docs: pd.DataFrame, samples: pd.DataFrame, convention: str = "standard", seed: int = 0, **options: Any
) -> pd.DataFrame:
    """For each ranker and aggregation: single words in its first five, and F1@5 without and with the ban.

    One-word phrases leave the samples before aggregation, as one-word candidates leave before ranking.
    """
    longer = [
        [phrase for phrase, words in zip(phrases, word_counts(phrases), strict=True) if words > 1]
        for phrases in samples["phrases"]
    ]
    pairs = {
        (RANKER, label): [extract(docs, ranker, min_words=least, top=K, **options) for least in (1, 2)]
        for ranker, label in LABELS.items()
    } | {
        (MODEL, label): [
            aggregation.aggregate(lists, docs, method, convention, seed)
            for lists in (samples, samples.assign(phrases=longer))
        ]
        for method, label in aggregation.LABELS.items()
    }
    free, banned = (
        evaluate_each({label: pair[at] for (_, label), pair in pairs.items()}, docs, convention)
        for at in (0, 1)
    )
    gains = differences([(banned[label], free[label], KEY) for _, label in pairs], seed)
    rows = {
        (kind, label): {
            "single": single_words(pair[0], docs, K).mean(),
            "all": free[label][KEY],
            "multi": banned[label][KEY],
            "gain": gain.value,
            "low": gain.low,
            "high": gain.high,
            "p": gain.p,
        }
        for ((kind, label), pair), gain in zip(pairs.items(), gains, strict=True)
    }
    return frame_of(rows, ["Kind", "Method"])


def finding(label: str, effects: pd.DataFrame) -> str:
    """What the numbers say of Frequency Order, paper A's best aggregation."""
    voted = effects.loc[MODEL, aggregation.LABELS["frequency"]]
    few, many = (
        np.mean([effects.loc[RANKER, LABELS[ranker]]["single"] for ranker in group])
        for group in (GROUP_1, GROUP_2)
    )
    if voted["p"] >= ALPHA:
        conclusion = "a change that these documents cannot tell from chance"
    elif voted["gain"] > 0:
        conclusion = "so here the model has the single-word problem too"
    else:
        conclusion = "so here the model's single words are worth keeping"
    return (
        f"{label}: Frequency Order has {voted['single']:.2f} single words in its first {K} phrases, against "
        f"{few:.2f} for group 1 and {many:.2f} for group 2. Banning them moves its F1@{K} by "
        f"{voted['gain']:+z.1f} [{voted['low']:+z.1f}, {voted['high']:+z.1f}], {conclusion}."
    )
