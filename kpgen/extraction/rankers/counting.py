"""Rankers that need only positions and counts."""

from math import log2

from kpgen.extraction.background import Background
from kpgen.extraction.candidates import Document
from kpgen.extraction.rankers.ranking import Ranking, best_first


def first_phrases(document: Document, background: Background) -> Ranking:
    """The order of the text. The score is minus the first offset."""
    return ((candidate, float(-candidate.offsets[0])) for candidate in document.candidates)


def tf_idf(document: Document, background: Background) -> Ranking:
    """Occurrences times the inverse document frequency of the whole phrase."""
    return best_first(document.candidates, _tf_idf(document, background))


def kp_miner(document: Document, background: Background) -> Ranking:
    """El-Beltagy and Rafea (2009): Tf-Idf, with a longer phrase taken as unique and weighted by a boost.

    As in paper B, the original's minimum frequency, cutoff and sub-phrase discount are not applied.
    """
    candidates = document.candidates
    occurrences = sum(len(candidate.offsets) for candidate in candidates)
    multi_word = sum(len(candidate.offsets) for candidate in candidates if len(candidate.stems) > 1)
    boost = min(3, occurrences / (2.3 * max(1, multi_word)))
    scores = [
        score if len(candidate.stems) == 1 else len(candidate.offsets) * boost * log2(background.size + 1)
        for candidate, score in zip(candidates, _tf_idf(document, background), strict=True)
    ]
    return best_first(candidates, scores)


def _tf_idf(document: Document, background: Background) -> list[float]:
    return [
        len(candidate.offsets) * log2((background.size + 1) / (df + 1))
        for candidate, df in zip(document.candidates, background.document_frequencies(document), strict=True)
    ]
