"""Assign a vocabulary's terms as a collection's indexers did, whether or not a text contains them.

A term's probability comes from a logistic regression on what the text, the most similar records and the
term's record of use say of it. All of that is fitted to the user's records, and no weights are shipped.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kpgen.corpus.documents import subset
from kpgen.styles.bank import Neighbours
from kpgen.styles.ngrams import hashed, words_of
from kpgen.styles.probabilities import logit, regress, sigmoid
from kpgen.tagging.tagged import Phrase
from kpgen.tagging.vocabulary import Vocabulary
from kpgen.text.spelling import letters

_EXAMPLES = 500  # records on which the regression is fitted. The style must read each of them
_FOLDS = 4
_PROPOSED = 60  # terms from each kind of evidence
# Each kind of evidence, with its weights for a present and an absent term until examples say otherwise:
# the style is right about the former, and the latter is about as likely as its share of the votes.
_EVIDENCE = {
    **{"bias": (0, -2), "style": (1, 0), "votes": (0, 3), "log votes": (0, 1)},
    **dict.fromkeys(
        ("in title", "mentions", "words", "uses", "share", "close votes", "cued", "log cued"), (0, 0)
    ),
}
_PRIOR, _PULL = np.array(list(_EVIDENCE.values()), float).T.ravel(), 3


class _Record(NamedTuple):
    ranking: list[Phrase]  # of the terms that a style finds
    stems: np.ndarray
    copies: np.ndarray  # its rows among the labelled records, by its title or its abstract


class Indexer:
    """What readable `docs` teach. `rank` gives the terms that a style finds in each of some documents.

    No record's own keywords inform its terms, nor do those of its copies. They are left out of its evidence,
    and it is scored by a regression that was fitted without their whole fold.
    """

    def __init__(
        self, docs: pd.DataFrame, vocabulary: Vocabulary, rank: Callable[[pd.DataFrame], list[list[Phrase]]]
    ) -> None:
        self._terms = sorted(vocabulary.terms - {""})
        self._numbers = {term: at for at, term in enumerate(self._terms)}
        self._words: dict[int, list[int]] = {}
        self._wording = vocabulary.wording
        texts = _texts(docs)
        self.fingerprint = hashed(ascii((texts, docs["id"].tolist(), [*map(list, docs["keyphrases"])])))
        self._gold = self._matrix(map(vocabulary.assigned, own) for own in docs["keyphrases"].tolist())
        self.records = int(np.count_nonzero(np.diff(self._gold.indptr)))
        if not self.records:
            raise ValueError(
                "none of the records' keywords is a term of the vocabulary, so there is nothing to learn. "
                "Name the column of index terms with --gold, or with gold= in kpgen.load or kpgen.tag_files."
            )
        self._mentioned = self._matrix(vocabulary.found_in(text) for text in texts)
        self._confirmed = self._gold * self._mentioned
        self._mentions = self._mentioned.T.tocsr()
        self._neighbours = Neighbours.of(texts, [_stems(*text) for text in texts], [[]] * len(texts), [])
        self._folds = np.array([_fold(*text) for text in texts])
        examples = subset(docs.assign(row=range(len(docs))), _EXAMPLES)
        self._examples = dict(
            zip(examples["row"].tolist(), self._read(examples, rank(examples)), strict=True)
        )
        self._weights = {frozenset([fold]): self._fitted({fold}) for fold in range(_FOLDS)}

    def ranked(self, docs: pd.DataFrame, rankings: list[list[Phrase]]) -> list[list[Phrase]]:
        """Each readable document's likely terms, from those that a style found in it."""
        results = []
        for text, record in zip(_texts(docs), self._read(docs, rankings), strict=True):
            folds = frozenset([_fold(*text), *self._folds[record.copies].tolist()])
            if folds not in self._weights:
                self._weights[folds] = self._fitted(folds)
            numbers, evidence = self._evidence(record, np.ones(len(self._folds), bool))
            scores = sigmoid(evidence @ self._weights[folds])
            found = {phrase.text: phrase for phrase in record.ranking}
            terms = (self._terms[number] for number in numbers.tolist())
            phrases = (found.get(term) or Phrase(term, 0, False, []) for term in terms)
            scored = (p._replace(score=score) for p, score in zip(phrases, scores.tolist(), strict=True))
            results.append(sorted(scored, key=lambda phrase: -phrase.score))
        return results

    def _read(self, docs: pd.DataFrame, rankings: list[list[Phrase]]) -> list[_Record]:
        pairs = zip(rankings, _texts(docs), strict=True)
        return [_Record(ranking, _stems(*text), self._neighbours.copies(*text)) for ranking, text in pairs]

    def _fitted(self, left_out: Iterable[int]) -> np.ndarray:
        """The regression's weights, from the records of the other folds."""
        usable = ~np.isin(self._folds, list(left_out))
        evidence, gold = [np.zeros((0, len(_PRIOR)))], [np.zeros(0)]
        for row, record in self._examples.items():
            if usable[row]:
                numbers, own = self._evidence(record, usable)
                evidence.append(own)
                gold.append(np.isin(numbers, self._gold[[row]].indices).astype(float))
        return regress(np.concatenate(evidence), np.concatenate(gold), _PRIOR, _PULL)

    def _evidence(self, record: _Record, usable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the terms to consider, and a row for each, from the `usable` labelled records."""
        others = usable.astype(float)
        others[record.copies] = 0
        total = others.sum()
        assigned, mentioned, confirmed = (others @ m for m in (self._gold, self._mentioned, self._confirmed))
        rows, cosines = self._neighbours.nearest(record.stems, np.flatnonzero(others == 0))
        near = self._gold[rows]
        votes, close_votes = (
            cosines**power @ near / ((cosines**power).sum() + 0.1**power) for power in (1, 4)
        )

        found = {self._numbers[phrase.text]: phrase for phrase in record.ranking}
        # How often each term was assigned to records that mention one of the terms that this text does.
        cues = [number for number, phrase in found.items() if phrase.present]
        together = ((self._mentions[cues] * others).tocsr() @ self._gold).tocoo()
        cued = np.zeros(len(self._terms))
        np.maximum.at(cued, together.col, together.data / (mentioned[cues][together.row] + 2))

        numbers = np.unique([*found, *_largest(votes), *_largest(cued)]).astype(int)
        phrases = [found.get(number) or Phrase("", 0, False, []) for number in numbers.tolist()]
        present = np.array([phrase.present for phrase in phrases], float)
        assigned, mentioned, confirmed = assigned[numbers], mentioned[numbers], confirmed[numbers]
        stems = set(record.stems.tolist())
        # The share of the records like this one, that mention the term or do not, which were given it.
        hits = np.where(present, confirmed + 0.3, assigned - confirmed + 0.1)
        share = logit(hits / np.where(present, mentioned + 1, total - mentioned + 10))
        columns = {
            "bias": np.ones(len(numbers)),
            "style": logit(np.array([phrase.score for phrase in phrases]).clip(1e-4)) * present,
            "in title": [any(at.field == "title" for at in phrase.offsets or ()) for phrase in phrases],
            "mentions": [np.log1p(len(phrase.offsets or ())) for phrase in phrases],
            "words": [self._overlap(number, stems) for number in numbers.tolist()],
            "uses": np.log1p(assigned),
            "share": share,
            "votes": votes[numbers],
            "log votes": np.log(votes[numbers] + 0.01),
            "close votes": np.sqrt(close_votes[numbers]),
            "cued": cued[numbers],
            "log cued": np.log(cued[numbers] + 0.01),
        }
        table = np.array([columns[name] for name in _EVIDENCE], float).T
        return numbers, np.c_[table * present[:, None], table * (1 - present[:, None])]

    def _overlap(self, number: int, stems: set[int]) -> float:
        """The share of a term's words that a text has."""
        if number not in self._words:
            self._words[number] = _stems("", self._wording(self._terms[number]).replace(",", "")).tolist()
        words = self._words[number]
        return sum(word in stems for word in words) / max(len(words), 1)

    def _matrix(self, lists: Iterable[Iterable[str | None]]) -> csr_array:
        """Which record has which term."""
        rows = [sorted({self._numbers[term] for term in own if term}) for own in lists]
        bounds = np.cumsum([0, *map(len, rows)])
        columns = np.array([number for row in rows for number in row], int)
        return csr_array((np.ones(len(columns)), columns, bounds), (len(rows), len(self._terms)))


def _largest(values: np.ndarray) -> list[int]:
    positive = np.flatnonzero(values)
    return positive[np.argsort(-values[positive], kind="stable")[:_PROPOSED]].tolist()


def _texts(docs: pd.DataFrame) -> Sequence[tuple[str, str]]:
    return list(zip(docs["title"].tolist(), docs["abstract"].tolist(), strict=True))


def _stems(title: str, abstract: str) -> np.ndarray:
    return words_of(" ".join(f"{title} {abstract}".split()), len(title)).stems


def _fold(title: str, abstract: str) -> int:
    return hashed(letters(title) or letters(abstract)) % _FOLDS
