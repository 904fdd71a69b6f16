"""From a method's whole rankings to the phrases that the user asked for: map, filter and cut."""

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
from kpgen.tagging.term_lists import read_entries, read_terms
from kpgen.tagging.thesaurus import read_thesaurus
from kpgen.tagging.vocabulary import Exclusions, Vocabulary
from kpgen.text.tokens import is_unspaced

if TYPE_CHECKING:
    from kpgen.tagging.tag import Tagger

# Present and absent phrases kept of a ranking: enough for @10, though conventions differ on which are which.
DEPTH = 20


class Controls:
    def __init__(self, settings: "Tagger") -> None:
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
        options = dict(vars(self))
        self.thesaurus = read_thesaurus(settings.vocabulary) if self.keep_unlisted else None
        entries = None if settings.vocabulary is None or self.thesaurus else read_entries(settings.vocabulary)
        excluded = sorted(read_terms(settings.exclude, entries or ()))
        self.identity = repr((options, excluded, entries, self.thesaurus and self.thesaurus.merges))
        self.excluded, self._excluded = excluded, Exclusions(excluded)
        file = settings.vocabulary if isinstance(settings.vocabulary, str | Path) else ""
        self.vocabulary_name = None if settings.vocabulary is None else Path(file).name
        self._vocabulary = None if entries is None else Vocabulary(entries, self._excluded)

    def applied(self, rankings: list[list[Phrase]], docs: pd.DataFrame, method: Method) -> list[Tagged]:
        """The result for each ranking. `docs` hold the user's own text, where a vocabulary's terms stand."""
        if self.thesaurus:
            results = located(docs, [Tagged(ranking, [True] * len(ranking)) for ranking in rankings])
            return list(map(partial(self._renamed, method), results, docs["abstract"].tolist()))
        if self._vocabulary:
            pairs = zip(rankings, read_fields(docs), strict=True)
            # A style's list leaves out pieces on purpose, so they must not come back in their whole's place.
            borrow = self.only_listed or method.style is None
            rankings = [self._vocabulary.applied(*pair, self.keep_unlisted, borrow) for pair in pairs]
        return [self._cut(self._filtered(ranking), method) for ranking in rankings]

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
        return Concepts(listed.terms if listed else (), only_case=self.thesaurus is not None)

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
        # Being listed is evidence that a method's scores know nothing of, so they would select too few.
        count = self.top or (DEFAULT_TOP if self.only_listed else None)
        selected = first(count, ranking) if count else method.cut(ranking)
        if self.absent:
            absent = min(self.absent, present.count(False))
            others = self.top - absent if self.top else count or sum(compress(present, selected))
            selected = dynamic_cut(present, others, absent)
        kept = selected if self.top else list(map(max, selected, dynamic_cut(present, DEPTH, DEPTH)))
        return Tagged(list(compress(ranking, kept)), list(compress(selected, kept)))


def word_count(phrase: str) -> int:
    """A hyphenated compound is one word, and so are two characters of Chinese or Japanese."""
    words = phrase.split()
    return len(words) if phrase.isascii() else sum(map(_words_in, words))


@lru_cache(maxsize=10_000)
def _words_in(run: str) -> int:
    return max(1, (sum(map(is_unspaced, run)) + 1) // 2)
