"""Figures drawn at their final size on an ACL page, in Okabe and Ito's colour-blind-safe colours."""

from collections.abc import Hashable, Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl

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
