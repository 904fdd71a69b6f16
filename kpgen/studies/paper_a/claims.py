"""Paper A's seven claims, each as a few findings that one run can support or contradict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kpgen.evaluation.significance import ALPHA, MIN_DOCUMENTS, Verdict, overall
from kpgen.report.paper_a import labels
from kpgen.report.paper_a.labels import BASELINE, F1, FREQUENCY, KINDS, MERGES
from kpgen.report.published import published
from kpgen.report.table import Cell, Table
from kpgen.studies.paper_a.results import Results

MARGIN = 0.05  # a gain below this share of the baseline's score is no gain to speak of
RULE = (
    "A difference is in points, and is the mean over the models, datasets and metrics that the run has "
    "(Ahead counts those where it is positive). Its interval is a paired bootstrap over documents, the "
    f"wider of the percentile and the normal one, at {1 - ALPHA:.0%} after Bonferroni's correction within "
    "the claim. A finding is supported if the interval lies on the claimed side of zero, and contradicted "
    f"if on the other. No gain is supported if the interval rules out a gain of {MARGIN:.0%} of the "
    "baseline's score, and failing that, contradicted if it lies above zero. "
    f"Datasets of fewer than {MIN_DOCUMENTS} documents are left out. A claim is supported "
    "if all its findings are, contradicted if any is, and otherwise undecided."
)
CLAIMS = {
    "A-1": "A specialist prompt does not reliably beat the baseline on its own kind",
    "A-2": "No added instruction helps reliably; length control sometimes lifts present F1",
    "A-3": "Unordered Union scores below the baseline",
    "A-4": "Frequency Order beats the baseline, and is the best merge for absent phrases",
    "A-5": "Pooling samples raises absent R@Inf",
    "A-6": "Sampling beats beam search",
    "A-7": "Zero-shot models beat earlier systems on Inspec and trail them on KPTimes",
}
_OF_KIND = {kind: [metric for metric in F1 if metric.startswith(kind)] for kind in KINDS}


@dataclass(frozen=True)
class Finding:
    """What a claim expects of some differences: of their mean, or (`some gain`) of at least one."""

    name: str
    expects: Literal["gain", "loss", "no gain", "some gain"]
    differences: Results
    lacking: str = "the run lacks the cells"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    value: float = np.nan
    interval: tuple[float, float] | None = None
    ahead: str | None = None
    note: str = ""


def findings(results: Results, convention: str) -> dict[str, list[Finding]]:
    """The findings of each claim, from scores that are already averaged over seeds."""

    def compared(row: str, other: str, kind: str | None, expects: Any) -> Finding:
        differences = results.differences({row: other}, _OF_KIND[kind] if kind else F1)
        return Finding(f"{row} − {other}, {kind or 'present and absent'} F1", expects, differences)

    def earlier(benchmark: str, kind: str, expects: Any) -> Finding:
        name = f"{FREQUENCY} − best earlier system, {labels.BENCHMARKS[benchmark]} {kind} F1"
        ours = _above_earlier_systems(results, benchmark, _OF_KIND[kind])
        if convention == labels.CONVENTION:
            return Finding(name, expects, ours)
        return Finding(name, expects, ours[ours.frame["row"] == ""], f"it needs {labels.CONVENTION}")

    recall = results.differences({FREQUENCY: BASELINE}, ["absent/r@inf"])
    return {
        "A-1": [compared(labels.PROMPTS[kind], BASELINE, kind, "no gain") for kind in KINDS],
        "A-2": [
            *(compared(control, BASELINE, None, "no gain") for control in labels.CONTROLS),
            compared(labels.PROMPTS["length"], BASELINE, "present", "some gain"),
        ],
        "A-3": [compared(MERGES[0], BASELINE, kind, "loss") for kind in KINDS],
        "A-4": [
            *(compared(FREQUENCY, BASELINE, kind, "gain") for kind in KINDS),
            *(compared(FREQUENCY, other, "absent", "gain") for other in MERGES if other != FREQUENCY),
        ],
        "A-5": [Finding(f"All samples − {BASELINE}, absent R@Inf", "gain", recall)],
        "A-6": [compared(FREQUENCY, labels.beams(FREQUENCY), kind, "gain") for kind in KINDS],
        "A-7": [
            earlier(benchmark, kind, expects)
            for benchmark, expects in (("inspec", "gain"), ("kptimes", "loss"))
            for kind in KINDS
        ],
    }


def judge(finding: Finding, alpha: float = ALPHA) -> Outcome:
    """The verdict on one finding, by `RULE`, with a chance of at most `alpha` that its interval misses."""
    every = finding.differences
    if every.frame.empty:
        return Outcome("undecided", note=finding.lacking)
    found = every[every.frame["documents"] >= MIN_DOCUMENTS]
    if found.frame.empty:
        return Outcome("undecided", every.frame["value"].mean(), note="too few documents")
    values, note = found.frame["value"].to_numpy(), ""
    if finding.expects == "some gain":
        # The largest of several differences lies between the largest of their simultaneous bounds.
        each = [_interval(*pair, alpha / len(values)) for pair in zip(values, found.resampled, strict=True)]
        value, (low, high), note = values.max(), np.max(each, axis=0), "the largest"
    else:
        value = values.mean()
        low, high = _interval(value, found.resampled.mean(axis=0), alpha)
    if finding.expects == "no gain":
        margin = MARGIN * found.frame["base"].mean()
        supported, contradicted, note = high < margin, low > 0, f"margin {margin:.2f}"
    else:
        supported, contradicted = (high < 0, low > 0) if finding.expects == "loss" else (low > 0, high < 0)
    verdict: Verdict = "supported" if supported else "contradicted" if contradicted else "undecided"
    return Outcome(verdict, value, (float(low), float(high)), f"{(values > 0).sum()} of {len(values)}", note)


def verdict_table(results: Results, convention: str, claims: Sequence[str] = tuple(CLAIMS)) -> Table:
    """Each claim's verdict on this run, above the findings that it rests on."""
    rows, every = [], findings(results, convention)
    for claim in claims:
        outcomes = [judge(finding, ALPHA / len(every[claim])) for finding in every[claim]]
        heading = f"{claim} is {overall(outcome.verdict for outcome in outcomes)}: {CLAIMS[claim]}"
        for finding, outcome in zip(every[claim], outcomes, strict=True):
            difference = Cell(outcome.value, interval=outcome.interval)
            shown = (finding.expects, difference, outcome.ahead, outcome.verdict, outcome.note)
            rows.append((heading, finding.name, *shown))
    columns = ["claim", "finding", "Expected", "Difference", "Ahead", "Verdict", "Note"]
    frame = pd.DataFrame(rows, columns=columns).set_index(columns[:2])
    return Table(frame, f"Paper A's claims on this run, under {convention}. {RULE}", digits=2, blocks=1)


def _interval(value: float, resampled: np.ndarray, alpha: float) -> tuple[float, float]:
    # A difference that rests on a few hits never changes sign in a resample. The normal interval sees that.
    reach = ndtri(1 - alpha / 2) * resampled.std()
    low, high = np.quantile(resampled, [alpha / 2, 1 - alpha / 2])
    return min(low, value - reach), max(high, value + reach)


def _above_earlier_systems(results: Results, benchmark: str, metrics: Sequence[str]) -> Results:
    """Frequency Order less the best earlier score in the paper's Table 4, which is taken as exact."""
    printed = published("paper_a_scores")
    printed = printed[(printed["method"] == "Prior work") & (printed["dataset"] == benchmark)]
    best = printed["value"].groupby(printed["kind"] + "/" + printed["metric"].str.lower()).max()
    frame = results.frame
    wanted = frame["metric"].isin(best.index.intersection(metrics))
    ours = results[(frame["row"] == FREQUENCY) & (frame["benchmark"] == benchmark) & wanted]
    base = best[ours.frame["metric"]].to_numpy()
    return Results(ours.frame.assign(value=ours.frame["value"] - base), ours.resampled - base[:, None])
