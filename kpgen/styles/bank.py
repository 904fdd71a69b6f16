"""Absent phrases without a language model: from a bank of common keywords, and from a collection's own."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kpgen.styles import features as f
from kpgen.styles import ngrams as w
from kpgen.styles.features import Memory
from kpgen.styles.passages import Passage
from kpgen.text.presence import phrase_key
from kpgen.text.spelling import letters

Arrays = dict[str, np.ndarray]
SHORTLIST, NEIGHBOURS = 100, 30
_UNLISTED = -13.0  # the bank's log-probability for a keyword that it lacks
_INSIDE_SENTENCE = re.compile(r"(?<=[a-z,] )\w+")
_CAPITALISED_PAIR = re.compile(r"(?=\b([A-Z]\w+ [A-Z]\w+))")


class Keywords(NamedTuple):
    """Phrases of up to `MAX_WORDS` tokens, as arrays that a style's file can hold."""

    text: np.ndarray  # UTF-8, a line each
    hashes: np.ndarray
    words: np.ndarray  # for each, the `_short` hashes of its stems, and then zeros

    @classmethod
    def of(cls, phrases: Sequence[str]) -> Keywords:
        keys = list(map(phrase_key, phrases))
        words = np.zeros((len(keys), w.MAX_WORDS), np.int64)
        for row, key in zip(words, map(str.split, keys), strict=True):
            row[: len(key)] = list(map(w.hashed, key))
        text = np.frombuffer("\n".join(phrases).encode(errors="replace"), np.uint8)
        return cls(text, w.hashes_of(keys), _short(words))

    def phrases(self) -> list[str]:
        return self.text.tobytes().decode().split("\n")


def is_keyword(phrase: str) -> bool:
    """Whether a gold phrase could be offered to another document: not a code, a heading or a whole list."""
    tokens = phrase_key(phrase).split()
    plain = re.fullmatch(r"[\w\s'’&/+#-]+", phrase) and re.search(r"[^\W\d]{2}", phrase)
    return bool(plain) and 0 < len(tokens) <= w.MAX_WORDS


def in_usual_case(phrases: Iterable[str], texts: Iterable[str]) -> list[str]:
    """Keywords with the capitals that texts give their words inside sentences. Authors type them any way."""
    words, pairs = Counter[str](), Counter[str]()
    for text in texts:
        words.update(_INSIDE_SENTENCE.findall(text))
        pairs.update(_CAPITALISED_PAIR.findall(text))
    usual = {word.lower(): word for word, _ in reversed(words.most_common())}

    def cased(phrase: str) -> str:
        parts = re.split(r"(\W+)", " ".join(phrase.split()))
        parts[::2] = [usual.get(part.lower(), part) for part in parts[::2]]
        for at in range(0, len(parts) - 2, 2):
            first, second = parts[at], parts[at + 2]
            pair = f"{first[:1].upper()}{first[1:]} {second[:1].upper()}{second[1:]}"
            uses = [words[word] for word in (first, second) if not word.islower()]
            if uses and pairs[pair] > 0.6 * max(min(uses), 2):  # New York
                parts[at], parts[at + 2] = pair.split()
        return "".join(parts)

    return list(map(cased, phrases))


class Bank:
    """Keywords that several training documents share, each with a vector to match a passage's topic."""

    def __init__(self, arrays: Arrays) -> None:
        self.keywords = Keywords(*(arrays[name] for name in Keywords._fields))  # sorted by hash
        self.phrases = self.keywords.phrases()
        # The last row stands for all the keywords that the bank lacks.
        self.vectors = arrays["vectors"] * arrays["scales"].astype(np.float32)[:, None]
        self.bias = arrays["bias"].astype(np.float32)

    def rows(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where some phrases are in the bank, and which of them are."""
        at = np.searchsorted(self.keywords.hashes, hashes).clip(max=len(self.phrases) - 1)
        return at, self.keywords.hashes[at] == hashes

    def mean_vector(self, hashes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """What a passage's own likely keywords say of its topic."""
        at, listed = self.rows(hashes)
        weights = probabilities[listed].astype(np.float32)
        return weights @ self.vectors[at[listed]] / (1 + weights.sum())

    def log_probabilities(self, topics: np.ndarray) -> np.ndarray:
        """For each topic, of each keyword."""
        logits = topics.astype(np.float32) @ self.vectors.T + self.bias
        logits -= logits.max(axis=1, keepdims=True)
        return logits[:, :-1] - np.log(np.exp(logits).sum(axis=1, keepdims=True))


class Neighbours:
    """A collection's labelled records, indexed by their words, so that similar ones can vote for keywords.

    The records' own `memories` are never saved. They let a record be tagged as if it had no keywords.
    """

    def __init__(self, arrays: Arrays, memories: Sequence[Memory] = ()) -> None:
        self.arrays, self.memories = arrays, memories
        self.keywords = Keywords(*(arrays[name] for name in Keywords._fields))  # record after record
        self.phrases = self.keywords.phrases()

    @classmethod
    def of(
        cls,
        texts: Sequence[tuple[str, str]],
        stems: Sequence[np.ndarray],
        gold: Sequence[Sequence[str]],
        memories: Sequence[Memory],
    ) -> Neighbours:
        kept = [
            list({phrase_key(phrase): phrase for phrase in own if is_keyword(phrase)}.values())
            for own in gold
        ]
        phrases = in_usual_case(
            (phrase for own in kept for phrase in own), (abstract for _, abstract in texts)
        )
        distinct, counts = zip(*(np.unique(own, return_counts=True) for own in stems), strict=True)
        records = np.arange(len(stems)).repeat(list(map(len, distinct)))
        vocabulary, word, frequency = np.unique(
            np.concatenate(distinct), return_inverse=True, return_counts=True
        )
        idf = np.log((len(stems) + 1) / frequency)
        weights = (1 + np.log(np.concatenate(counts))) * idf[word]
        weights /= np.sqrt(np.bincount(records, weights**2))[records]
        order = np.argsort(word, kind="stable")
        arrays = {
            "vocabulary": vocabulary,
            "idf": idf.astype(np.float32),
            "bounds": np.r_[0, frequency.cumsum()],
            "records": records[order].astype(np.int32),
            "weights": weights[order].astype(np.float16),
            "keyword_bounds": np.cumsum([0, *map(len, kept)]),
            "marks": np.array([_marks(*text) for text in texts]),
        }
        return cls(arrays | Keywords.of(phrases)._asdict(), memories)

    def copies(self, title: str, abstract: str) -> np.ndarray:
        """The records that are this document, going by its title or by its abstract."""
        marks = _marks(title, abstract)
        return np.flatnonzero(((self.arrays["marks"] == marks) & (marks != 0)).any(axis=1))

    def memories_of(self, records: np.ndarray) -> list[Memory]:
        return [self.memories[record] for record in records] if self.memories else []

    def votes(self, stems: np.ndarray, copies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The keywords of the most similar other records, nearest first, each with its record's cosine."""
        nearest, cosines = self.nearest(stems, copies)
        rows, owner = _ranges(self.arrays["keyword_bounds"], nearest)
        return rows, cosines[owner]

    def nearest(self, stems: np.ndarray, copies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The most similar records that are not `copies`, nearest first, and their cosines."""
        arrays = self.arrays
        distinct, counts = np.unique(stems, return_counts=True)
        at = np.searchsorted(arrays["vocabulary"], distinct).clip(max=len(arrays["vocabulary"]) - 1)
        known = arrays["vocabulary"][at] == distinct
        at = at[known]
        query = (1 + np.log(counts[known])) * arrays["idf"][at]
        entries, owner = _ranges(arrays["bounds"], at)
        products = arrays["weights"][entries] * query[owner] / max(float(np.linalg.norm(query)), 1e-9)
        cosines = np.bincount(arrays["records"][entries], products, len(arrays["marks"]))
        cosines[copies] = 0
        nearest = np.argsort(-cosines, kind="stable")[:NEIGHBOURS]
        nearest = nearest[cosines[nearest] > 0]
        return nearest, cosines[nearest]


class Proposals(NamedTuple):
    """Keywords that a document does not contain, with the evidence for each."""

    phrases: list[str]
    hashes: np.ndarray
    evidence: np.ndarray


def proposals(
    parts: Sequence[Passage],
    probabilities: Sequence[np.ndarray],
    likelihoods: np.ndarray,
    bank: Bank,
    memories: Sequence[Memory],
    neighbours: Neighbours | None,
    copies: np.ndarray,
) -> Proposals:
    """From a document's passages, its candidates' probabilities and the bank's log-probabilities for it."""
    stems = np.concatenate([part.words.stems for part in parts])
    rows = np.argpartition(-likelihoods, min(SHORTLIST, len(likelihoods) - 1))[:SHORTLIST]
    phrases = [bank.phrases[row] for row in rows.tolist()]
    hashes, words, cosines = bank.keywords.hashes[rows], bank.keywords.words[rows], np.zeros(len(rows))
    if neighbours:
        rows, near = neighbours.votes(stems, copies)
        phrases = [neighbours.phrases[row] for row in rows.tolist()] + phrases
        hashes, words = (
            np.r_[neighbours.keywords.hashes[rows], hashes],
            np.r_[neighbours.keywords.words[rows], words],
        )
        cosines = np.r_[near, cosines]
    hashes, first, voter = np.unique(hashes, return_index=True, return_inverse=True)
    words = words[first]

    real = words != 0
    count, weight = real.sum(axis=1), _word_weights(parts, probabilities, words)
    in_text = weight > 0
    absent, whole = np.ones(len(hashes), bool), _short(stems).tobytes()
    for row in np.flatnonzero(in_text.sum(axis=1) == count):
        absent[row] = words[row, : count[row]].tobytes() not in whole
    at, listed = bank.rows(hashes)
    likelihood = np.where(listed, likelihoods[at].clip(_UNLISTED), _UNLISTED)
    votes = np.bincount(voter, cosines**2)
    columns = [
        likelihood / 4,
        (likelihood - likelihood[absent].max(initial=_UNLISTED)) / 4,
        listed,
        np.log(count),
        count == 1,
        in_text.sum(axis=1) / count,
        in_text.sum(axis=1) == count,
        in_text[:, 0],
        in_text[np.arange(len(count)), count - 1],
        np.sqrt(weight).sum(axis=1) / count,
        np.sqrt(weight).max(axis=1),
        np.sqrt(np.where(real, weight, 1)).min(axis=1),
        np.log1p(100 * votes),
        np.sqrt(votes / (votes.max(initial=0) + 1e-3)),
        3 * cosines[first],
        np.full(len(count), neighbours is not None),
    ]
    itself = neighbours.memories_of(copies) if neighbours else []
    for memory in memories:
        counts = f.counts_without(memory, hashes, itself).T
        columns += [np.log1p(counts[f.GOLD] - counts[f.CHOSEN].clip(max=counts[f.GOLD])) / 2]
        columns += [np.log1p(counts[f.CHOSEN]) / 2, np.log1p(counts[f.OCCURS]) / 4]
    columns.append(np.full(len(count), np.log1p(len(memories[0].documents)) / 5))
    evidence = np.array(columns, np.float32).T
    return Proposals([phrases[row] for row in first[absent].tolist()], hashes[absent], evidence[absent])


def logits_of(evidence: np.ndarray, ranker: Mapping[str, np.ndarray]) -> np.ndarray:
    """The logit that a network of one hidden layer gives each proposal."""
    return np.tanh(evidence @ ranker["hidden"] + ranker["bias"]) @ ranker["out"] + ranker["shift"]


def _word_weights(
    parts: Sequence[Passage], probabilities: Sequence[np.ndarray], words: np.ndarray
) -> np.ndarray:
    """For each word: zero if the text lacks it, else about the probability that a keyphrase has it."""
    mass = []
    for part, chances in zip(parts, probabilities, strict=True):
        found, size = part.candidates, len(part.words.stems) + 1
        first, last = found.first[found.bounds], found.last[found.bounds]
        mass.append((np.bincount(first, chances, size) - np.bincount(last + 1, chances, size)).cumsum()[:-1])
    stems, word = np.unique(_short(np.concatenate([part.words.stems for part in parts])), return_inverse=True)
    weights = (np.bincount(word, np.concatenate(mass)) / len(parts)).clip(1e-4, 1.5)
    at = np.searchsorted(stems, words).clip(max=len(stems) - 1)
    return weights[at] * (stems[at] == words)


def _short(hashes: np.ndarray) -> np.ndarray:
    """Half of each hash, which is plenty to tell the words of one text apart."""
    return hashes.astype(np.int32)


def _marks(title: str, abstract: str) -> np.ndarray:
    return np.array([w.hashed(text) if text else 0 for text in map(letters, (title, abstract))], np.int64)


def _ranges(bounds: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers from each row's bound to the next, and the place in `rows` that each is from."""
    sizes = bounds[rows + 1] - bounds[rows]
    owner = np.arange(len(rows)).repeat(sizes)
    return np.arange(len(owner)) + (bounds[rows] - sizes.cumsum() + sizes)[owner], owner
