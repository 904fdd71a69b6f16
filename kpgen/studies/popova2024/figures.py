"""The single-word problem at a glance: single words returned against the gain from banning them."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kpgen.report import plotting
from kpgen.studies.popova2024.labels import LABELS, MODEL, PAPER_SETS, RANKER, K
from kpgen.studies.popova2024.measures import Measures, published_measures, with_interval
from kpgen.studies.published import marked

_X, _Y = f"Single words among the first {K} phrases", f"Gain in F1@{K} from the ban (points)"
# Cool colours and filled markers for reader sets; warm and hollow for author sets.
_LOOKS: dict[str | None, dict[str, Any]] = {
    name: {
        "color": plotting.COLOURS[colour],
        "marker": marker,
        "fillstyle": "full" if paper.annotators == "reader" else "none",
    }
    for (name, paper), colour, marker in zip(PAPER_SETS.items(), (5, 3, 4, 6, 2, 7), "os^os^", strict=True)
}
_LOOKS[None] = {"color": plotting.COLOURS[0], "marker": "D"}


def problem_figure(results: Sequence[Measures]) -> Figure:
    """A point for each ranker on each collection, beside the same picture of the paper's numbers."""
    panels = {"kpgen (bars: 95% intervals)": results, marked("Paper B"): list(published_measures().values())}
    with plotting.canvas(plotting.PAGE, 3.2, 1, 2, sharex=True, sharey=True) as (figure, axes):
        legend: dict[str | None, tuple[Any, str]] = {}
        for ax, (title, collections) in zip(axes[0], panels.items(), strict=True):
            for measures in collections:
                singles = np.array([measures["single_word_phrases", ranker, K][0] for ranker in LABELS])
                cells = [with_interval(measures.gain([ranker], K)) for ranker in LABELS]
                gains = np.array([cell.value for cell in cells])
                look = _LOOKS[measures.paper_set]
                bars = [cell.interval for cell in cells if cell.interval]
                points = _draw(ax, singles, gains, bars, look)
                kind = f"{measures.annotators.capitalize()}s: " if measures.annotators else ""
                legend.setdefault(measures.paper_set, (points, kind + fill(measures.label, 30)))
            ax.set(title=title, xlabel=_X)
        axes[0, 0].set_ylabel(_Y)
        entries = [legend[name] for name in _LOOKS if name in legend]
        figure.legend(*zip(*entries, strict=True), loc="outside lower center", ncols=2 + (None in legend))
    return figure


def language_model_figure(effects: Mapping[str, pd.DataFrame]) -> Figure:
    """The same axes, with rankers and aggregated samples on the same documents."""
    width = plotting.COLUMN if len(effects) == 1 else plotting.PAGE
    with plotting.canvas(width, 3.0, 1, len(effects), sharex=True, sharey=True) as (figure, axes):
        for ax, (label, frame) in zip(axes[0], effects.items(), strict=True):
            series = {RANKER: frame.loc[RANKER]} | {
                method: frame.loc[[(MODEL, method)]] for method in frame.loc[MODEL].index
            }
            legend = {}
            # Grey for the rankers. An aggregation has the look that it has in paper A's figures.
            for (name, rows), look in zip(series.items(), (1, 0, 2, 3, 4, 5), strict=True):
                bars = list(zip(rows["low"], rows["high"], strict=True))
                legend[name] = _draw(ax, rows["single"], rows["gain"], bars, plotting.look(look))
            ax.set_title("\n(".join(fill(part, 36) for part in label.rsplit(" (", 1)))
        axes[0, 0].set_ylabel(_Y)
        axes[0, len(effects) // 2].set_xlabel(f"{_X}\n(bars: 95% intervals)")
        figure.legend(
            legend.values(), legend.keys(), loc="outside lower center", ncols=min(2 * len(effects), 3)
        )
    return figure


def _draw(ax: Axes, singles: Any, gains: Any, bars: list[tuple[float, float]], look: dict[str, Any]) -> Any:
    ax.axhline(0, color=plotting.COLOURS[1], linewidth=0.6, zorder=0)
    if bars:
        ax.vlines(singles, *zip(*bars, strict=True), color=look["color"], linewidth=0.6, alpha=0.5)
    return ax.plot(singles, gains, linestyle="none", markersize=4, **look)[0]
