"""Does a labelled collection behave like a reader set or an author set, and should single words be banned?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kpgen.evaluation import resampling
from kpgen.report.table import Table, frame_of
from kpgen.studies.popova2024.claims import precision_gap, two_word_surplus
from kpgen.studies.popova2024.labels import LABELS, K
from kpgen.studies.popova2024.measures import Measures, published_measures, with_interval
from kpgen.studies.published import PAPER_B, marked
from kpgen.studies.verdicts import MIN_DOCUMENTS

# The paper's best ranker scores over 15 on every set. Far below that, the groups tie whoever wrote the gold.
MIN_F1 = 5


class Diagnosis(NamedTuple):
    behaves_like: str  # "reader", "author" or "undecided"
    ban: str  # "yes", "no" or "undecided"
    text: str


def diagnose(measures: Measures) -> Diagnosis:
    """Claim B-4 tells the kind, and the ten rankers' mean gain tells whether to ban. Both at k = 5."""
    ranker, mode = max(
        ((ranker, mode) for ranker in LABELS for mode in ("F1_all", "F1_multi")),
        key=lambda setting: measures[setting[1], setting[0], K][0],
    )
    if (best := measures[mode, ranker, K][0]) < MIN_F1:
        return Diagnosis(
            "undecided",
            "undecided",
            f"{measures.label} cannot be diagnosed: the best ranker's F1@{K} is {best:.1f}, so few gold "
            "phrases are candidates. Check that the gold is split into phrases and uses the texts' own "
            "words, and that the pipeline is for their language.",
        )
    lead, gain = measures.lead("F1_all", K), measures.gain(LABELS, K)
    boundary = kind_boundary()
    kind, ban = _sign(lead - boundary, measures, "reader", "author"), _sign(gain, measures, "yes", "no")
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
    sentences = [
        f"{measures.label} {opening}: the F1@{K} of the rankers that avoid single words, less that of the "
        f"rankers that return many, is {_shown(lead)} points. The paper's reader sets lie above "
        f"{boundary:+.1f} and its author sets below.",
        f"{advice[ban]}: the ban changes the ten rankers' mean F1@{K} by {_shown(gain)}.",
        f"The best setting here is {ranker} with min_words={1 if mode == 'F1_all' else 2}, at "
        f"{best:.1f}. It was chosen on these labels, so expect less elsewhere.",
    ]
    if measures.documents < MIN_DOCUMENTS:
        sentences.append(f"A decision needs at least {MIN_DOCUMENTS} labelled documents.")
    return Diagnosis(kind, ban, " ".join(sentences))


def kind_boundary() -> float:
    """Halfway between the paper's lowest reader set and its highest author set, in group 1's lead."""
    papers = published_measures().values()
    readers, authors = (
        [paper.lead("F1_all", K)[0] for paper in papers if paper.annotators == kind]
        for kind in ("reader", "author")
    )
    return float(min(readers) + max(authors)) / 2


def diagnosis_table(results: Sequence[Measures]) -> Table:
    """The signs of each kind of set, for the run's collections and for the paper's six."""
    rows = {}
    for measures in results:
        found = diagnose(measures)
        rows["kpgen", measures.label] = _signs(measures) | {"Like": found.behaves_like, "Ban": found.ban}
    for paper in published_measures().values():
        rows[marked(f"Paper B's {paper.annotators} sets"), paper.label] = _signs(paper)
    caption = (
        "Signs of a reader set, with 95% bootstrap intervals over documents. Gold: two-word less one-word "
        "phrases per document. P: precision of longer less one-word candidates. Groups: "
        f"F1@{K} of the rankers that avoid single words less that of those that return many; a reader set "
        f"lies above {kind_boundary():+.1f}. Gain: mean change in F1@{K} from the ban. Convention: "
        f"popova2024. Published rows are computed from Tables 2 and 3 of {PAPER_B}."
    )
    return Table(frame_of(rows, ["Source", "Dataset"]), caption, digits=2, blocks=1)


def _signs(measures: Measures) -> dict[str, object]:
    signs = {
        "Gold": two_word_surplus(measures)[0],
        "P": precision_gap(measures)[0],
        "Groups": measures.lead("F1_all", K),
        "Gain": measures.gain(LABELS, K),
    }
    return {name: with_interval(sign) for name, sign in signs.items()}


def _sign(difference: np.ndarray, measures: Measures, positive: str, negative: str) -> str:
    low, high = resampling.interval(difference[1:])
    if measures.documents < MIN_DOCUMENTS or low <= 0 <= high:
        return "undecided"
    return positive if low > 0 else negative


def _shown(difference: np.ndarray) -> str:
    low, high = resampling.interval(difference[1:])
    return f"{difference[0]:+z.1f} [{low:+z.1f}, {high:+z.1f}]"
