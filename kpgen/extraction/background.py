"""What Tf-Idf, KP-miner and TopicalPageRank know about other documents."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from kpgen.extraction.candidates import Document
from kpgen.extraction.tokens import Tokens
from kpgen.extraction.topic_model import TopicModel


class Background:
    """Statistics of `texts`, for ranking `documents`. Each is computed when a ranker first asks."""

    def __init__(self, texts: Sequence[Tokens], documents: Sequence[Document]) -> None:
        self._texts, self._documents = texts, documents
        self.size = len(texts)

    def document_frequencies(self, document: Document) -> list[int]:
        """For each candidate, the number of *other* documents that hold its stems in a row.

        Leaving the document itself out keeps the idf positive, so that one document alone is ranked by tf.
        """
        own = document.tokens.stems in self._members
        return [self._frequencies[candidate.stems] - own for candidate in document.candidates]

    def topical_importance(self, document: Document) -> dict[str, float]:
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
