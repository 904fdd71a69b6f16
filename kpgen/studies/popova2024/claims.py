"""Paper B's six claims, each as one or two differences that must be positive on every set."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from kpgen.report.table import Table
from kpgen.studies.popova2024.labels import GROUP_1, GROUP_2, LABELS
from kpgen.studies.popova2024.measures import Measures, published_measures
from kpgen.studies.published import PAPER_B
from kpgen.studies.verdicts import Finding, verdicts_table

CLAIMS = {
    "B-1": "Reader gold favours two words more than author gold; one-word candidates are the most common",
    "B-2": "One-word candidates are far less precise than longer ones on reader sets, but not on author sets",
    "B-3": "Group 1 returns few one-word phrases and group 2 many",
    "B-4": "Group 1 has the higher F1 on reader sets, and group 2 on author sets",
    "B-5": "On reader sets the ban raises group 2's F1 and narrows the gap between the groups",
    "B-6": "The ban never helps on author sets",
}

Cells = Callable[[Measures], list[np.ndarray]]  # a set's differences: one for each cutoff and ranker


def two_word_surplus(m: Measures) -> list[np.ndarray]:
    return [m["references_per_document", 2] - m["references_per_document", 1]]


def precision_gap(m: Measures) -> list[np.ndarray]:
    return [(m["P", 2] + m["P", 3]) / 2 - m["P", 1]]


def findings(results: Sequence[Measures]) -> dict[str, list[Finding]]:
    """The findings of each claim."""

    def on(annotators: str | None, cells: Cells) -> list[np.ndarray]:
        return [cell for m in results if annotators in (None, m.annotators) for cell in cells(m)]

    def reader_less_author(cells: Cells) -> list[np.ndarray]:
        return [reader - author for reader in on("reader", cells) for author in on("author", cells)]

    def finding(name: str, cells: list[np.ndarray]) -> Finding:
        documents = min(m.documents for m in results)
        differences = pd.DataFrame({"value": [cell[0] for cell in cells], "documents": documents})
        resampled = np.array([cell[1:] for cell in cells])
        return Finding(name, "always gain", differences, resampled, "the run lacks such sets")

    claims = {
        "B-1": {
            "Two-word less one-word gold, reader less author": reader_less_author(two_word_surplus),
            "One-word candidates less the next most common": on(None, _one_word_surplus),
        },
        "B-2": {
            "P of longer less one-word candidates, reader sets": on("reader", precision_gap),
            "That gap, reader less author": reader_less_author(precision_gap),
        },
        "B-3": {
            "Single words returned, group 2 less group 1": on(
                None, lambda m: [-m.lead("single_word_phrases", k) for k in m.cutoffs]
            )
        },
        "B-4": {
            "F1 of group 1 less group 2, reader sets": on("reader", _leads),
            "F1 of group 2 less group 1, author sets": [-lead for lead in on("author", _leads)],
        },
        "B-5": {
            "Group 2's gain from the ban, reader sets": on(
                "reader", lambda m: [m.gain([ranker], k) for ranker in GROUP_2 for k in m.cutoffs]
            ),
            "Gap between the groups, before less after": on(
                "reader", lambda m: [abs(m.lead("F1_all", k)) - abs(m.lead("F1_multi", k)) for k in m.cutoffs]
            ),
        },
        "B-6": {
            "Loss from the ban, author sets": on(
                "author", lambda m: [-m.gain([ranker], k) for ranker in LABELS for k in m.cutoffs]
            )
        },
    }
    return {claim: [finding(*part) for part in parts.items()] for claim, parts in claims.items()}


def claims_table(results: Sequence[Measures]) -> Table:
    """Each claim's verdict and evidence, beside the same computation on the paper's printed numbers."""
    first, second = (", ".join(LABELS[ranker] for ranker in group) for group in (GROUP_1, GROUP_2))
    caption = (
        f"The claims of {PAPER_B} on this run. Group 1: {first}. Group 2: {second}. "
        "A difference is the mean over the sets, cutoffs and rankers that the run has."
    )
    return verdicts_table(CLAIMS, findings(results), caption, findings(list(published_measures().values())))


def _one_word_surplus(m: Measures) -> list[np.ndarray]:
    one, *longer = (m["candidates_per_document", length] for length in (1, 2, 3))
    return [one - np.maximum(*longer)]


def _leads(m: Measures) -> list[np.ndarray]:
    return [m.lead("F1_all", k) for k in m.cutoffs]
