"""A paper's claims with their verdicts, above the findings that they rest on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal

import numpy as np
import pandas as pd

from kpgen.evaluation.significance import ALPHA
from kpgen.report.table import Cell, Table, frame_of
from kpgen.studies.published import marked

MIN_DOCUMENTS = 20  # with fewer, a bootstrap interval is too narrow to decide anything
MARGIN = 0.05  # a gain below this share of the baseline's score is no gain to speak of
Verdict = Literal["supported", "contradicted", "undecided"]
Expectation = Literal["gain", "loss", "no gain", "some gain", "always gain"]


@dataclass(frozen=True)
class Finding:
    """What a claim expects of some paired differences.

    `differences` has a row for each: its `value`, its number of `documents` and, for `no gain`, the `base`
    score that it is measured from. The same row of `resampled` holds its bootstrap resamples.
    """

    name: str
    expects: Expectation
    differences: pd.DataFrame
    resampled: np.ndarray
    lacking: str = "the run lacks the cells"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    value: float = np.nan
    interval: tuple[float, float] | None = None
    ahead: str | None = None
    note: str = ""


def judge_claim(findings: Sequence[Finding]) -> tuple[Verdict, list[Outcome]]:
    """A claim stands if all its findings do, and falls if any does. They share the level, by Bonferroni."""
    outcomes = [judge(finding, ALPHA / len(findings)) for finding in findings]
    found = {outcome.verdict for outcome in outcomes}
    return _verdict(found == {"supported"}, "contradicted" in found), outcomes


def judge(finding: Finding, alpha: float = ALPHA) -> Outcome:
    """The verdict on one finding, with a chance of at most `alpha` that its interval misses."""
    if finding.differences.empty:
        return Outcome("undecided", note=finding.lacking)
    enough = finding.differences["documents"].to_numpy() >= MIN_DOCUMENTS
    if not enough.any():
        return Outcome("undecided", finding.differences["value"].mean(), note="too few documents")
    values, resampled = finding.differences["value"].to_numpy()[enough], finding.resampled[enough]
    # Bounds that hold for all the differences at once.
    each = np.array([_interval(*pair, alpha / len(values)) for pair in zip(values, resampled, strict=True)])
    value, note = values.mean(), ""
    low, high = _interval(value, resampled.mean(axis=0), alpha)
    match finding.expects:
        case "gain":
            verdict = _verdict(low > 0, high < 0)
        case "loss":
            verdict = _verdict(high < 0, low > 0)
        case "no gain":
            margin = MARGIN * finding.differences["base"][enough].mean()
            verdict, note = _verdict(high < margin, low > 0), f"margin {margin:.2f}"
        case "some gain":
            value, (low, high), note = values.max(), each.max(axis=0), "the largest"
            verdict = _verdict(low > 0, high < 0)
        case "always gain":
            exceptions = int((each[:, 1] < 0).sum())
            verdict = _verdict(low > 0 and not exceptions, high < 0 or exceptions > 0)
            note = f"{exceptions} clearly below zero" if exceptions else ""
    return Outcome(verdict, value, (float(low), float(high)), ahead(values), note)


def ahead(values: np.ndarray) -> str:
    """How many of the differences are positive, rounding error aside."""
    return f"{(values > 1e-9).sum()} of {len(values)}"


def _verdict(supported: bool, contradicted: bool) -> Verdict:
    return "supported" if supported else "contradicted" if contradicted else "undecided"


def _interval(value: float, resampled: np.ndarray, alpha: float) -> tuple[float, float]:
    # A difference that rests on a few hits never changes sign in a resample. The normal interval sees that.
    reach = NormalDist().inv_cdf(1 - alpha / 2) * resampled.std()
    low, high = np.quantile(resampled, [alpha / 2, 1 - alpha / 2])
    return min(low, value - reach), max(high, value + reach)


Findings = Mapping[str, Sequence[Finding]]  # by the name of their claim

_RULE = (
    "Ahead counts the differences that are positive. An interval is a paired bootstrap over documents, the "
    f"wider of the percentile and the normal one, at {1 - ALPHA:.0%} after Bonferroni's correction within "
    "the claim. A finding is supported if it lies on the claimed side of zero, and contradicted if on the "
    f"other. Datasets of fewer than {MIN_DOCUMENTS} documents are left out. A claim is supported if all its "
    "findings are, contradicted if any is, and otherwise undecided."
)
_FURTHER_RULES = {
    "no gain": f"No gain is supported if the interval rules out a gain of {MARGIN:.0%} of the baseline's "
    "score, and failing that, contradicted if it lies above zero.",
    "always gain": "Always gain is also contradicted by a single difference that is clearly below zero.",
}


def verdicts_table(
    claims: Mapping[str, str], findings: Findings, caption: str, published: Findings | None = None
) -> Table:
    """`claims` gives each one's words by its name. `published` holds the findings on the paper's numbers."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for claim, words in claims.items():
        verdict, outcomes = judge_claim(findings[claim])
        for number, (finding, outcome) in enumerate(zip(findings[claim], outcomes, strict=True)):
            row = rows[f"{claim} is {verdict}: {words}", finding.name] = {
                "Expected": finding.expects,
                "Difference": Cell(outcome.value, interval=outcome.interval),
                "Ahead": outcome.ahead,
                "Verdict": outcome.verdict,
                "Note": outcome.note,
            }
            if published:
                values = published[claim][number].differences["value"].to_numpy()
                row |= {marked("Difference"): values.mean(), marked("Ahead"): ahead(values)}
    frame = frame_of(rows, ["claim", "finding"])
    further = [rule for expects, rule in _FURTHER_RULES.items() if expects in set(frame["Expected"])]
    return Table(frame, " ".join([caption, _RULE, *further]), digits=2, blocks=1)
