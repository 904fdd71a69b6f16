"""How the phrases' shares change: periods that hold enough records, intervals, and what rose and fell."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from kpgen.tagging.highlight import counted

FEWEST_RECORDS, MOST_PERIODS = 30, 16
FEWEST_USES = 8  # a rarer phrase could hardly pass the test, and would only raise the bar for the others
FALSE_DISCOVERIES = 0.05
LEAST_ODDS = 1.25  # in a large collection, changes too small to matter are significant too
_Z = 1.959964


def middle(years: Mapping[int, int]) -> int | None:
    """The first year of the later half of the records, or None if either half would have too few."""
    ordered = sorted(years)
    before = np.cumsum([years[year] for year in ordered])
    smaller = np.minimum(before, sum(years.values()) - before)
    return ordered[smaller.argmax() + 1] if smaller.max(initial=0) >= FEWEST_RECORDS else None


def periods(years: Mapping[int, int]) -> pd.DataFrame:
    """Runs of years with 30 records or a sixteenth of all, whichever is more. None crosses the `middle`."""
    least, split = max(FEWEST_RECORDS, ceil(sum(years.values()) / MOST_PERIODS)), middle(years) or 0
    rows = []
    for half in ([year for year in years if year < split], [year for year in years if year >= split]):
        runs: list[list[int]] = []
        left = sum(years[year] for year in half)
        for year in sorted(half, reverse=True):  # an export's thin years are its first, so they are joined
            if not runs or (left >= least and sum(years[other] for other in runs[-1]) >= least):
                runs.append([])
            runs[-1].append(year)
            left -= years[year]
        rows += [(span(run), run[-1], run[0], sum(years[year] for year in run)) for run in reversed(runs)]
    return pd.DataFrame(rows, columns=["period", "first", "last", "total"])


def span(years: list[int]) -> str:
    first, last = min(years), max(years)
    return f"{first}–{last}" if first < last else str(first)


def wilson(records: Any, total: Any) -> tuple[Any, Any, Any]:
    """A share and the ends of its 95% Wilson interval, in percent."""
    centre = (records + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * (records * (total - records) / total + _Z**2 / 4) ** 0.5 / (total + _Z**2)
    share = records / total
    return 100 * share, 100 * np.clip(centre - reach, 0, share), 100 * np.clip(centre + reach, share, 1)


def changes(phrases: np.ndarray, counts: np.ndarray, totals: np.ndarray) -> pd.DataFrame:
    """Compare the phrases' `counts` in an earlier and a later row of `totals` records."""
    from scipy.stats import false_discovery_control

    uses, tested = counts.sum(1), counts.sum(0) >= FEWEST_USES
    counts = counts[:, tested]
    (before, after), lows, highs = wilson(counts, totals[:, None])
    change = after - before
    # Old records often lack an abstract, and so have fewer phrases. That alone must not make every phrase
    # rise, so its share of all the phrases given has to move the same way as its share of the records.
    (p, odds), (p_of_uses, odds_of_uses) = _compared(counts, totals), _compared(counts, uses)
    q = false_discovery_control(np.where(odds * odds_of_uses > 0, np.maximum(p, p_of_uses), 1))
    clear = (q <= FALSE_DISCOVERIES) & (np.minimum(abs(odds), abs(odds_of_uses)) >= np.log(LEAST_ODDS))
    # Newcombe's (1998) interval for a difference.
    low = change - np.hypot(after - lows[1], highs[0] - before)
    high = change + np.hypot(highs[1] - after, before - lows[0])
    table = pd.DataFrame(
        {
            "phrase": phrases[tested],
            "direction": np.select([clear & (low > 0), clear & (high < 0)], ["rose", "fell"], "unclear"),
            "records": counts.sum(0),
            **{"before": before, "after": after, "change": change, "low": low, "high": high, "q": q},
        }
    )
    surest = np.where(table["direction"] == "unclear", 0, np.minimum(abs(low), abs(high)))
    return table.iloc[np.argsort(-surest, kind="stable")].reset_index(drop=True)


def described(table: pd.DataFrame, halves: Sequence[list[int]], totals: np.ndarray) -> dict[str, str]:
    """The `note` that goes with a table of `changes`, and the years `before` and `after` if it has any."""
    if totals.min() < FEWEST_RECORDS:
        need = f"{FEWEST_RECORDS} records from earlier years and {FEWEST_RECORDS} from later ones"
        return {"note": f"To tell what rose or fell takes at least {need}."}
    if table.empty:
        return {"note": f"No phrase has the {FEWEST_USES} dated records that it takes to tell a change."}
    before, after = map(span, halves)
    rose, fell = ((table["direction"] == direction).sum() for direction in ("rose", "fell"))
    found = f"{rose:,} rose and {fell:,} fell" if rose or fell else "none rose or fell"
    note = (
        f"This compares {before} ({totals[0]:,} records) with {after} ({totals[1]:,} records). Of the "
        f"{counted(len(table), 'phrase')} common enough to test, {found} by more than chance explains."
    )
    return {"note": note, "before": before, "after": after}


def _compared(counts: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two-sided mid-p value of Fisher's exact test, and the log of the odds ratio."""
    from scipy.stats import hypergeom

    # Most phrases of a large collection share their two counts with many others.
    (earlier, later), back = np.unique(counts, axis=1, return_inverse=True)
    draw = hypergeom(totals.sum(), earlier + later, totals[1])
    below = draw.cdf(later) - draw.pmf(later) / 2
    log_odds = np.log((counts + 0.5) / (totals[:, None] - counts + 0.5))
    return np.clip(2 * np.minimum(below, 1 - below), 0, 1)[back.ravel()], log_odds[1] - log_odds[0]
