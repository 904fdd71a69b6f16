"""What is known of a candidate without the encoder: its shape, place and repeats, and what is remembered."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kpgen.styles import ngrams as w
from kpgen.styles.ngrams import CHARACTERS_IN_WORD, MAX_WORDS, NGrams, WordArrays

# The columns of each kind of evidence. Stored styles depend on their order and scale.
COLUMNS = {"shape": slice(0, 16), "place": slice(16, 23), "repeats": slice(23, 31), "memory": slice(31, 55)}
COUNT = COLUMNS["memory"].stop
# A word or phrase has one count of documents in each column. It is chosen where it occurs and is gold.
OCCURS, CHOSEN, GOLD, IN_GOLD = range(4)


class Memory(NamedTuple):
    """How often words and phrases occurred in labelled documents, and were gold: by hash, not as text."""

    hashes: np.ndarray  # sorted
    counts: np.ndarray
    documents: np.ndarray  # a hash of each one's text

    def look_up(self, hashes: np.ndarray) -> np.ndarray:
        if not len(self.hashes):
            return np.zeros((len(hashes), 4), int)
        at = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        return self.counts[at].astype(int) * (self.hashes[at] == hashes)[:, None]

    def holds(self, document: Memory) -> bool:
        return document.documents[0] in self.documents

    def learning(self, documents: Iterable[Memory]) -> Memory:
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


def counts_without(memory: Memory, hashes: np.ndarray, itself: Sequence[Memory]) -> np.ndarray:
    """The counts as if some documents had never been learned. Else their own gold would leak to them."""
    counts = memory.look_up(hashes)
    own = [document.look_up(hashes) for document in itself if memory.holds(document)]
    return known(np.maximum(counts - sum(own), 0)) if own else counts


def features_of(
    words: WordArrays, found: NGrams, memories: Sequence[Memory], itself: Sequence[Memory] = ()
) -> np.ndarray:
    """A row for each candidate. A labelled document gives its own memory, and its copies', as `itself`."""
    pool = Pooling(found)
    columns = [*shape(words, pool), *place(words, pool), *repeats(words, pool)]
    for memory in memories:
        columns += remembered(words, pool, memory, itself)
    return np.array(columns, np.float32).T


class Pooling:
    """Moves values from words to candidates. All occurrences of a candidate have the same stems."""

    def __init__(self, found: NGrams) -> None:
        self.found = found
        self.count = np.diff(np.r_[found.bounds, len(found.owner)])
        self.first, self.last = found.first[found.bounds], found.last[found.bounds]
        self.length = self.last - self.first + 1
        offsets = np.arange(self.length.max(initial=1))
        # Short candidates repeat their last word, which changes no minimum or maximum.
        self._words = np.minimum(self.first + offsets[:, None], self.last)

    def mean(self, of_words: np.ndarray) -> np.ndarray:
        running = np.r_[0, of_words.cumsum()]
        return (running[self.last + 1] - running[self.first]) / self.length

    def spread(self, of_words: np.ndarray) -> list[np.ndarray]:
        """The least and greatest value among a candidate's words, the mean, and that of the last word."""
        values = of_words[self._words]
        return [values.min(axis=0), values.max(axis=0), self.mean(of_words), values[-1]]

    def share(self, of_occurrences: np.ndarray) -> np.ndarray:
        return np.bincount(self.found.owner, of_occurrences, len(self.count)) / self.count


def shape(words: WordArrays, pool: Pooling) -> list[np.ndarray]:
    """Length, capitals, brackets, and whether an edge cuts a compound or a longer run of content words."""
    first, last = pool.found.first, pool.found.last
    kinds = np.r_[words.kinds, w.MARK]  # the last also stands before the first
    before, after = kinds[first - 1], kinds[last + 1]
    size = pool.length * (1 - pool.mean(words.are(w.UNSPACED)) * (1 - 1 / CHARACTERS_IN_WORD))
    edges = [
        (before & (w.MARK | w.FUNCTION)) > 0,
        (after & (w.MARK | w.FUNCTION)) > 0,
        ((kinds[first] & w.JOINED) > 0) & ((before & w.MARK) == 0),
        (after & (w.JOINED | w.MARK)) == w.JOINED,
        (before & w.BRACKET) > 0,
        (after & w.BRACKET) > 0,
        ((kinds[first] & kinds[last] & w.CAPITAL) > 0) & ((kinds[first] & w.TITLE) == 0),
    ]
    return [
        *(np.maximum(1 - abs(size - n), 0) for n in range(1, MAX_WORDS + 1)),
        np.log(words.ends[pool.last] - words.starts[pool.first]) / 3,
        *(pool.mean(words.are(kind)) for kind in (w.ACRONYM, w.NUMBER)),
        pool.mean(words.are(w.FUNCTION)) > 0,
        *map(pool.share, edges),
    ]


def place(words: WordArrays, pool: Pooling) -> list[np.ndarray]:
    """Where a candidate first and last occurs, and how much of it is in the title."""
    final = pool.found.first[pool.found.bounds + pool.count - 1]
    total = len(words.stems)
    sentence = words.are(w.FULL_STOP).cumsum()
    in_title = (words.stems[:, None] == words.stems[words.are(w.TITLE)]).any(axis=1)
    return [
        words.are(w.TITLE)[pool.first],
        pool.first / total,
        final / total,
        np.log1p(pool.first) / 5,
        1 / (1 + sentence[pool.first]),
        pool.mean(in_title),
        np.full(len(final), np.log(total) - 5),
    ]


def repeats(words: WordArrays, pool: Pooling) -> list[np.ndarray]:
    """How often a candidate and its words occur, and how much of that one longer phrase accounts for."""
    found = pool.found
    _, word, frequency = np.unique(words.stems, return_inverse=True, return_counts=True)
    longest = pool.length.max(initial=1)
    # How often the candidate that has this first word and length occurs.
    table = np.zeros((len(word) + 1, longest + 1))
    table[found.first, found.last - found.first] = pool.count[found.owner]
    longer = found.last - found.first + 1
    wider = [table[found.first - 1, longer], table[found.first, longer]]
    return [
        np.log(pool.count),
        pool.count > 1,
        *(np.maximum.reduceat(counts, found.bounds) / pool.count for counts in wider),
        *pool.spread(np.log(frequency[word]) / 2),
    ]


def remembered(
    words: WordArrays, pool: Pooling, memory: Memory, itself: Sequence[Memory]
) -> list[np.ndarray]:
    """How common a candidate and its words were, and how often they were gold."""
    hashes = np.r_[pool.found.hashes, words.stems]
    counts = counts_without(memory, hashes, itself)
    phrase, word = np.split(counts.T, [len(pool.count)], axis=1)
    # Each rate starts from a small one, which counts for two documents.
    return [
        np.log1p(phrase[OCCURS]) / 3,
        np.log1p(phrase[GOLD]),
        phrase[GOLD] > 0,
        np.log((phrase[CHOSEN] + 0.2) / (phrase[OCCURS] + 2) * 10) / 2,
        *pool.spread(np.log((word[OCCURS] + 1) / (len(memory.documents) + 100)) / 3 + 1.5),
        *pool.spread(np.log((word[IN_GOLD] + 0.6) / (word[OCCURS] + 2) * 3) / 2),
    ]
