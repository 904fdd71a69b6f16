"""Keys, presence and gold under a convention. Two phrases match when their keys are equal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from kpgen.corpus.documents import flags
from kpgen.evaluation.conventions import Convention
from kpgen.text import presence
from kpgen.text.cleaning import clean
from kpgen.text.language import language_of
from kpgen.text.stemming import ENGLISH, stem, stems_in
from kpgen.text.tokens import tokenise, tokenise_compounds

_TOKENS: dict[str, Callable[[str], list[str]]] = {
    "words": tokenise,
    "spaces": lambda word: [word.lower()],
    "compounds": tokenise_compounds,
}
_INVALID = frozenset({",", ".", "<unk>"})


class Matcher:
    """The matching rules of one convention, for one language."""

    def __init__(self, convention: Convention, language: str = ENGLISH) -> None:
        self.convention, self.language = convention, language
        self.stems = stems_in(language, _TOKENS[convention.tokens])

    def each(self, docs: pd.DataFrame) -> list[Matcher]:
        """The matcher for each document's language, which gives its phrases their `keys`."""
        if self.convention.stem == "porter":
            return [self] * len(docs)
        languages = list(map(language_of, docs["title"].tolist(), docs["abstract"].tolist(), strict=True))
        matchers = {language: Matcher(self.convention, language) for language in set(languages)}
        return list(map(matchers.__getitem__, languages))

    def keys(self, phrases: Sequence[str]) -> list[str]:
        """The key of each predicted phrase. It is empty where the convention ignores the phrase."""
        keys = self._trimmed(self.stems.of_each(phrases))
        if self.convention.invalid == "dropped":
            return [key if _INVALID.isdisjoint(key.split()) else "" for key in keys]
        return keys

    def key(self, phrase: str) -> str:
        return self.keys([phrase])[0]

    def scored[T](self, keys: Iterable[T]) -> list[T]:
        """The keys that take a place in a list: no empty ones, and repeats only where they are kept."""
        return list(filter(None, keys if self.convention.repeats == "kept" else dict.fromkeys(keys)))

    def texts(self, docs: pd.DataFrame) -> Iterator[str]:
        """Each document's stemmed text, for `present`."""
        joint = " " if self.convention.title == "joined" else " \n "  # no key holds a line break
        as_is = flags(docs, "as_is") if self.convention.tokens == "words" else repeat(True)
        rows = zip(self.each(docs), docs["title"].tolist(), docs["abstract"].tolist(), as_is, strict=False)
        tokens = self.convention.tokens
        return (_text(tokens, own.language, joint, title, text, kept) for own, title, text, kept in rows)

    def present(self, keys: Iterable[str], text: str) -> list[bool]:
        """Whether each key occurs in a stemmed text."""
        if self.convention.presence == "substring":
            return [key in text for key in keys]
        return [f" {key} " in text for key in keys]

    def gold_column(self, docs: pd.DataFrame) -> str:
        readers = self.convention.gold == "reader" and "reader_keyphrases" in docs
        return "reader_keyphrases" if readers else "keyphrases"

    def gold(self, docs: pd.DataFrame) -> list[list[str]]:
        """Each document's gold phrases, in the wording that counts."""
        gold = [
            list(chosen) if isinstance(chosen, list | tuple | np.ndarray) else phrases
            for chosen, phrases in zip(docs[self.gold_column(docs)], docs["keyphrases"], strict=True)
        ]
        if self.convention.wording == "last" and "alternatives" in docs:
            return [_last_wordings(*pair) for pair in zip(gold, docs["alternatives"], strict=True)]
        return gold

    def gold_keys(self, docs: pd.DataFrame) -> Iterator[list[str]]:
        """The key of each phrase of `gold`. Gold that is already stemmed is not stemmed again."""
        texts = docs["title"].tolist(), docs["abstract"].tolist()
        for own, phrases, is_stemmed, title, abstract in zip(
            self.each(docs), self.gold(docs), flags(docs, "stemmed"), *texts, strict=True
        ):
            if is_stemmed:
                yield self._trimmed(own._of_stemmed(phrases, f"{title} {abstract}"))
            else:
                yield self._trimmed(own.stems.of_each(phrases))

    def _trimmed(self, keys: list[str]) -> list[str]:
        return presence.without_stops(keys) if self.convention.tokens == "words" else keys

    def _of_stemmed(self, phrases: list[str], text: str) -> list[str]:
        """Keys of stemmed phrases. A compound was stemmed whole (`real-tim`) or by part (`degre-bound`).

        The document's own words tell which. Failing that, the parts before the last still need stemming.
        """
        words = [word.strip("""()[]"'.,;:!?""") for word in text.split()]
        stemmed_whole = {stem(word): self.stems[word] for word in words if not word.isalnum()}
        known = set(self.stems.of(text).split())

        def stems_of(word: str) -> str:
            parts = self.stems.tokenise(word)
            if len(parts) > 1 and word in stemmed_whole:
                return stemmed_whole[word]
            return " ".join(part if part in known or word.endswith(part) else stem(part) for part in parts)

        return [" ".join(filter(None, map(stems_of, phrase.lower().split()))) for phrase in phrases]


# A study aggregates and scores one collection many times. This many characters are 30,000 abstracts.
@cached(LRUCache(40_000_000, lambda text: len(text) + 200), lock=Lock())
def _text(tokens: str, language: str, joint: str, title: str, abstract: str, as_is: bool) -> str:
    parts = [title, abstract]
    if not as_is:  # a reader sees `CO2 capture` in `CO<sub>2</sub> capture`
        parts += [text for text in (clean(title, title=True).text, clean(abstract).text) if text not in parts]
    return f" {joint.join(map(stems_in(language, _TOKENS[tokens]).of, parts))} "


def _last_wordings(phrases: list[str], alternatives: Any) -> list[str]:
    if not isinstance(alternatives, dict):
        return phrases
    return [(alternatives.get(phrase) or [phrase])[-1] for phrase in phrases]
