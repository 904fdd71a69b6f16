"""How years with few records are treated in a trend."""

import pandas as pd

# Below this, one record moves a year's share by over three points, which is more than most phrases have.
SMALL_YEAR = 30


def ceiling(years: pd.DataFrame) -> float:
    """The share to scale a phrase's trend to. One record of a year's two must not flatten all other years."""
    return max(years["share"][~years["small"]], default=0) or years["share"].max() or 100
