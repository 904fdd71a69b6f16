"""What a style remembers of its labelled documents: how often words and phrases occurred, and were gold."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

# A word or phrase has one count of documents in each column. It is chosen where it occurs and is gold.
OCCURS, CHOSEN, GOLD, IN_GOLD = range(4)


class Memory(NamedTuple):
    """Counts by hash, so that a style holds none of the text that it was fitted on."""

    hashes: np.ndarray  # sorted
    counts: np.ndarray
    documents: np.ndarray  # a hash of each one's text

    def look_up(self, hashes: np.ndarray) -> np.ndarray:
        if not len(self.hashes):
            return np.zeros((len(hashes), 4), int)
        at = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        return self.counts[at].astype(int) * (self.hashes[at] == hashes)[:, None]

    def holds(self, document: "Memory") -> bool:
        return document.documents[0] in self.documents

    def learning(self, documents: Iterable["Memory"]) -> "Memory":
        """This memory with those of further documents, less what `known` would ignore."""
        parts = [self, *(document for document in documents if not self.holds(document))]
        all_hashes, all_counts, texts = (np.concatenate(field) for field in zip(*parts, strict=True))
        hashes, rows = np.unique(all_hashes, return_inverse=True)
        counts = np.stack([np.bincount(rows, column, len(hashes)) for column in all_counts.T], axis=1)
        kept = known(counts).any(axis=1)
        return Memory(hashes[kept], counts[kept].astype(np.min_scalar_type(len(texts))), texts)


EMPTY = Memory(np.zeros(0, np.int64), np.zeros((0, 4), np.uint8), np.zeros(0, np.int64))


def of_document(words: np.ndarray, phrases: np.ndarray, gold: np.ndarray, gold_words: np.ndarray) -> Memory:
    """The memory of one document, from the hashes of its words, its candidates, its gold and their words."""
    text = np.union1d(phrases, words)
    hashes = np.unique(np.r_[text, gold, gold_words])
    occurs, is_gold = np.isin(hashes, text), np.isin(hashes, gold)
    counts = np.stack([occurs, occurs & is_gold, is_gold, np.isin(hashes, gold_words)], axis=1)
    return Memory(hashes, counts.astype(np.uint8), words.sum(keepdims=True))


def known(counts: np.ndarray) -> np.ndarray:
    """Counts without those of what occurred only once or twice and was never gold: that is most of them."""
    return counts * ((counts[:, OCCURS] > 2) | (counts[:, GOLD] > 0) | (counts[:, IN_GOLD] > 0))[:, None]
