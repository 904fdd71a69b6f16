"""Whether phrases are gold as often as their probabilities say."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from kpgen.evaluation.statistics import describe
from kpgen.report.table import frame_of

BINS = 10


def reliability(systems: Mapping[str, pd.DataFrame], docs: pd.DataFrame, convention: str) -> pd.DataFrame:
    """For each system and range of probability: its present phrases, the percentage of them that it `claimed`
    were gold, and the percentage `found` to be, with Wilson's 95% interval."""
    rows = {}
    for system, table in systems.items():
        phrases = table[table["present"]].merge(
            describe(docs, table.assign(selected=True), convention)[["id", "phrase", "match"]]
        )
        for number, own in phrases.groupby(np.minimum(phrases["score"] * BINS, BINS - 1).astype(int)):
            low, high = binomtest(int(own["match"].sum()), len(own)).proportion_ci(method="wilson")
            shares = {"claimed": own["score"].mean(), "found": own["match"].mean(), "low": low, "high": high}
            rows[system, f"{100 * number // BINS}–{100 * (number + 1) // BINS}%"] = {
                "phrases": len(own),
                **{name: 100 * share for name, share in shares.items()},
            }
    return frame_of(rows, ["System", "Probability"])


def finding(bins: pd.DataFrame) -> str:
    """A line for each system, with the expected calibration error."""
    lines = []
    for system, own in bins.groupby(level="System", sort=False):
        columns = own["claimed"], own["found"], abs(own["claimed"] - own["found"])
        claimed, found, error = (np.average(column, weights=own["phrases"]) for column in columns)
        lines.append(
            f"{system}: expects {claimed:.1f}% of these phrases to be gold, and {found:.1f}% are. "
            f"Within a range it is off by {error:.1f} points on average."
        )
    return "\n".join(lines)
