"""How years with few records are treated in a trend."""

from collections.abc import Iterable
from math import ceil

import pandas as pd


def enough(totals: Iterable[int]) -> int:
    """The fewest records for a year's share to count: 30, or a tenth of the largest year's if that is more.

    An export's first years are often thin. Their chance peaks would otherwise read as a decline.
    """
    return max(30, ceil(max(totals, default=0) / 10))


def ceiling(years: pd.DataFrame) -> float:
    """The share to scale a phrase's trend to. One record of a year's two must not flatten all other years."""
    return max(years["share"][~years["small"]], default=0) or years["share"].max() or 100
