"""Paper A's results as figures one column wide. Every bar is a 95% bootstrap interval over documents."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kpgen.evaluation.metrics import metric_label
from kpgen.report import plotting
from kpgen.studies.mohan2025.labels import BASELINE, GREEDY, KINDS, MERGES

_METHODS = (BASELINE, GREEDY, *MERGES)


def aggregations(scores: pd.DataFrame) -> Figure:
    """F1@M and F1@5 of each `row`, for present and for absent phrases."""
    rows = [row for row in (GREEDY, BASELINE, *MERGES) if row in set(scores["row"])]
    with plotting.canvas(plotting.COLUMN, 3.2, rows=2) as (figure, axes):
        for ax, kind in zip(axes[:, 0], KINDS, strict=True):
            for shift, cutoff, face in ((-0.17, "m", None), (0.17, "5", "white")):
                metric = f"{kind}/f1@{cutoff}"
                for place, row in enumerate(rows):
                    point = scores[(scores["row"] == row) & (scores["metric"] == metric)]
                    label = metric_label(metric) if row == BASELINE else None
                    _points(ax, [place + shift], point, True, mfc=face, label=label, **_look(row, rows))
            _name_rows(ax, rows)
            ax.set_xlabel(f"{kind.capitalize()} F1 (%)")
        _legend(figure, axes[0, 0], "Bars: 95% intervals")
    return figure


def sample_curve(curve: pd.DataFrame) -> Figure:
    """F1@M of each merge against the number of `samples` merged."""
    sizes = sorted(set(curve["samples"]))
    with plotting.canvas(plotting.COLUMN, 3.4, rows=2, sharex=True) as (figure, axes):
        for ax, kind in zip(axes[:, 0], KINDS, strict=True):
            for shift, row in zip(_dodged(len(MERGES), 0.4), MERGES, strict=True):
                line = curve[(curve["row"] == row) & (curve["metric"] == f"{kind}/f1@m")]
                _points(ax, line["samples"] + shift, line, False, ls="-", label=row, **_look(row, MERGES))
            ax.set_ylabel(f"{kind.capitalize()} F1@M (%)")
            ax.grid(axis="y")
        axes[1, 0].locator_params(axis="x", integer=True, min_n_ticks=1)
        axes[1, 0].set(xlabel="Samples merged (bars: 95% intervals)", xlim=(0.4, sizes[-1] + 0.6))
        _legend(figure, axes[0, 0])
    return figure


def phrase_profile(profile: pd.DataFrame) -> Figure:
    """For each `source`, the share of phrases of each length and the number of each kind, as bars."""
    sources = list(dict.fromkeys(profile["source"]))
    panels = {"length": ("Words in the phrase", "Phrases (%)"), "count": ("", "Phrases per document")}
    with plotting.canvas(plotting.COLUMN, 2.2, columns=2, width_ratios=[3, 2]) as (figure, axes):
        for ax, (panel, (xlabel, ylabel)) in zip(axes[0], panels.items(), strict=True):
            for source, shift, colour in zip(sources, _dodged(2, 0.8), plotting.COLOURS[1::4], strict=True):
                bars = profile[(profile["panel"] == panel) & (profile["source"] == source)]
                places = np.arange(len(bars))
                ax.bar(places + shift, bars["value"], 0.4, color=colour, label=source)
                ax.vlines(places + shift, bars["low"], bars["high"], color="black", linewidth=0.7)
                ax.set_xticks(places, bars["group"], fontsize=7)
            ax.set(xlabel=xlabel, ylabel=ylabel)
        _legend(figure, axes[0, 0], "Lines: 95% intervals")
    return figure


def gains(differences: pd.DataFrame, against: str) -> Figure:
    """Each `row`'s paired difference in F1@M from the row it is compared with, by model and dataset."""
    if differences.empty:
        with plotting.canvas(plotting.COLUMN, 0.4) as (figure, axes):
            axes[0, 0].set_axis_off()
            axes[0, 0].text(0.5, 0.5, "This run has no cells for this figure.", ha="center", va="center")
        return figure
    rows = list(dict.fromkeys(differences["row"]))
    datasets = differences.groupby("model", sort=False)["dataset"].unique()
    heights = [len(names) * (0.1 + 0.08 * len(rows)) for names in datasets]
    height = sum(heights) + 0.3 * len(heights) + 0.6 + 0.17 * np.ceil(len(rows) / _legend_columns(rows))
    options = {"height_ratios": heights, "sharex": "col", "sharey": "row"}
    with plotting.canvas(plotting.COLUMN, height, len(heights), 2, **options) as (figure, axes):
        for pair, (model, names) in zip(axes, datasets.items(), strict=True):
            for ax, kind in zip(pair, KINDS, strict=True):
                own = differences[(differences["model"] == model) & (differences["metric"] == f"{kind}/f1@m")]
                ax.axvline(0, color="black", linewidth=0.6)
                for shift, row in zip(_dodged(len(rows), 0.75), rows, strict=True):
                    points = own[own["row"] == row]
                    places = [list(names).index(name) + shift for name in points["dataset"]]
                    _points(ax, places, points, True, label=row, **_look(row, rows))
                _name_rows(ax, names)
                ax.set_xlabel(f"{kind.capitalize()} F1@M")
                ax.label_outer()
            # Out of the layout, so that a long name runs over both panels and does not part them.
            pair[0].annotate(model, (0, 1.0), (0, 3), "axes fraction", "offset points", in_layout=False)
            pair[0].set_title(" ")
        figure.supxlabel(f"Points above {against} (95% intervals)", fontsize=8)
        _legend(figure, axes[0, 0])
    return figure


def _look(row: str, rows: Sequence[str]) -> dict[str, Any]:
    """A method keeps its colour and marker in every figure. Other rows take theirs from their place."""
    return plotting.look(_METHODS.index(row) if set(rows) <= set(_METHODS) else -1 - rows.index(row))


def _points(ax: Axes, places: Any, points: pd.DataFrame, sideways: bool, **look: Any) -> None:
    # Drawn apart from the points, since a percentile interval need not contain its estimate.
    bars = ax.hlines if sideways else ax.vlines
    bars(places, points["low"], points["high"], color=look["color"], linewidth=0.7)
    x, y = (points["value"], places) if sideways else (places, points["value"])
    ax.plot(x, y, **{"ls": "", **look})
    if not points["high"].any():  # scores that are all zero would get an axis in hundredths
        ax.update_datalim([(1, 1)], updatex=sideways, updatey=not sideways)


def _dodged(series: int, width: float) -> np.ndarray:
    return (np.arange(series) - (series - 1) / 2) * width / series


def _name_rows(ax: Axes, names: Sequence[str]) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.grid(axis="x")


def _legend_columns(names: Sequence[str]) -> int:
    return 2 if sum(sorted(map(len, names))[-2:]) <= 36 else 1


def _legend(figure: Figure, ax: Axes, title: str | None = None) -> None:
    handles, names = ax.get_legend_handles_labels()
    columns, names = _legend_columns(names), [fill(name, 42) for name in names]
    figure.legend(handles, names, loc="outside upper center", ncols=columns, title=title, columnspacing=1)
