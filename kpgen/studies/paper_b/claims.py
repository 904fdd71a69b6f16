"""Paper B's six claims, each as differences that must be positive, and the verdict on them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from kpgen.evaluation import resampling
from kpgen.evaluation.significance import ALPHA, MIN_DOCUMENTS, Verdict, holm, overall
from kpgen.report.published import PAPER_B, marked
from kpgen.report.table import Table
from kpgen.studies.paper_b.measures import (
    GROUP_2,
    LABELS,
    Measures,
    published_measures,
    with_interval,
)
from kpgen.studies.paper_b.tables import frame_of

CLAIMS = {
    "B-1": "Reader gold favours two words more than author gold; one-word candidates are the most common",
    "B-2": "One-word candidates are far less precise than longer ones on reader sets, but not on author sets",
    "B-3": "Group 1 returns few one-word phrases and group 2 many",
    "B-4": "Group 1 has the higher F1 on reader sets, and group 2 on author sets",
    "B-5": "On reader sets the ban raises group 2's F1 and narrows the gap between the groups",
    "B-6": "The ban never helps on author sets",
}

Cells = Callable[[Measures], list[np.ndarray]]


class Part(NamedTuple):
    """A difference that the claim says is positive, with a cell for each set, cutoff and ranker."""

    claim: str
    description: str
    cells: Callable[[Sequence[Measures]], list[np.ndarray]]


def _on(annotators: str | None, cells: Cells) -> Callable[[Sequence[Measures]], list[np.ndarray]]:
    return lambda results: [c for m in results if annotators in (None, m.annotators) for c in cells(m)]


def _reader_less_author(cells: Cells) -> Callable[[Sequence[Measures]], list[np.ndarray]]:
    readers, authors = _on("reader", cells), _on("author", cells)
    return lambda results: [reader - author for reader in readers(results) for author in authors(results)]


def two_word_surplus(m: Measures) -> list[np.ndarray]:
    return [m["references_per_document", 2] - m["references_per_document", 1]]


def precision_gap(m: Measures) -> list[np.ndarray]:
    return [(m["P", 2] + m["P", 3]) / 2 - m["P", 1]]


def _one_word_surplus(m: Measures) -> list[np.ndarray]:
    one, *longer = (m["candidates_per_document", length] for length in (1, 2, 3))
    return [one - np.maximum(*longer)]


PARTS = [
    Part("B-1", "Two-word less one-word gold, reader less author", _reader_less_author(two_word_surplus)),
    Part("B-1", "One-word candidates less the next most common", _on(None, _one_word_surplus)),
    Part("B-2", "P of longer less one-word candidates, reader sets", _on("reader", precision_gap)),
    Part("B-2", "That gap, reader less author", _reader_less_author(precision_gap)),
    Part(
        "B-3",
        "Single words returned, group 2 less group 1",
        _on(None, lambda m: [-m.lead("single_word_phrases", k) for k in m.cutoffs]),
    ),
    Part(
        "B-4",
        "F1 of group 1 less group 2, reader sets",
        _on("reader", lambda m: [m.lead("F1_all", k) for k in m.cutoffs]),
    ),
    Part(
        "B-4",
        "F1 of group 2 less group 1, author sets",
        _on("author", lambda m: [-m.lead("F1_all", k) for k in m.cutoffs]),
    ),
    Part(
        "B-5",
        "Group 2's gain from the ban, reader sets",
        _on("reader", lambda m: [m.gain([ranker], k) for ranker in GROUP_2 for k in m.cutoffs]),
    ),
    Part(
        "B-5",
        "Gap between the groups, before less after",
        _on("reader", lambda m: [abs(m.lead("F1_all", k)) - abs(m.lead("F1_multi", k)) for k in m.cutoffs]),
    ),
    Part(
        "B-6",
        "Loss from the ban, author sets",
        _on("author", lambda m: [-m.gain([ranker], k) for ranker in LABELS for k in m.cutoffs]),
    ),
]


def verdicts(results: Sequence[Measures]) -> dict[str, str]:
    """A claim is supported when all its parts are, and contradicted when one is."""
    enough = all(measures.documents >= MIN_DOCUMENTS for measures in results)
    found: dict[str, str] = {}
    for claim in CLAIMS:
        parts = [part.cells(results) for part in PARTS if part.claim == claim]
        tested = [_verdict(cells, enough) for cells in parts if cells]
        found[claim] = overall(tested) if tested else "not tested"
        if found[claim] == "supported" and len(tested) < len(parts):
            found[claim] = "supported in part"
    return found


def claims_table(results: Sequence[Measures]) -> Table:
    """Each claim's verdict and evidence, beside the same computation on the paper's printed numbers."""
    papers, found = list(published_measures().values()), verdicts(results)
    rows = {}
    for part in PARTS:
        row: dict[tuple[str, str], object] = {("", "Verdict"): found[part.claim]}
        for source, cells in (("kpgen", part.cells(results)), (marked("Paper B"), part.cells(papers))):
            row[source, "Mean"] = with_interval(np.mean(cells, axis=0)) if cells else np.nan
            positive = sum(cell[0] > 1e-9 for cell in cells)
            row[source, "Cells above 0"] = f"{positive} of {len(cells)}" if cells else np.nan
        rows[f"{part.claim}. {CLAIMS[part.claim]}", part.description] = row
    caption = (
        f"The claims of {PAPER_B} as differences that must be positive, with 95% bootstrap intervals over "
        "documents. Supported: every interval of the claim lies above 0. Contradicted: one lies below 0, or "
        "a single cell is significantly negative after Holm's correction. A dash: the run lacks a reader or "
        "an author set. Group 1: TextRank, SingleRank, PositionRank, TopicalPageRank. Group 2: FirstPhrase, "
        "TopicRank, MultipartiteRank, KP-miner."
    )
    return Table(frame_of(rows, ["Claim", "Difference"]), caption, digits=2, blocks=1)


def _verdict(cells: list[np.ndarray], enough: bool) -> Verdict:
    if not enough:
        return "undecided"
    low, high = resampling.interval(np.mean(cells, axis=0)[1:])
    # The claims speak of every set and ranker, so one clear exception refutes them whatever the mean.
    values, spreads = np.array([(cell[0], cell[1:].std()) for cell in cells]).T
    p = holm(2 * ndtr(-np.abs(values) / np.maximum(spreads, 1e-6)))
    if high < 0 or any((values < 0) & (np.array(p) < ALPHA)):
        return "contradicted"
    return "supported" if low > 0 else "undecided"
