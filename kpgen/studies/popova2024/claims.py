"""Paper B's six claims, and the diagnosis that applies them to one labelled set. Only its rankers count."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from kpgen.evaluation import resampling
from kpgen.extraction.rankers import RANKERS
from kpgen.report.table import Cell, Table, frame_of
from kpgen.studies.popova2024.datasets import K
from kpgen.studies.popova2024.measurements import GROUP_1, GROUP_2, TEN, Means, published_means
from kpgen.studies.published import PAPER_B, marked
from kpgen.studies.verdicts import MIN_DOCUMENTS, Finding, verdicts_table

CLAIMS = {
    "B-1": "Reader gold favours two words more than author gold; one-word candidates are the most common",
    "B-2": "One-word candidates are far less precise than longer ones on reader sets, but not on author sets",
    "B-3": "Group 1 returns few one-word phrases and group 2 many",
    "B-4": "Group 1 has the higher F1 on reader sets, and group 2 on author sets",
    "B-5": "On reader sets the ban raises group 2's F1 and narrows the gap between the groups",
    "B-6": "The ban never helps on author sets",
}
# The paper's best ranker scores over 15 on every set. Far below that, the groups tie whoever wrote the gold.
MIN_F1 = 5

Cells = Callable[[Means], list[np.ndarray]]  # a set's differences: one for each cutoff and ranker


def _two_word_surplus(m: Means) -> list[np.ndarray]:
    return [m["references_per_document", 2] - m["references_per_document", 1]]


def _precision_gap(m: Means) -> list[np.ndarray]:
    return [(m["P", 2] + m["P", 3]) / 2 - m["P", 1]]


def findings(results: Sequence[Means]) -> dict[str, list[Finding]]:
    """Each claim as one or two differences that must be positive on every set."""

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
            "Two-word less one-word gold, reader less author": reader_less_author(_two_word_surplus),
            "One-word candidates less the next most common": on(None, _one_word_surplus),
        },
        "B-2": {
            "P of longer less one-word candidates, reader sets": on("reader", _precision_gap),
            "That gap, reader less author": reader_less_author(_precision_gap),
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
                "author", lambda m: [-m.gain([ranker], k) for ranker in TEN for k in m.cutoffs]
            )
        },
    }
    return {claim: [finding(*part) for part in parts.items()] for claim, parts in claims.items()}


def claims_table(results: Sequence[Means]) -> Table:
    """Each claim's verdict and evidence, beside the same computation on the paper's printed numbers."""
    first, second = (", ".join(group) for group in (GROUP_1, GROUP_2))
    caption = (
        f"The claims of {PAPER_B} on this run. Group 1: {first}. Group 2: {second}. "
        "A difference is the mean over the sets, cutoffs and rankers that the run has."
    )
    return verdicts_table(CLAIMS, findings(results), caption, findings(list(published_means().values())))


def _one_word_surplus(m: Means) -> list[np.ndarray]:
    one, *longer = (m["candidates_per_document", length] for length in (1, 2, 3))
    return [one - np.maximum(*longer)]


def _leads(m: Means) -> list[np.ndarray]:
    return [m.lead("F1_all", k) for k in m.cutoffs]


class Diagnosis(NamedTuple):
    behaves_like: str  # "reader", "author" or "undecided"
    ban: str  # "yes", "no" or "undecided"
    text: str


def diagnose(means: Means) -> Diagnosis:
    """Claim B-4 tells the kind, and the ten rankers' mean gain tells whether to ban. Both at k = 5."""
    ranker, mode = max(
        ((ranker, mode) for ranker in TEN for mode in ("F1_all", "F1_multi")),
        key=lambda setting: means[setting[1], setting[0], K][0],
    )
    if (best := means[mode, ranker, K][0]) < MIN_F1:
        return Diagnosis(
            "undecided",
            "undecided",
            f"{means.label} cannot be diagnosed: the best ranker's F1@{K} is {best:.1f}, so few gold "
            "phrases are candidates. Check that the gold is split into phrases and uses the texts' own "
            "words, and that the pipeline is for their language.",
        )
    lead, gain = means.lead("F1_all", K), means.gain(TEN, K)
    boundary = kind_boundary()
    kind, ban = _sign(lead - boundary, means, "reader", "author"), _sign(gain, means, "yes", "no")
    opening = {
        "reader": "behaves like a reader set",
        "author": "behaves like an author set",
        "undecided": "is not clearly a reader set or an author set",
    }[kind]
    advice = {
        "yes": "Ban single words (min_words=2)",
        "no": "Keep single words (min_words=1)",
        "undecided": "These documents do not settle whether to ban single words",
    }
    name = next(name for name in RANKERS if RANKERS[name].label == ranker)
    sentences = [
        f"{means.label} {opening}: the F1@{K} of the rankers that avoid single words, less that of the "
        f"rankers that return many, is {_shown(lead)} points. The paper's reader sets lie above "
        f"{boundary:+.1f} and its author sets below.",
        f"{advice[ban]}: the ban changes the ten rankers' mean F1@{K} by {_shown(gain)}.",
        f"The best setting here is {name} with min_words={1 if mode == 'F1_all' else 2}, at "
        f"{best:.1f}. It was chosen on these labels, so expect less elsewhere.",
    ]
    if means.documents < MIN_DOCUMENTS:
        sentences.append(f"A decision needs at least {MIN_DOCUMENTS} labelled documents.")
    return Diagnosis(kind, ban, " ".join(sentences))


def kind_boundary() -> float:
    """Halfway between the paper's lowest reader set and its highest author set, in group 1's lead."""
    papers = published_means().values()
    readers, authors = (
        [paper.lead("F1_all", K)[0] for paper in papers if paper.annotators == kind]
        for kind in ("reader", "author")
    )
    return float(min(readers) + max(authors)) / 2


def diagnosis_table(results: Sequence[Means]) -> Table:
    """The signs of each kind of set, for the run's collections and for the paper's six."""
    rows = {}
    for means in results:
        found = diagnose(means)
        rows["kpgen", means.label] = _signs(means) | {"Like": found.behaves_like, "Ban": found.ban}
    for paper in published_means().values():
        rows[marked(f"Paper B's {paper.annotators} sets"), paper.label] = _signs(paper)
    caption = (
        "Signs of a reader set, with 95% bootstrap intervals over documents. Gold: two-word less one-word "
        "phrases per document. P: precision of longer less one-word candidates. Groups: "
        f"F1@{K} of the rankers that avoid single words less that of those that return many; a reader set "
        f"lies above {kind_boundary():+.1f}. Gain: mean change in F1@{K} from the ban. Convention: "
        f"popova2024. Published rows are computed from Tables 2 and 3 of {PAPER_B}."
    )
    return Table(frame_of(rows, ["Source", "Dataset"]), caption, digits=2, blocks=1)


def _signs(means: Means) -> dict[str, object]:
    signs = {
        "Gold": _two_word_surplus(means)[0],
        "P": _precision_gap(means)[0],
        "Groups": means.lead("F1_all", K),
        "Gain": means.gain(TEN, K),
    }
    # The paper's numbers have no resamples.
    return {
        name: Cell(float(sign[0]), interval=resampling.interval(sign[1:]) if len(sign) > 1 else None)
        for name, sign in signs.items()
    }


def _sign(difference: np.ndarray, means: Means, positive: str, negative: str) -> str:
    low, high = resampling.interval(difference[1:])
    if means.documents < MIN_DOCUMENTS or low <= 0 <= high:
        return "undecided"
    return positive if low > 0 else negative


def _shown(difference: np.ndarray) -> str:
    low, high = resampling.interval(difference[1:])
    return f"{difference[0]:+z.1f} [{low:+z.1f}, {high:+z.1f}]"
