"""Tables 1 to 5, 7 and 8 in the paper's layout, from a frame with a row for each score.

The frame has `model`, `row`, `dataset`, `benchmark`, `documents`, `metric`, `value` and `sd`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from kpgen.evaluation.metrics import F1, metric_label
from kpgen.report.table import Cell, Table
from kpgen.studies.mohan2025 import labels
from kpgen.studies.mohan2025.labels import BASELINE, BENCHMARKS, FREQUENCY, GREEDY, MERGES, RECALL
from kpgen.studies.published import PAPER_A, marked, published


@dataclass(frozen=True)
class Layout:
    """What one table compares. `number` is the paper's, if the paper has the table."""

    title: str
    rows: Sequence[str]
    metrics: Sequence[str] = F1
    number: int | None = None
    note: str = ""  # on the published numbers


_POOLED = (GREEDY, BASELINE, *MERGES)
LAYOUTS = {
    layout.number: layout
    for layout in (
        Layout("The baseline prompt and the specialists", (BASELINE, *labels.SPECIALISTS), number=1),
        Layout("The baseline prompt and added instructions", (BASELINE, *labels.CONTROLS), number=2),
        Layout("One sample, and several merged in four ways", _POOLED, number=3),
        Layout(
            "Frequency Order and earlier systems",
            (FREQUENCY,),
            number=4,
            note="Earlier systems were scored on whole test sets by their own authors' evaluators.",
        ),
        Layout("Recall of absent phrases", _POOLED, RECALL, number=5),
        Layout(
            "One sample, and beams merged in four ways",
            (BASELINE, *map(labels.beams, MERGES)),
            number=7,
            note="In the published beam rows, F1@M and F1@5 look swapped.",
        ),
        Layout("One sample and the four merges, on subsets of the documents", _POOLED, number=8),
    )
}
_LEVELS = ["kind", "model", "row", "dataset", "measure"]


def score_table(scores: pd.DataFrame, layout: Layout, convention: str, all_benchmarks: bool = True) -> Table:
    """Our scores, and below them the published ones if `convention` is the paper's.

    With `all_benchmarks` the paper's columns appear even where we have no scores.
    """
    ours = _chosen(scores, layout)
    theirs = _published(layout, ours, all_benchmarks) if convention == labels.CONVENTION else ours[:0]
    if layout.number == 4:
        ours = ours.assign(row=ours["model"], model=labels.OURS)
    both = pd.concat([ours, theirs], ignore_index=True)
    both["kind"] = [f"{metric.partition('/')[0].capitalize()} keyphrases" for metric in both["metric"]]
    both["measure"] = both["metric"].map(metric_label)
    rivals = ["dataset", "metric"] if layout.number == 4 else ["dataset", "metric", "model"]
    shown = both["value"].round(1)
    groups = shown.groupby([both[name] for name in rivals])
    best = (shown == groups.transform("max")) & (shown > groups.transform("min"))
    both["cell"] = [
        Cell(value, None if pd.isna(sd) else sd, bold=bold)
        for value, sd, bold in zip(both["value"], both["sd"], best, strict=True)
    ]
    orders = {
        "kind": [f"{kind.capitalize()} keyphrases" for kind in labels.KINDS],
        "row": layout.rows,
        "dataset": [*ours["dataset"][ours["benchmark"] == ""], *BENCHMARKS.values()],
        "measure": map(metric_label, layout.metrics),
    }
    for level in _LEVELS:
        both[level] = pd.Categorical(both[level], list(dict.fromkeys([*orders.get(level, ()), *both[level]])))
    index = ["model", "row"] if layout.number == 8 else _LEVELS[:3]
    columns = [level for level in _LEVELS if level not in index]
    frame = both.pivot(index=index, columns=columns, values="cell").sort_index().sort_index(axis=1)
    frame = frame.rename_axis(index={"row": "system" if layout.number == 4 else "method"})
    return Table(frame, _caption(layout, ours, theirs, convention), blocks=len(index) - 1)


def published_scores(table: int | None) -> pd.DataFrame:
    """One of the paper's tables, with our names for `benchmark`, `row` and `metric`."""
    printed = published("paper_a_scores").rename(columns={"dataset": "benchmark", "method": "row"})
    printed["metric"] = printed["kind"] + "/" + printed["metric"].str.lower()
    return printed[printed["table"] == table].copy()


def _chosen(scores: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    chosen = scores[scores["row"].isin(layout.rows) & scores["metric"].isin(layout.metrics)]
    # A model that has only the Baseline row has nothing to be compared with here.
    compared = chosen["model"][chosen["row"] != BASELINE]
    return chosen if layout.rows == _POOLED else chosen[chosen["model"].isin(compared)]


def _published(layout: Layout, ours: pd.DataFrame, all_benchmarks: bool) -> pd.DataFrame:
    printed = published_scores(layout.number)
    if layout.number == 7:
        printed["row"] = [row if row == BASELINE else labels.beams(row) for row in printed["row"]]
    if layout.number == 4:
        groups = ["The paper's models" if row == FREQUENCY else "Earlier systems" for row in printed["row"]]
        printed = printed.assign(row=printed["model"], model=groups)
    printed["model"] = printed["model"].map(marked)
    columns = dict(zip(ours["dataset"], ours["benchmark"], strict=True))
    columns = labels.with_benchmarks(columns) if all_benchmarks else columns
    return printed.merge(pd.DataFrame(columns.items(), columns=["dataset", "benchmark"], dtype=str))


def _caption(layout: Layout, ours: pd.DataFrame, theirs: pd.DataFrame, convention: str) -> str:
    sizes = ours.groupby("dataset", sort=False)["documents"].unique()
    counts = "; ".join(f"{dataset} {' or '.join(f'{n:,}' for n in size)}" for dataset, size in sizes.items())
    sentences = [
        f"{layout.title}, in percent under the {convention} convention. The best is in bold.",
        f"Documents in this run: {counts}." if counts else "This run has no cells for this table.",
        "Our subscripts are standard deviations over seeds." if ours["sd"].notna().any() else "",
    ]
    if len(theirs):
        sentences += [f"Groups marked (published) are from Table {layout.number} of {PAPER_A}.", layout.note]
    return " ".join(filter(None, sentences))
