"""A paper's claims with their verdicts, above the findings that they rest on."""

from collections.abc import Mapping, Sequence
from typing import Any

from kpgen.evaluation.findings import MARGIN, MIN_DOCUMENTS, Finding, ahead, judge_claim
from kpgen.evaluation.significance import ALPHA
from kpgen.report.published import marked
from kpgen.report.table import Cell, Table, frame_of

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
