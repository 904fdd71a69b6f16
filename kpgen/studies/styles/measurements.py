"""What the selection study measures besides scores: time and calibration. Also its table of costs."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from math import nan
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from kpgen.evaluation.statistics import describe
from kpgen.extraction.noun_phrases import PREPARED
from kpgen.extraction.part_of_speech import DEFAULT_PIPELINE, TAGGED, load_pipeline
from kpgen.extraction.rankers import PAPER_RANKERS
from kpgen.generation.generate import generate
from kpgen.report.comparison import Comparison
from kpgen.report.table import Cell, Table, frame_of
from kpgen.studies.mohan2025.labels import CONVENTION
from kpgen.studies.published import PAPER_A, marked, published

BINS = 10
PUBLISHED = marked(PAPER_A)
_ZERO_SHOT = (1, 2, 3)  # the paper's tables


class Timed(NamedTuple):
    predictions: pd.DataFrame
    seconds: float = nan  # for a document; NaN where a part could not be timed


def timed(method: Callable[[pd.DataFrame], pd.DataFrame], docs: pd.DataFrame, before: float = 0) -> Timed:
    """Without loading, and without the part-of-speech tags that an earlier ranker left.

    `before` is what a document cost until the method could start.
    """
    method(docs.head(1))
    TAGGED.clear()
    PREPARED.clear()
    start = perf_counter()
    predictions = method(docs)
    return Timed(predictions, before + (perf_counter() - start) / len(docs))


def drawing_seconds(docs: pd.DataFrame, generation: Mapping[str, Any], n: int) -> float:
    """What `n` samples of a document take. They are drawn into an empty store, since stored ones are free."""
    with TemporaryDirectory() as store:
        options: dict[str, Any] = {**generation, "n": n, "progress": False, "store": store}
        loading: dict[str, Any] = {**options, "n": 1, "max_tokens": 1}
        generate(docs.head(1), **loading)
        start = perf_counter()
        generate(docs, **options)
        return (perf_counter() - start) / len(docs)


def usable_rankers() -> dict[str, str]:
    """Each ranker's name by its label, or none if spaCy's model is missing."""
    try:
        load_pipeline(DEFAULT_PIPELINE)
    except OSError as error:
        warnings.warn(f"The rankers are left out: {error}", stacklevel=2)
        return {}
    return {ranker.label: name for name, ranker in PAPER_RANKERS.items()}


def together(*groups: Mapping[str, Any]) -> dict[str, Any]:
    """The systems of several groups, none of which may take another's row."""
    if taken := [
        label for label, count in Counter(label for g in groups for label in g).items() if count > 1
    ]:
        raise ValueError(f"two systems are called {taken[0]!r}. Give yours another label.")
    return {label: system for group in groups for label, system in group.items()}


def reliability(
    systems: Mapping[str, pd.DataFrame],
    others: Mapping[str, pd.DataFrame],
    docs: pd.DataFrame,
    convention: str,
) -> pd.DataFrame:
    """For each system and range of probability: its present phrases, the percentage of them that it `claimed`
    were gold, and the percentage `found` to be, with Wilson's 95% interval.

    The `others` give no probabilities, so each has one row, of the present phrases that it selected.
    """
    rows = {}
    for system, table in systems.items():
        judged = describe(docs, table.assign(selected=True), convention)[["id", "phrase", "match"]]
        phrases = table[table["present"]].merge(judged)
        for number, own in phrases.groupby(np.minimum(phrases["score"] * BINS, BINS - 1).astype(int)):
            span = f"{100 * number // BINS}–{100 * (number + 1) // BINS}%"
            rows[system, span] = _shares(own["match"], own["score"].mean())
    for system, table in others.items():
        phrases = describe(docs, table, convention)
        rows[system, "not given"] = _shares(phrases["match"][phrases["present"]], nan)
    return frame_of(rows, ["System", "Probability"])


def best_published(benchmark: str, convention: str) -> pd.Series:
    """Each model's best zero-shot present F1@M in paper A. Empty where its numbers do not compare."""
    cells = published("paper_a_scores").query(
        "table in @_ZERO_SHOT and kind == 'present' and metric == 'F1@M'"
    )
    cells = cells[cells["dataset"] == benchmark]
    best = cells.sort_values("value", ascending=False, kind="stable").drop_duplicates("model")
    scores = pd.Series(best["value"].array, best["model"] + ", " + best["method"])
    return scores if convention == CONVENTION else scores.head(0)


def cost_table(comparison: Comparison, costs: pd.DataFrame, theirs: pd.Series, note: str) -> Table:
    """`costs` has the `family`, `system` and `seconds` of each of the comparison's systems."""
    rows = {
        (row.family, row.system): {
            **comparison.frame.loc[row.system],
            ("Cost", "Seconds"): Cell(row.seconds, digits=4),
        }
        for row in costs.itertuples()
    }
    rows |= {(PUBLISHED, name): {comparison.frame.columns[0]: value} for name, value in theirs.items()}
    caption = "Styles are fitted on labelled documents. The papers' methods use no labels."
    if len(theirs):
        caption += " Published: each model's best cell of Tables 1 to 3, on the whole test split."
    else:
        caption += f" Paper A's results are marked only on its benchmarks, under {CONVENTION}."
    caption = f"{caption} {note} {comparison.caption}"
    return Table(frame_of(rows, ["Family", "System"]), caption, blocks=1, signature=comparison.signature)


def _shares(gold: pd.Series, claimed: float) -> dict[str, float]:
    low, high = (
        binomtest(int(gold.sum()), len(gold)).proportion_ci(method="wilson") if len(gold) else (nan, nan)
    )
    shares = {"claimed": claimed, "found": gold.mean(), "low": low, "high": high}
    return {"phrases": len(gold), **{name: 100 * share for name, share in shares.items()}}
