"""EmbedRank (Bennani-Smires et al. 2018), with a sentence transformer in place of their Sent2Vec."""

from pathlib import Path

import numpy as np
from cachetools import LRUCache

from kpgen.evaluation.semantic import Encoder, unit_vectors
from kpgen.extraction.background import Background
from kpgen.extraction.noun_phrases import ChunkedText, Ranked, best_first
from kpgen.extraction.part_of_speech import CONTENT_TAGS

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
RELEVANCE = 0.5  # MMR's λ: the weight of likeness to the document, against that of novelty

_EMBEDDED: LRUCache[tuple[ChunkedText, str], np.ndarray] = LRUCache(100_000_000, lambda rows: rows.nbytes)


def embed_rank(document: ChunkedText, background: Background, encoder: Encoder = DEFAULT_ENCODER) -> Ranked:
    """The cosine between a candidate and the document's nouns and adjectives."""
    vectors = _embedded(document, encoder)
    return best_first(document.candidates, (vectors[1:] @ vectors[0]).astype(float))


def embed_rank_mmr(
    document: ChunkedText, background: Background, encoder: Encoder = DEFAULT_ENCODER
) -> Ranked:
    """EmbedRank++, by maximal marginal relevance: a candidate loses by its likeness to the nearest one taken.

    As in the authors' code, the cosines with the document and with each taken phrase are standardised.
    """
    vectors = _embedded(document, encoder)
    phrases = vectors[1:]
    relevance = _standardised(phrases @ vectors[0])
    redundancy, left = np.full(len(phrases), -np.inf), np.ones(len(phrases), dtype=bool)

    def scores(penalty: np.ndarray) -> np.ndarray:
        return RELEVANCE * relevance - (1 - RELEVANCE) * penalty

    def likeness(at: int) -> np.ndarray:
        return _standardised(phrases @ phrases[at], without=at)

    # The first has nothing to repeat. It takes the least penalty of any other, so that scores only fall.
    best = int(relevance.argmax())
    score = scores(likeness(best).min())[best]
    while left.any():
        yield document.candidates[best], float(score)
        left[best] = False
        redundancy = np.maximum(redundancy, likeness(best))
        marginal = np.where(left, scores(redundancy), -np.inf)
        best, score = int(marginal.argmax()), marginal.max()


def _standardised(cosines: np.ndarray, without: int | None = None) -> np.ndarray:
    others = np.delete(cosines, [] if without is None else without).astype(float)
    spread = others.std() if len(others) else 0
    return (cosines - others.mean()) / spread if spread > 1e-6 else np.zeros(len(cosines))


def _embedded(document: ChunkedText, encoder: Encoder) -> np.ndarray:
    """A unit vector for the document, and then one for each candidate.

    Each document is encoded by itself, so that no other moves its scores.
    """
    key = document, str(encoder)
    if key in _EMBEDDED:
        return _EMBEDDED[key]
    tokens = document.tokens
    content = " ".join(
        word for word, tag in zip(tokens.words, tokens.tags, strict=True) if tag in CONTENT_TAGS
    )
    phrases = [candidate.phrase for candidate in document.candidates]
    # Two calls, or every phrase would be padded to the document's length.
    vectors = np.vstack([unit_vectors([content], encoder), unit_vectors(phrases, encoder)])
    if isinstance(encoder, str | Path) and vectors.nbytes <= _EMBEDDED.maxsize:  # a function may change
        _EMBEDDED[key] = vectors
    return vectors
