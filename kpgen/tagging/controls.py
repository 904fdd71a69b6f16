"""From a method's whole rankings to the phrases that the user asked for: map, filter and cut."""

import warnings
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from kpgen.aggregation import dynamic_cut
from kpgen.corpus.documents import read_fields
from kpgen.names import check_count
from kpgen.tagging.concepts import Concepts
from kpgen.tagging.methods import DEFAULT_TOP, Method, first
from kpgen.tagging.tagged import Phrase, Tagged, located
from kpgen.tagging.term_lists import read_subjects, read_terms
from kpgen.tagging.thesaurus import read_thesaurus
from kpgen.tagging.vocabulary import Exclusions, Vocabulary
from kpgen.text.tokens import is_unspaced

if TYPE_CHECKING:
    from kpgen.tagging.indexing import Indexer
    from kpgen.tagging.tag import Tagger

# Present and absent phrases kept of a ranking: enough for @10, though conventions differ on which are which.
DEPTH = 20
_FEWEST_TERMS, _LEAST_SCORE = 3, 0.05


class Controls:
    def __init__(self, settings: Tagger) -> None:
        self.top, self.min_words, self.max_words = settings.top, settings.min_words, settings.max_words
        self.absent, self.keep_unlisted = settings.absent, settings.keep_unlisted
        self.present_only = settings.present_only or self.absent == 0
        for name in ("top", "min_words", "max_words"):
            check_count(name, getattr(self, name))
        if self.max_words is not None and self.max_words < self.min_words:
            raise ValueError(f"no phrase has at least {self.min_words} and at most {self.max_words} words.")
        if self.absent is not None:
            check_count("absent", self.absent, least=0)
            if self.absent and self.present_only:
                raise ValueError("ask for absent phrases or for present ones only, not both.")
            if self.top and self.absent > self.top:
                raise ValueError(f"top counts absent phrases too, so it cannot be less than {self.absent}.")
        if self.keep_unlisted and settings.vocabulary is None:
            raise ValueError(
                "keep_unlisted keeps the phrases that a vocabulary lacks. Give a vocabulary too."
            )
        if settings.label_language is not None and settings.vocabulary is None:
            raise ValueError("label_language chooses among a vocabulary's labels. Give a vocabulary too.")

    def read_terms(self, settings: Tagger, languages: Sequence[str]) -> None:
        """Load the user's lists, once the method has said which `languages` its texts are in."""
        options = dict(vars(self))
        self.thesaurus = read_thesaurus(settings.vocabulary)
        if self.thesaurus and not self.keep_unlisted:
            self.thesaurus = None
            warnings.warn(
                "Only the thesaurus's terms are given. For the others, add --keep-unlisted.", stacklevel=2
            )
        entries = None
        if settings.vocabulary is not None and not self.thesaurus:
            entries = read_subjects(settings.vocabulary, settings.label_language, languages)
        excluded = sorted(read_terms(settings.exclude, entries or ()))
        self.identity = repr((options, excluded, entries, self.thesaurus and self.thesaurus.merges))
        self.excluded, self._excluded = excluded, Exclusions(excluded)
        file = settings.vocabulary if isinstance(settings.vocabulary, str | Path) else ""
        self.vocabulary_name = None if settings.vocabulary is None else Path(file).name
        self._vocabulary = None if entries is None else Vocabulary(entries, self._excluded)
        self.uris = self._vocabulary.uris if self._vocabulary else {}
        self.indexer: Indexer | None = None

    def learn(self, docs: pd.DataFrame, method: Method) -> Indexer:
        """Learn from readable documents' keywords which of the vocabulary's terms to assign."""
        from kpgen.tagging.indexing import Indexer  # slow to import

        assert self._vocabulary
        self.indexer = Indexer(
            docs, self._vocabulary, lambda some: self._listed(method.rank(some, None), some, method)
        )
        return self.indexer

    def applied(
        self, rankings: list[list[Phrase]], docs: pd.DataFrame, as_read: pd.DataFrame, method: Method
    ) -> list[Tagged]:
        """The result for each ranking. `docs` hold the user's own text, where a vocabulary's terms stand."""
        if self.thesaurus:
            results = located(docs, [Tagged(ranking, [True] * len(ranking)) for ranking in rankings])
            return list(map(partial(self._renamed, method), results, docs["abstract"].tolist(), strict=True))
        rankings = self._listed(rankings, docs, method)
        if self.indexer and method.style:
            rankings = self.indexer.ranked(as_read, rankings)
        return [self._cut(self._filtered(ranking), method) for ranking in rankings]

    def _listed(self, rankings: list[list[Phrase]], docs: pd.DataFrame, method: Method) -> list[list[Phrase]]:
        if not self._vocabulary:
            return rankings
        pairs = zip(rankings, read_fields(docs), strict=True)
        # A style's list leaves out pieces on purpose, so they must not come back in their whole's place.
        borrow = self.only_listed or method.style is None
        return [self._vocabulary.applied(*pair, self.keep_unlisted, borrow) for pair in pairs]

    def in_listed_terms(self, keywords: Tagged) -> Tagged:
        """A record's own keywords as they are counted: in the user's terms, and without excluded ones."""
        if self.thesaurus:
            terms = {p.text: self.thesaurus.preferred(p.text) for p in keywords.ranking}
        else:
            terms = {
                p.text: self._vocabulary.assigned(p.text) if self._vocabulary else None
                for p in keywords.ranking
            }
        kept = [
            p
            for p in keywords.ranking
            if terms[p.text] != "" and (terms[p.text] or p.text) not in self._excluded
        ]
        return Tagged(kept, [True] * len(kept)).merged(lambda keyword: terms[keyword] or keyword)

    def _renamed(self, method: Method, found: Tagged, text: str) -> Tagged:
        """A ranking in the thesaurus's terms. It is cut first, so that an unedited file changes nothing."""
        assert self.thesaurus
        listed = {p.text: self.thesaurus.preferred(p.text, text) for p in found.ranking}
        terms = {phrase: term or phrase for phrase, term in listed.items() if term != ""}
        ranking = [p for p in found.ranking if p.text in terms and p.text not in self._excluded]
        ranking = [p for p in ranking if (p.present or not self.present_only) and self._allows(terms[p.text])]
        if self.top:
            return self._cut(Tagged(ranking, [True] * len(ranking)).merged(terms.__getitem__).ranking, method)
        return self._cut(ranking, method).merged(terms.__getitem__)

    def concepts(self) -> Concepts:
        """What will merge a collection's phrases, apart from those that the user has settled."""
        listed = self.thesaurus or self._vocabulary
        return Concepts(listed.terms if listed else (), self.thesaurus is not None, self._allows)

    @property
    def only_listed(self) -> bool:
        return self._vocabulary is not None and not self.keep_unlisted

    def admits(self, phrase: str) -> bool:
        """Whether a method may list a phrase, going by the vocabulary's term for it if there is one."""
        listed = self.thesaurus or self._vocabulary
        term = listed.preferred(phrase) if listed else None
        return term != "" and self._allows(term or phrase)

    def _allows(self, phrase: str) -> bool:
        if self.min_words > 1 or self.max_words:
            count = word_count(phrase)
            if not self.min_words <= count <= (self.max_words or count):
                return False
        return not self._excluded or phrase not in self._excluded

    def _filtered(self, ranking: list[Phrase]) -> list[Phrase]:
        return [p for p in ranking if (p.present or not self.present_only) and self._allows(p.text)]

    def _cut(self, ranking: list[Phrase], method: Method) -> Tagged:
        present = [phrase.present for phrase in ranking]
        count = self.top or (_terms_to_give(ranking, method) if self.only_listed and not self.indexer else 0)
        selected = first(count, ranking) if count else method.cut(ranking)
        if self.absent:
            absent = min(self.absent, present.count(False))
            others = self.top - absent if self.top else sum(compress(present, selected))
            selected = dynamic_cut(present, others, absent)
        kept = (
            selected
            if self.top
            else list(map(max, selected, dynamic_cut(present, DEPTH, DEPTH), strict=True))
        )
        return Tagged(list(compress(ranking, kept)), list(compress(selected, kept)))


def _terms_to_give(ranking: list[Phrase], method: Method) -> int:
    """Being listed is evidence that a method knows nothing of, so its own cut would select too few."""
    if method.style is None:  # its scores are no probabilities
        return DEFAULT_TOP
    return min(DEFAULT_TOP, max(_FEWEST_TERMS, sum(phrase.score >= _LEAST_SCORE for phrase in ranking)))


def word_count(phrase: str) -> int:
    """A hyphenated compound is one word, and so are two characters of Chinese or Japanese."""
    words = phrase.split()
    return len(words) if phrase.isascii() else sum(map(_words_in, words))


@lru_cache(maxsize=10_000)
def _words_in(run: str) -> int:
    return max(1, (sum(map(is_unspaced, run)) + 1) // 2)
