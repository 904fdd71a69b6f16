"""What Tf-Idf, KP-miner and TopicalPageRank know about other documents: frequencies and topics."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from kpgen.extraction.noun_phrases import ChunkedText
from kpgen.extraction.part_of_speech import CONTENT_TAGS, Tokens

TOPICS = 50
STEPS = 15
# Pseudo-counts of the Dirichlet priors.
TOPIC_PRIOR, WORD_PRIOR = 0.01, 0.01


class Background:
    """Statistics of `texts`, for ranking `documents`. Each is computed when a ranker first asks."""

    def __init__(self, texts: Sequence[Tokens], documents: Sequence[ChunkedText]) -> None:
        self._texts, self._documents = texts, documents
        self.size = len(texts)

    def document_frequencies(self, document: ChunkedText) -> list[int]:
        """For each candidate, the number of *other* documents that hold its stems in a row.

        Leaving the document itself out keeps the idf positive, so that one document alone is ranked by tf.
        """
        own = document.tokens.stems in self._members
        return [self._frequencies[candidate.stems] - own for candidate in document.candidates]

    def topical_importance(self, document: ChunkedText) -> dict[str, float]:
        return self._topics.topical_importance(document.tokens)

    @cached_property
    def _topics(self) -> TopicModel:
        return TopicModel(self._texts)

    @cached_property
    def _members(self) -> set[tuple[str, ...]]:
        return {tokens.stems for tokens in self._texts}

    @cached_property
    def _frequencies(self) -> Counter[tuple[str, ...]]:
        # Only the beginnings of candidates are counted, which is far fewer than all n-grams.
        keys = {candidate.stems for document in self._documents for candidate in document.candidates}
        wanted = {key[:length] for key in keys for length in range(1, len(key) + 1)}
        first_stems = {key[0] for key in keys}
        frequencies: Counter[tuple[str, ...]] = Counter()
        for tokens in self._texts:
            stems, held = tokens.stems, set()
            for start in [at for at, stem in enumerate(stems) if stem in first_stems]:
                end = start + 1
                while end <= len(stems) and (run := stems[start:end]) in wanted:
                    held.add(run)
                    end += 1
            frequencies.update(held)
        return frequencies


class TopicModel:
    """Latent Dirichlet allocation over nouns and adjectives, small enough to fit on every call.

    Maximum a posteriori estimates by EM (Asuncion et al. 2009): each step is two sparse products.
    """

    def __init__(self, texts: Sequence[Tokens]) -> None:
        bags = [_bag(tokens) for tokens in texts]
        # Sorted, so that the random start and the result do not depend on the order of the documents.
        self.vocabulary = {stem: at for at, stem in enumerate(sorted(set().union(*bags)))}
        rows = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
        columns = np.array([self.vocabulary[stem] for bag in bags for stem in bag], dtype=int)
        counts = np.array([count for bag in bags for count in bag.values()], dtype=float)
        row_starts = np.searchsorted(rows, np.arange(len(bags) + 1))

        topics = min(TOPICS, len(bags))
        words = np.random.default_rng(0).exponential(size=(len(self.vocabulary), topics))
        words /= words.sum(axis=0)
        mixtures = np.full((len(bags), topics), 1 / topics)
        for _ in range(STEPS):
            ratios = sparse.csr_array(
                (counts / _likelihoods(mixtures, words, rows, columns), columns, row_starts),
                shape=(len(bags), len(words)),
            )
            mixtures, words = mixtures * (ratios @ words), words * (ratios.T @ mixtures)
            mixtures += TOPIC_PRIOR
            words += WORD_PRIOR
            mixtures /= mixtures.sum(axis=1, keepdims=True)
            words /= words.sum(axis=0)
        self.word_given_topic = words

    def topical_importance(self, tokens: Tokens) -> dict[str, float]:
        """For each known stem, the cosine between its P(word | topic) and the document's topic mixture."""
        bag = {stem: count for stem, count in _bag(tokens).items() if stem in self.vocabulary}
        if not bag:
            return {}
        words = self.word_given_topic[[self.vocabulary[stem] for stem in bag]]
        counts = np.array(list(bag.values()), dtype=float)
        mixture = np.ones(words.shape[1])  # neither the update nor the cosine needs it to sum to 1
        for _ in range(STEPS):
            mixture = mixture * (counts / words.dot(mixture)).dot(words) + TOPIC_PRIOR
        cosines = words.dot(mixture) / np.sqrt((words * words).sum(axis=1) * mixture.dot(mixture))
        return dict(zip(bag, cosines.tolist(), strict=True))


def _bag(tokens: Tokens) -> Counter[str]:
    return Counter([stem for stem, tag in zip(tokens.stems, tokens.tags, strict=True) if tag in CONTENT_TAGS])


def _likelihoods(
    mixtures: np.ndarray, words: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """P(word | document) for each pair that occurs, in blocks that stay in the CPU's cache."""
    likelihoods = np.empty(len(rows))
    for start in range(0, len(rows), 1024):
        block = slice(start, start + 1024)
        likelihoods[block] = np.vecdot(mixtures.take(rows[block], axis=0), words.take(columns[block], axis=0))
    return likelihoods
