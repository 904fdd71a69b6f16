"""Find a user's terms in a text: those of a controlled vocabulary, and those to exclude."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from kpgen.tagging.tagged import Offset, Phrase
from kpgen.tagging.term_lists import Subject
from kpgen.tagging.variants import in_american, variant_key
from kpgen.text.editing import Edited
from kpgen.text.spelling import CasedToken, cased_tokens, is_mention, is_name, singular, spelling_key
from kpgen.text.tokens import spans

ANY_WORDS = "*"
_ACRONYM = re.compile(r"[A-Z]{2,4}")
_QUALIFIER = re.compile(r" \([^()]*\)$")


class Exclusions:
    """Terms to leave out in any spelling. A `*` before or after a term stands for any further words."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._patterns: dict[str, list[tuple[bool, list[CasedToken], bool]]] = {}  # by the first token's key
        terms = list(map(str.lower, terms)) if _all_in_capitals(terms) else terms
        self._variants = set(map(variant_key, terms))
        for term in terms:
            words = term.split()
            before, after = words[0] == ANY_WORDS, words[-1] == ANY_WORDS
            if tokens := cased_tokens(" ".join(words[before : len(words) - after])):
                self._patterns.setdefault(tokens[0].key, []).append((before, tokens, after))

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def __contains__(self, phrase: str) -> bool:
        tokens = cased_tokens(phrase)
        return variant_key(phrase) in self._variants or any(
            (before or start == 0)
            and (after or start + len(listed) == len(tokens))
            and is_mention(listed, tokens[start : start + len(listed)])
            for start, first in enumerate(tokens)
            for before, listed, after in self._patterns.get(first.key, ())
        )


class Vocabulary:
    """Preferred terms by their wordings. A look-up costs the same however many there are."""

    def __init__(self, subjects: list[Subject], excluded: Exclusions) -> None:
        if not subjects:
            raise ValueError("the vocabulary has no terms. List one on each line, before its synonyms.")
        terms = [subject.term for subject in subjects]
        self._as_listed = str.lower if _all_in_capitals(terms) else str
        self.terms, self._excluded = set(terms), excluded
        self.uris = _uris(subjects)
        self._by_uri = {subject.uri: subject.term for subject in subjects if subject.uri}
        self._translated = {subject.term: subject.wording for subject in subjects if subject.wording}
        self._terms: dict[str, str] = {}  # by a wording's spelling key
        self._wordings: dict[str, list[tuple[str, str]]] = {}  # each with its term, by its `_singulars`
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # in tokens, by the first one

        # A term's own wording goes before another's synonym, and both before a guess.
        own = [(subject.wording or subject.term, subject.term) for subject in subjects]
        for wording, term in own:
            self._add(wording, term)
        listed = [(wording, subject.term) for subject in subjects for wording in subject.synonyms]
        if unclear := self._add_clear(listed):
            warnings.warn(
                f"{len(unclear):,} synonym(s) stand for several terms and are ignored, as {unclear[0]!r} is.",
                stacklevel=2,
            )
        self._add_clear(
            [(plain, term) for wording, term in own + listed if (plain := _plain(wording)) != wording]
        )

    def preferred(self, wording: str, text: str = "") -> str | None:
        """The term for a wording in a `text`: None if it is unlisted, and "" if it is one to ignore."""
        written = cased_tokens(wording)
        listed = self._wordings.get(_singulars(written), [])
        fitting = [pair for pair in listed if is_mention(cased_tokens(pair[0]), written)]
        fitting = fitting or [pair for pair in listed if variant_key(pair[0]) == variant_key(wording)]
        if not fitting:
            return self.preferred(wording.lower()) if text.isupper() else None
        # A thesaurus may list both `Turkey` and `Turkeys`, and a name has no plural.
        letters = [token.letters for token in written]
        exact = [pair for pair in fitting if [token.letters for token in cased_tokens(pair[0])] == letters]
        if not exact and wording.istitle() and len(written) == 1 and is_name(wording, [text]):
            return None
        term = (exact or fitting)[0][1]
        return "" if self._excluded and wording in self._excluded else term

    def assigned(self, keyword: str) -> str | None:
        """The term that an indexer meant by a keyword: the term itself, its URI, or a wording."""
        return (
            keyword
            if keyword in self.terms
            else self._by_uri.get(keyword.strip("<>")) or self.preferred(keyword)
        )

    def wording(self, term: str) -> str:
        """A term in the language of the texts."""
        return self._translated.get(term, term)

    def found_in(self, texts: Iterable[str]) -> set[str]:
        return {term for text in texts for term, _, _ in self._mentions(text)}

    def applied(
        self, ranking: list[Phrase], fields: dict[str, Edited], keep_unlisted: bool, borrow: bool = True
    ) -> list[Phrase]:
        """The ranking in preferred terms, each in the place of its best wording.

        A term that is in the text but not in the ranking may `borrow` the place of the best phrase that
        overlaps it. Otherwise it comes last.
        """
        keys = [f" {_singulars(cased_tokens(phrase.text))} " for phrase in ranking]
        own_places = dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))
        places: dict[str, int] = {}
        offsets: defaultdict[str, list[Offset]] = defaultdict(list)
        for field, cleaned in fields.items():
            for term, start, end in self._mentions(cleaned.text):
                offsets[term].append(Offset(field, *cleaned.original(start, end)))
                key = f" {_singulars(cased_tokens(cleaned.text[start:end]))} "
                if key not in own_places:
                    overlapping = (at for at, other in enumerate(keys) if key in other or other in key)
                    own_places[key] = next(overlapping, len(keys)) if borrow else len(keys)
                places[term] = min(own_places[key], places.get(term, len(keys)))

        unlisted = []
        for at, phrase in enumerate(ranking):
            if phrase.present and not keep_unlisted:
                continue
            listed = self.preferred(phrase.text, fields["abstract"].text)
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
        return [phrase for _, phrase in sorted(terms + unlisted, key=lambda pair: pair[0])]

    def _mentions(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each term's start and end, but not inside a longer one: an indexer gives the most specific."""
        tokens = list(spans(text))
        keys = [in_american(singular(token)) for token, _, _ in tokens]
        covered = 0
        for at, first in enumerate(keys):
            for stop in sorted((at + length for length in self._lengths.get(first, ())), reverse=True):
                if covered < stop <= len(keys) and " ".join(keys[at:stop]) in self._wordings:
                    start, end = tokens[at][1], tokens[stop - 1][2]
                    if term := self.preferred(text[start:end], text):
                        covered = stop
                        yield term, start, end

    def _add_clear(self, pairs: list[tuple[str, str]]) -> list[str]:
        """Add the wordings that stand for one term, and give back the others."""
        meanings: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for wording, term in pairs:
            if (key := self._key(wording)) not in self._terms:
                meanings[key].setdefault(self._terms.get(self._key(self.wording(term)), term), wording)
        unclear = []
        for (term, wording), *others in map(dict.items, meanings.values()):
            if others:
                unclear.append(wording)
            else:
                self._add(wording, term)
        return unclear

    def _add(self, wording: str, term: str) -> None:
        if tokens := cased_tokens(wording := self._as_listed(wording)):
            self._terms.setdefault(spelling_key(wording), term)
            keys = {_singulars(tokens)}
            if tokens[-1].acronym:  # the plural of `GA` has the letters of another word
                keys.add(_singulars(cased_tokens(f"{wording}s")))
            for key in keys:
                self._wordings.setdefault(key, []).append((wording, term))
                self._lengths[key.partition(" ")[0]].add(len(tokens))

    def _key(self, wording: str) -> str:
        return spelling_key(self._as_listed(wording))


def _uris(subjects: list[Subject]) -> dict[str, str]:
    """Each term's URI. A label that several concepts share has none, since any of them might be meant."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for subject in subjects:
        if subject.uri:
            found[subject.term].add(subject.uri)
    if shared := [term for term, uris in found.items() if len(uris) > 1]:
        warnings.warn(
            f"{len(shared):,} term(s) name several concepts and get no URI, as {shared[0]!r} does.",
            stacklevel=3,
        )
    return {term: min(uris) for term, uris in found.items() if len(uris) == 1}


def _singulars(tokens: list[CasedToken]) -> str:
    return " ".join([in_american(singular(token.letters)) for token in tokens])


def _all_in_capitals(terms: Sequence[str]) -> bool:
    """`WHO` must not match `who`, but in a list that is all in capitals `IRON` is no acronym."""
    return all(map(str.isupper, terms)) and not all(_ACRONYM.fullmatch(term.strip("* ")) for term in terms)


def _plain(heading: str) -> str:
    """A heading as a text has it: `Mercury (Planet)` is `Mercury`, `Neoplasms, Lung` is `Lung Neoplasms`."""
    return " ".join(reversed(_QUALIFIER.sub("", heading).split(", ")))
