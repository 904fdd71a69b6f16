"""Quality beside cost, and beside what paper A published."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from kpgen.evaluation.metrics import metric_label
from kpgen.report.comparison import Comparison
from kpgen.report.table import Cell, Table, frame_of
from kpgen.studies.mohan2025.labels import CONVENTION
from kpgen.studies.published import PAPER_A, marked, published
from kpgen.studies.styles.labels import PRESENT

_ZERO_SHOT = (1, 2, 3)  # the paper's tables
_SECONDS = ("Cost", "Seconds")


def captioned(comparison: Comparison, opening: str) -> Comparison:
    return replace(comparison, caption=f"{opening} {comparison.caption}")


def best_published(benchmark: str, convention: str) -> pd.Series:
    """Each model's best zero-shot present F1@M in paper A. Empty where its numbers do not compare."""
    cells = published("paper_a_scores").query("table in @_ZERO_SHOT and kind == 'present'")
    cells = cells[(cells["dataset"] == benchmark) & (cells["metric"] == metric_label(PRESENT[0]))]
    best = cells.sort_values("value", ascending=False, kind="stable").drop_duplicates("model")
    scores = pd.Series(best["value"].array, best["model"] + ", " + best["method"])
    return scores if convention == CONVENTION else scores.head(0)


def cost_table(
    comparison: Comparison, seconds: Mapping[tuple[str, str], float], theirs: pd.Series, note: str
) -> Table:
    """`seconds` has the family and name of each of the comparison's systems."""
    rows = {
        (family, name): {**comparison.frame.loc[name], _SECONDS: Cell(cost, digits=4)}
        for (family, name), cost in seconds.items()
    }
    first = comparison.frame.columns[0]
    rows |= {(marked(PAPER_A), name): {first: value} for name, value in theirs.items()}
    caption = "Styles are fitted on labelled documents. The papers' methods use no labels."
    if len(theirs):
        caption += " Published: each model's best cell of Tables 1 to 3, on the whole test split."
    else:
        caption += f" Paper A's results are marked only on its benchmarks, under {CONVENTION}."
    return Table(frame_of(rows, ["Family", "System"]), f"{caption} {note} {comparison.caption}", blocks=1)
