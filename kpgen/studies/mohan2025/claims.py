"""Paper A's seven claims, each as a few findings that one run can support or contradict."""

from collections.abc import Sequence

from kpgen.evaluation.metrics import F1
from kpgen.report.table import Table
from kpgen.studies.mohan2025 import labels
from kpgen.studies.mohan2025.labels import BASELINE, FREQUENCY, KINDS, MERGES, UNION
from kpgen.studies.mohan2025.results import Results
from kpgen.studies.mohan2025.tables import published_scores
from kpgen.studies.verdicts import Expectation, Finding, judge_claim, verdicts_table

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


def findings(results: Results, convention: str) -> dict[str, list[Finding]]:
    """The findings of each claim, from scores that are already averaged over seeds."""
    results = results[results.frame["method"].isin(labels.METHODS)]  # a user's system decides nothing

    def compared(row: str, other: str, kind: str | None, expects: Expectation) -> Finding:
        found = results.differences({row: other}, _OF_KIND[kind] if kind else F1)
        name = f"{row} − {other}, {kind or 'present and absent'} F1"
        return Finding(name, expects, found.frame, found.resampled)

    def earlier(benchmark: str, kind: str, expects: Expectation) -> Finding:
        name = f"{FREQUENCY} − best earlier system, {labels.BENCHMARKS[benchmark]} {kind} F1"
        ours = _above_earlier_systems(results, benchmark, _OF_KIND[kind])
        if convention == labels.CONVENTION:
            return Finding(name, expects, ours.frame, ours.resampled)
        return Finding(name, expects, ours.frame[:0], ours.resampled[:0], f"it needs {labels.CONVENTION}")

    recall = results.differences({FREQUENCY: BASELINE}, ["absent/r@inf"])
    return {
        "A-1": [compared(labels.PROMPTS[kind], BASELINE, kind, "no gain") for kind in KINDS],
        "A-2": [
            *(compared(control, BASELINE, None, "no gain") for control in labels.CONTROLS),
            compared(labels.PROMPTS["length"], BASELINE, "present", "some gain"),
        ],
        "A-3": [compared(UNION, BASELINE, kind, "loss") for kind in KINDS],
        "A-4": [
            *(compared(FREQUENCY, BASELINE, kind, "gain") for kind in KINDS),
            *(compared(FREQUENCY, other, "absent", "gain") for other in MERGES if other != FREQUENCY),
        ],
        "A-5": [Finding(f"All samples − {BASELINE}, absent R@Inf", "gain", recall.frame, recall.resampled)],
        "A-6": [compared(FREQUENCY, labels.beams(FREQUENCY), kind, "gain") for kind in KINDS],
        "A-7": [
            *(earlier("inspec", kind, "gain") for kind in KINDS),
            *(earlier("kptimes", kind, "loss") for kind in KINDS),
        ],
    }


def claims_table(results: Results, convention: str) -> Table:
    """Each claim's verdict on this run, above the findings that it rests on."""
    caption = (
        f"Paper A's claims on this run, under {convention}. A difference is in points, and is the mean over "
        "the models, datasets and metrics that the run has."
    )
    return verdicts_table(CLAIMS, findings(results, convention), caption)


def in_words(results: Results, convention: str, claims: Sequence[str] = tuple(CLAIMS)) -> str:
    """A line for each claim with its verdict on this run."""
    found = findings(results, convention)
    return "\n".join(f'{claim} is {judge_claim(found[claim])[0]}: "{CLAIMS[claim]}."' for claim in claims)


def _above_earlier_systems(results: Results, benchmark: str, metrics: Sequence[str]) -> Results:
    """Frequency Order less the best earlier score in the paper's Table 4, which is taken as exact."""
    printed = published_scores(4)
    printed = printed[(printed["row"] == "Prior work") & (printed["benchmark"] == benchmark)]
    best = printed.groupby("metric")["value"].max()
    frame = results.frame
    wanted = frame["metric"].isin(best.index.intersection(metrics))
    ours = results[(frame["row"] == FREQUENCY) & (frame["benchmark"] == benchmark) & wanted]
    base = best[ours.frame["metric"]].to_numpy()
    return Results(ours.frame.assign(value=ours.frame["value"] - base), ours.resampled - base[:, None])
