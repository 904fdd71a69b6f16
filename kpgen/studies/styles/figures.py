"""The learning curve, the calibration plot, the ablation, and quality against cost."""

from collections.abc import Mapping
from itertools import groupby
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kpgen.evaluation.metrics import metric_label
from kpgen.report import plotting
from kpgen.report.comparison import Comparison
from kpgen.studies.published import marked
from kpgen.studies.styles.labels import AGGREGATIONS, FUSIONS, PRESENT, RANKERS, STYLES

_SCORE, _GAIN = ["score", "low", "high"], ["difference", "difference_low", "difference_high"]
_BLUE, _ORANGE, _GREEN, _GREY = (plotting.COLOURS[at] for at in (5, 6, 4, 1))
_PAPER = marked("Paper A, no labels")
_FAMILIES = {RANKERS: _GREY, AGGREGATIONS: _ORANGE, STYLES: _BLUE, FUSIONS: _GREEN, _PAPER: "black"}
_MARKERS = "os^vD<>PX*"  # ten that differ in one colour
_FEWEST_IN_BIN = 5  # phrases; with fewer, the bar would span the plot
_BARS = "(bars: 95% intervals)"


def learning_curve(curve: Comparison) -> Figure:
    """The comparison's systems are named by the number of documents, and 0 is its baseline."""
    with plotting.canvas(plotting.PAGE, 2.6, 1, 2) as (figure, axes):
        for shift, metric, look in zip((-0.05, 0.05), PRESENT, (5, 6), strict=True):
            rows = curve.results.xs(metric, level="metric").fillna(0)
            for ax, columns in zip(axes[0], (_SCORE, _GAIN), strict=True):
                places = np.arange(len(rows))
                _points(ax, places + shift, rows[columns], label=metric_label(metric), **plotting.look(look))
                ax.set_xticks(places, rows.index)
        axes[0, 0].set_ylabel("Present F1 (%)")
        figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
        axes[0, 1].set_ylabel("Gain over the starting style")
        axes[0, 1].axhline(0, color=_GREY, linewidth=0.6, zorder=0)
        figure.supxlabel(f"Labelled documents fitted on {_BARS}", fontsize=8)
    return figure


def calibration_plot(bins: pd.DataFrame) -> Figure:
    with plotting.canvas(plotting.COLUMN, 3.3) as (figure, axes):
        ax = axes[0, 0]
        ax.plot([0, 100], [0, 100], color=_GREY, linewidth=0.6)
        systems = bins[bins["phrases"] >= _FEWEST_IN_BIN].groupby(level="System", sort=False)
        for look, (system, own) in zip((0, 5, 4), systems, strict=False):
            _points(ax, own["claimed"], own[["found", "low", "high"]], label=system, **plotting.look(look))
        ax.set(xlim=(0, 100), ylim=(0, 102), ylabel="Phrases that are gold (%)")
        ax.set_xlabel(f"Probability given (%)\n{_BARS}")
        figure.legend(loc="outside lower center")
    return figure


def ablation_plot(ablation: Comparison) -> Figure:
    """Each system's difference from the first."""
    baseline, *names = ablation.frame.index
    with plotting.canvas(plotting.PAGE, 0.8 + 0.18 * len(names), 1, 2, sharex=True, sharey=True) as (
        figure,
        axes,
    ):
        for ax, metric in zip(axes[0], PRESENT, strict=True):
            rows = ablation.results.xs(metric, level="metric")
            value, low, high = rows.loc[names, _GAIN].to_numpy().T
            ax.axvline(0, color=_GREY, linewidth=0.6)
            ax.hlines(names, low, high, color=_BLUE, linewidth=0.8)
            ax.plot(value, names, "o", color=_BLUE)
            ax.set_title(f"Present {metric_label(metric)} ({baseline}: {rows['score'][baseline]:.1f})")
            ax.grid(axis="y")
        axes[0, 0].invert_yaxis()
        figure.supxlabel(f"Points gained or lost, with nothing retrained {_BARS}", fontsize=8)
    return figure


def cost_plot(comparison: Comparison, seconds: Mapping[tuple[str, str], float], theirs: pd.Series) -> Figure:
    """What has no time, published results included, stands in a strip on the right."""
    scores = comparison.results.xs(PRESENT[0], level="metric")[_SCORE]
    points = [(family, name, cost, scores.loc[[name]]) for (family, name), cost in seconds.items()]
    points += [(_PAPER, name, np.nan, pd.DataFrame([[value] * 3])) for name, value in theirs.items()]
    untimed = [name for _, name, cost, _ in points if isnan(cost)]
    widths = [14, 1 + len(untimed) / 2] if untimed else [1]
    with plotting.canvas(plotting.PAGE, 4.2, 1, len(widths), sharey=True, width_ratios=widths) as (
        figure,
        axes,
    ):
        timed, strip = axes[0, 0], axes[0, -1]
        entries = []
        for family, own in groupby(points, lambda point: point[0]):
            entries.append(Line2D([], [], linestyle="none", label=family))
            for marker, (_, name, cost, score) in zip(_MARKERS, own, strict=False):
                ax, x = (strip, untimed.index(name)) if isnan(cost) else (timed, cost)
                look = {"color": _FAMILIES[family], "marker": marker, "markersize": 4.5, "linestyle": "none"}
                entries.append(_points(ax, [x], score, label=name, **look))
        timed.set(xscale="log", xlabel="Seconds a document", ylabel=f"Present F1@M in % {_BARS}")
        timed.xaxis.set_major_formatter("{x:g}")
        timed.tick_params(axis="x", which="minor", labelbottom=False)
        decades = np.log10(timed.get_xlim())
        timed.set_xlim(10 ** np.floor(decades[0]), 10 ** np.ceil(decades[1]))  # so that two ticks have labels
        if untimed:
            strip.set(xlim=(-1, len(untimed)), xticks=[], xlabel="Not\ntimed")
        for ax in axes[0] if len(theirs) else ():
            ax.axhline(theirs.max(), color="black", linewidth=0.6, linestyle="--", zorder=0)
        legend = figure.legend(handles=entries, loc="outside right upper", fontsize=7, labelspacing=0.3)
        for text in legend.get_texts():
            text.set_fontweight("bold" if text.get_text() in _FAMILIES else "normal")
    return figure


def _points(ax: Axes, x: Any, intervals: pd.DataFrame, **look: Any) -> Line2D:
    """`intervals` has a value, a low and a high for each x."""
    value, low, high = intervals.to_numpy().T
    ax.vlines(x, low, high, color=look["color"], linewidth=0.6, alpha=0.5)
    return ax.plot(x, value, **look)[0]
