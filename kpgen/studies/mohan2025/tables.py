"""Tables 1 to 8 in the paper's layout, above its published numbers, and the tables that we add to them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from kpgen.evaluation.metrics import F1, metric_label
from kpgen.report.table import Cell, Table
from kpgen.studies.mohan2025 import grid, labels
from kpgen.studies.mohan2025.labels import BASELINE, BENCHMARKS, FREQUENCY, GOLD, GREEDY, MERGES, OURS, RECALL
from kpgen.studies.published import PAPER_A, marked, published


@dataclass(frozen=True)
class TableLayout:
    """What one table compares. `number` is the paper's, if the paper has the table."""

    title: str
    rows: Sequence[str]
    metrics: Sequence[str] = F1
    number: int | None = None
    note: str = ""  # on the published numbers
    variants: Sequence[str] = ("",)  # of the cells whose rows of users' systems belong here

    def rows_in(self, scores: pd.DataFrame) -> list[str]:
        """Those of its rows that `scores` has, and then the row of each user's system."""
        added = scores["row"][~scores["method"].isin(labels.METHODS) & scores["variant"].isin(self.variants)]
        found = set(scores["row"])
        return [row for row in dict.fromkeys([*self.rows, *added]) if row in found]

    def shows(self, scores: pd.DataFrame) -> pd.Series:
        """Which of `scores` the table holds."""
        shown = scores["row"].isin(self.rows_in(scores)) & scores["metric"].isin(self.metrics)
        if FREQUENCY in self.rows:
            return shown
        # A model that was only given the baseline prompt has nothing to be compared with here.
        compared = scores["model"][scores["row"].isin(self.rows) & (scores["variant"] != "")]
        return shown & scores["model"].isin(compared)


_POOLED = (GREEDY, BASELINE, *MERGES)
LAYOUTS = {
    layout.number: layout
    for layout in (
        TableLayout("The baseline prompt and the specialists", (BASELINE, *labels.SPECIALISTS), number=1),
        TableLayout("The baseline prompt and added instructions", (BASELINE, *labels.CONTROLS), number=2),
        TableLayout("One sample, and several merged in four ways", _POOLED, number=3),
        TableLayout(
            "Frequency Order and earlier systems",
            (FREQUENCY,),
            number=4,
            note="Earlier systems were scored on whole test sets by their own authors' evaluators.",
        ),
        TableLayout("Recall of absent phrases", _POOLED, RECALL, number=5),
        TableLayout(
            "One sample, and beams merged in four ways",
            (BASELINE, *map(labels.beams, MERGES)),
            number=7,
            note="In the published beam rows, F1@M and F1@5 look swapped.",
            variants=("", labels.BEAMS),
        ),
        TableLayout("One sample and the four merges, on subsets of the documents", _POOLED, number=8),
    )
}
_LEVELS = ["kind", "model", "row", "dataset", "measure"]
_INPUT = "Words per input"
_STATISTICS = {
    ("words_per_document", ""): _INPUT,
    ("words_per_phrase", "present"): "Words per present phrase",
    ("words_per_phrase", "absent"): "Words per absent phrase",
    ("phrases_per_document", "present"): "Present phrases per input",
    ("phrases_per_document", "absent"): "Absent phrases per input",
}


def score_table(
    scores: pd.DataFrame, layout: TableLayout, convention: str, all_benchmarks: bool = True
) -> Table:
    """Our scores, and below them the published ones if `convention` is the paper's.

    `scores` is the frame of a `Results`. With `all_benchmarks` the paper's columns appear even where we
    have no scores.
    """
    ours = scores[layout.shows(scores)]
    theirs = _published(layout, ours, all_benchmarks) if convention == labels.CONVENTION else ours[:0]
    if layout.number == 4:
        voted = ours["row"] == FREQUENCY
        ours = ours.assign(row=ours["row"].mask(voted, ours["model"]), model=ours["model"].mask(voted, OURS))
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
    caption, signatures = _caption(layout, ours, theirs, convention), ours["signature"].unique()
    return Table(frame, caption, blocks=len(index) - 1, signature="\n".join(signatures))


def published_scores(table: int | None) -> pd.DataFrame:
    """One of the paper's tables, with our names for `benchmark`, `row` and `metric`."""
    printed = published("paper_a_scores").rename(columns={"dataset": "benchmark", "method": "row"})
    printed["metric"] = printed["kind"] + "/" + printed["metric"].str.lower()
    return printed[printed["table"] == table].copy()


def statistics_table(
    statistics: Mapping[tuple[str, str], pd.DataFrame],
    words: Mapping[str, float],
    benchmarks: Mapping[str, str],
    convention: str,
) -> Table:
    """Table 6, from the `phrase_statistics` of each dataset and source, and each dataset's words per input.

    Under the paper's convention, each dataset of `benchmarks` also gets that benchmark's published numbers.
    """
    columns: defaultdict[tuple[str, str], dict[tuple[str, str], float]] = defaultdict(dict)
    columns[OURS, GOLD] = {(dataset, _INPUT): value for dataset, value in words.items()}
    for (dataset, source), found in statistics.items():
        columns[OURS, source] |= {(dataset, _STATISTICS[key]): n for key, n in found.unstack().items()}
    caption = f"Gold phrases and those of a model's mean sample, under the {convention} convention."
    datasets = dict.fromkeys(words, "")
    if convention == labels.CONVENTION:
        datasets |= benchmarks
        printed = published("paper_a_statistics").fillna({"kind": ""}).replace({"source": {"gold": GOLD}})
        for dataset, benchmark in benchmarks.items():
            for row in printed[printed["dataset"] == benchmark].itertuples():
                columns["Published", row.source][dataset, _STATISTICS[row.statistic, row.kind]] = row.value
        caption += f" They are counted as in Table 6 of {PAPER_A}: split at commas, with repeats."
    index = pd.MultiIndex.from_product([[*datasets], [*_STATISTICS.values()]], names=["dataset", "statistic"])
    frame = pd.DataFrame({name: [*map(own.get, index)] for name, own in columns.items()}, index, dtype=float)
    return Table(frame, caption, digits=2, blocks=1)


def prmu_table(shares: Mapping[tuple[str, str], pd.Series], convention: str) -> Table:
    """The `prmu` of each dataset and source."""
    caption = (
        "Percentage of phrases that are present, or absent with all (Reordered), some (Mixed) or none "
        f"(Unseen) of their words in the text (Boudin and Gallina 2021), under the {convention} convention."
    )
    return Table(pd.DataFrame(shares).T.rename_axis(["dataset", "source"]), caption, blocks=1)


def by_cell(rows: Mapping[grid.GridCell, Mapping[str, Any]]) -> pd.DataFrame:
    """A frame with a row for each cell of a grid, indexed by model, dataset, prompt and seed."""
    index = pd.MultiIndex.from_tuples(
        [cell.key for cell in rows], names=["model", "dataset", "prompt", "seed"]
    )
    return pd.DataFrame(list(rows.values()), index)


def save_points(points: pd.DataFrame, keys: list[str], path: Path) -> None:
    """Write the numbers of a figure as CSV: each value and its interval, after the `keys` that name it."""
    Table(points.set_index(keys)[["value", "low", "high"]]).to_csv(path)


def account(samples: pd.DataFrame) -> dict[str, int]:
    """What became of the documents and their samples, and what the call of `generate` spent on them."""
    usage = samples.attrs.get("usage", {})
    return {
        "documents": samples["id"].nunique(),
        "empty documents": samples["id"][samples["finish"] == "empty"].nunique(),
        "shortened documents": samples["id"][samples["shortened"]].nunique(),
        "samples": len(samples),
        "without phrases": int((samples["phrases"].map(len) == 0).sum()),
        "cut off": int((samples["finish"] == "length").sum()),
        "looping": int((samples["finish"] == "loop").sum()),
        "refused": int((samples["finish"] == "refusal").sum()),
        "tokens": int(samples["tokens"].sum()),
        **{f"new {name.replace('_', ' ')}": count for name, count in usage.items()},
    }


def summary(counts: Mapping[str, int]) -> str:
    """The counts of `account` in a line, less those that are zero."""
    return "; ".join(f"{name} {count:,}" for name, count in counts.items() if count) + "."


def _published(layout: TableLayout, ours: pd.DataFrame, all_benchmarks: bool) -> pd.DataFrame:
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


def _caption(layout: TableLayout, ours: pd.DataFrame, theirs: pd.DataFrame, convention: str) -> str:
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
