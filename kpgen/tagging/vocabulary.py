"""A controlled vocabulary: find its terms and their synonyms in a text, and rank them as a method would."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator

from kpgen.tagging.filters import Exclusions
from kpgen.tagging.tagged import Phrase, Span, distinct
from kpgen.tagging.term_lists import Entry
from kpgen.text.editing import Edited
from kpgen.text.presence import phrase_key
from kpgen.text.spelling import singular, spelling_key
from kpgen.text.tokens import spans

_ACRONYM = re.compile(r"[A-Z]{2,4}")
_QUALIFIER = re.compile(r" \([^()]*\)$")


class Vocabulary:
    """Preferred terms by their wordings. A look-up costs the same however many there are."""

    def __init__(self, entries: list[Entry], excluded: Exclusions) -> None:
        if not entries:
            raise ValueError("the vocabulary has no terms. List one on each line, before its synonyms.")
        # `WHO` must not match `who`, but in a vocabulary that is all in capitals `IRON` is no acronym.
        terms = [term for term, _ in entries]
        self._cased = not all(map(str.isupper, terms)) or all(map(_ACRONYM.fullmatch, terms))
        self._excluded = excluded
        self._terms: dict[str, str] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # in tokens, by the first one's key

        # A term's own wording goes before another's synonym, and both before a guess.
        for term in terms:
            self._add(term, term)
        listed = [(wording, term) for term, synonyms in entries for wording in synonyms]
        if unclear := self._add_clear(listed):
            warnings.warn(
                f"{len(unclear):,} synonym(s) stand for several terms and are ignored, as {unclear[0]!r} is.",
                stacklevel=2,
            )
        wordings = [*zip(terms, terms, strict=True), *listed]
        self._add_clear(
            [(plain, term) for wording, term in wordings if (plain := _plain(wording)) != wording]
        )

    def preferred(self, wording: str) -> str | None:
        """The term for a wording: None if it is unlisted, and "" if it is listed as one to ignore."""
        acronym = self._terms.get(wording.removesuffix("s")) if _ACRONYM.match(wording) else None
        term = self._terms.get(spelling_key(wording.lower())) if acronym is None else acronym
        return "" if term and self._excluded and wording in self._excluded else term

    def applied(self, ranking: list[Phrase], fields: dict[str, Edited], keep_unlisted: bool) -> list[Phrase]:
        """The ranking in preferred terms, each in the place of its best wording.

        A term that is in the text but is no candidate takes the place of the best one that overlaps it.
        """
        keys = [f" {phrase_key(phrase.text)} " for phrase in ranking]
        own_places = dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))
        places: dict[str, int] = {}
        offsets: defaultdict[str, list[Span]] = defaultdict(list)
        for field, cleaned in fields.items():
            for term, start, end in self._mentions(cleaned.text):
                offsets[term].append(Span(field, *cleaned.original(start, end)))
                key = f" {phrase_key(cleaned.text[start:end])} "
                if key not in own_places:
                    overlapping = (at for at, other in enumerate(keys) if key in other or other in key)
                    own_places[key] = next(overlapping, len(keys))
                places[term] = min(own_places[key], places.get(term, len(keys)))

        unlisted = []
        for at, phrase in enumerate(ranking):
            if phrase.present and not keep_unlisted:
                continue
            listed = self.preferred(phrase.text)
            if listed is None and keep_unlisted:
                unlisted.append((at, phrase))
            elif listed and (not phrase.present or listed in places):
                places[listed] = min(at, places.get(listed, at))

        scores = [phrase.score for phrase in ranking]
        scores.append(min([0.0, *scores]))
        terms = [
            (at, Phrase(term, scores[at], term in offsets, offsets.get(term, [])))
            for term, at in places.items()
        ]
        return distinct(phrase for _, phrase in sorted(terms + unlisted, key=lambda pair: pair[0]))

    def _mentions(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each term's start and end, but not inside a longer one: an indexer gives the most specific."""
        tokens = list(spans(text))
        keys = [singular(token) for token, _, _ in tokens]
        covered = 0
        for at, first in enumerate(keys):
            for stop in sorted((at + length for length in self._lengths.get(first, ())), reverse=True):
                if covered < stop <= len(keys) and (stop == at + 1 or " ".join(keys[at:stop]) in self._terms):
                    start, end = tokens[at][1], tokens[stop - 1][2]
                    if term := self.preferred(text[start:end]):
                        covered = stop
                        yield term, start, end

    def _add_clear(self, pairs: list[tuple[str, str]]) -> list[str]:
        """Add the wordings that stand for one term, and give back the others."""
        meanings: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for wording, term in pairs:
            if (key := self._key(wording)) not in self._terms:
                meanings[key].setdefault(self._terms.get(self._key(term), term), wording)
        unclear = []
        for (term, wording), *others in map(dict.items, meanings.values()):
            if others:
                unclear.append(wording)
            else:
                self._add(wording, term)
        return unclear

    def _add(self, wording: str, term: str) -> None:
        if tokens := spelling_key(wording.lower()).split():
            self._terms.setdefault(self._key(wording), term)
            self._lengths[tokens[0]].add(len(tokens))

    def _key(self, wording: str) -> str:
        if self._cased and _ACRONYM.fullmatch(wording):
            return wording
        return spelling_key(wording.lower())


def _plain(heading: str) -> str:
    """A heading as a text has it: `Mercury (Planet)` is `Mercury`, `Neoplasms, Lung` is `Lung Neoplasms`."""
    return " ".join(reversed(_QUALIFIER.sub("", heading).split(", ")))
