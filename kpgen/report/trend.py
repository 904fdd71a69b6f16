"""The figure of the top phrases' trend by year."""

import textwrap
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import MaxNLocator
from scipy.stats import binomtest

from kpgen.report.style import COLOURS, PAGE, canvas
from kpgen.report.years import ceiling

_ACROSS, _LONGEST_TITLE = 4, 24
_BLUE, _SKY, _GREY, _MIST = COLOURS[5], "#D3E9F7", COLOURS[1], "#F0F0F0"
# matplotlib's own font has no Chinese, Japanese or Korean. These are what Linux, Windows and macOS have.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "Microsoft YaHei", "Arial Unicode MS")


def trend_figure(trend: pd.DataFrame) -> Figure:
    """A panel for each phrase of `Overview.trend`: its share of each year, with a 95% Wilson interval.

    Small years are grey, stay off the line, and lie at the top edge if they pass the scale.
    """
    phrases = list(trend.groupby("phrase", sort=False))
    rows = ceil(len(phrases) / _ACROSS)
    fonts = [name for name in _FONTS if name in get_font_names()]
    top = min(100, 1.5 * max(ceiling(years) for _, years in phrases))
    with canvas(PAGE, 0.3 + 1.3 * rows, rows, min(len(phrases), _ACROSS), sharey=True) as (figure, axes):
        for ax, (phrase, years) in zip(axes.flat, phrases, strict=False):
            counts = zip(years["records"].tolist(), years["total"].tolist(), strict=True)
            bounds = [binomtest(*pair).proportion_ci(method="wilson") for pair in counts]
            low, high = ([100 * end for end in ends] for ends in zip(*bounds, strict=True))
            small, solid = years[years["small"]], years[~years["small"]]
            ax.bar(
                years["year"],
                np.subtract(high, low),
                1,
                low,
                lw=0,
                color=np.where(years["small"], _MIST, _SKY),
            )
            ax.plot(solid["year"], solid["share"], "o-", color=_BLUE, markersize=2.5, clip_on=False)
            shown = small["share"].clip(upper=top)
            ax.plot(small["year"], shown, "o", color=_GREY, markersize=2, clip_on=False)
            ax.set_title(textwrap.fill(phrase, _LONGEST_TITLE, max_lines=2, placeholder="…"), family=fonts)
            ax.set_ylim(0, top)
            ax.xaxis.set_major_locator(MaxNLocator(3, integer=True))
            ax.xaxis.set_major_formatter("{x:.0f}")
            ax.yaxis.set_major_formatter("{x:g}%")
        for ax in axes.flat[len(phrases) :]:
            ax.set_axis_off()
        figure.supylabel("Share of the year's records", fontsize=8)
    return figure
