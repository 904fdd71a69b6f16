"""The figure of the top phrases' trend by year."""

import textwrap
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import MaxNLocator
from scipy.stats import binomtest

from kpgen.report.plotting import COLOURS, PAGE, canvas
from kpgen.tagging.overview import ceiling

_ACROSS, _TITLE_WIDTH = 4, 20
_BLUE, _SKY, _GREY, _MIST = COLOURS[5], "#D3E9F7", COLOURS[1], "#F0F0F0"
# matplotlib's own font has no Chinese or Japanese. The others are what Linux, Windows and macOS have.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "Microsoft YaHei", "Arial Unicode MS")


def trend_figure(trend: pd.DataFrame) -> Figure:
    """A panel for each phrase of `Overview.trend`: its share of each year, with a 95% Wilson interval.

    Small years are grey, stay off the line, and lie at the top edge if they pass the scale.
    """
    counts = zip(trend["records"].tolist(), trend["total"].tolist(), strict=True)
    low, high = 100 * np.array([binomtest(*pair).proportion_ci(method="wilson") for pair in counts]).T
    phrases = list(trend.assign(low=low, high=high).groupby("phrase", sort=False))
    top = high.max() if trend["small"].all() else min(100, 1.5 * ceiling(trend))
    rows = ceil(len(phrases) / _ACROSS)
    fonts = [name for name in _FONTS if name in get_font_names()]
    with canvas(PAGE, 0.3 + 1.3 * rows, rows, min(len(phrases), _ACROSS), sharey=True) as (figure, axes):
        for ax, (phrase, years) in zip(axes.flat, phrases, strict=False):
            _draw(ax, years, top)
            ax.set_title(textwrap.fill(phrase, _TITLE_WIDTH, max_lines=2, placeholder="…"), family=fonts)
        for ax in axes.flat[len(phrases) :]:
            ax.set_axis_off()
        figure.supylabel("Share of the year's records", fontsize=8)
    return figure


def _draw(ax: Axes, years: pd.DataFrame, top: float) -> None:
    shades = np.where(years["small"], _MIST, _SKY)
    ax.bar(years["year"], years["high"] - years["low"], 1, years["low"], linewidth=0, color=shades)
    for small, form, colour in ((False, "o-", _BLUE), (True, "o", _GREY)):
        part = years[years["small"] == small]
        # Markers on the edge are drawn whole. Unclipped, a line without points would wreck the layout.
        shares = part["share"].clip(upper=top)
        ax.plot(part["year"], shares, form, color=colour, markersize=2.5, clip_on=False, in_layout=False)
    ax.set_ylim(0, top)
    ax.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    ax.xaxis.set_major_formatter("{x:.0f}")
    ax.yaxis.set_major_formatter("{x:g}%")
