"""Figures drawn at their final size on an ACL page, in Okabe and Ito's colour-blind-safe colours."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

COLUMN, PAGE = 3.0, 6.3  # inches
STYLE_SHEET = Path(__file__).with_name("page.mplstyle")
MARKERS = ("o", "s", "^", "v", "D", "P", "*", "p", "h", ">", "<", "X", "d")


def page_style() -> dict[Any, Any]:
    """The style sheet's settings for `plt.rcParams.update`, less any that the user has already changed."""
    sheet = mpl.rc_params_from_file(STYLE_SHEET, use_default_template=False)
    return {name: value for name, value in sheet.items() if mpl.rcParams[name] == mpl.rcParamsDefault[name]}


def palette(names: Iterable[Hashable]) -> dict[Any, Any]:
    """A colour for each name, from the colour cycle in force. Past its end, `markers` tell names apart."""
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color", ["black"])
    return dict(zip(dict.fromkeys(names), cycle(colours)))


def markers(names: Iterable[Hashable]) -> dict[Any, str]:
    """A marker for each name, which also tells them apart in grey print."""
    return dict(zip(dict.fromkeys(names), cycle(MARKERS)))


def save(figure: Any, stem: str | Path) -> None:
    """Write a figure, or a seaborn grid, as `stem`.pdf and `stem`.png."""
    Path(stem).parent.mkdir(parents=True, exist_ok=True)
    with mpl.rc_context(page_style()):
        # Without a date, the same numbers give the same bytes.
        figure.figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
        figure.figure.savefig(f"{stem}.png")


COLOURS = ("#000000", "#999999", "#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7")
_RC: Any = sns.axes_style("ticks") | {
    "font.sans-serif": ["DejaVu Sans"],  # it ships with matplotlib, so figures are alike on every machine
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "grid.color": "#E5E5E5",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "text.parse_math": False,  # labels hold users' text, where `$` is a dollar
    "pdf.fonttype": 42,
}


class Picture(Figure):
    """A figure that a notebook shows as a cell's value, without pyplot and its global state."""

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        with mpl.rc_context(_RC):
            self.savefig(buffer, format="png", dpi=150)
        return buffer.getvalue()


@contextmanager
def canvas(
    width: float = COLUMN, height: float = 2.1, rows: int = 1, columns: int = 1, **options: Any
) -> Iterator[tuple[Figure, np.ndarray]]:
    """A figure and its `rows` by `columns` array of axes. What the block draws has the page style."""
    with mpl.rc_context(_RC):
        figure = Picture(figsize=(width, height), layout="constrained")
        yield figure, figure.subplots(rows, columns, squeeze=False, **options)


def look(number: int) -> dict[str, Any]:
    """The colour and marker of the series with this number. Markers differ too, for print in grey."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}
