"""Which candidates read as terms, and how each is written."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kpgen.styles import ngrams as w
from kpgen.styles.passages import Passage
from kpgen.text.spelling import spelling_key
from kpgen.text.stemming import ENGLISH, stem

# What the probes tell of a word. A modifier is an adjective, a participle or an adverb.
NOUN, MODIFIER, VERB = range(3)
LOWER, NAME, UPPER = range(3)
# The probability that a candidate needs to be listed. One like `effect of salt` is nearly always a fragment.
ANY, IF_LOOSE, NEVER = 0.0, 0.2, 2.0
_LEAST_NOUN, _MOST_VERB = 0.3, 0.6
# What comes before these is whole, as `blockchain` is in `blockchain-based`.
_SUFFIXES = """
    assisted associated aware based centric dependent derived driven enabled guided induced like mediated
    oriented related specific
"""
_TO_BE = "is are was were be been"
_QUOTES = re.compile(r"""["“”„«»]|(?<!\S)['‘`]+|(?<![s\d])['’]+(?!\S)""")
_SHOUTED_POSSESSIVE = re.compile(r"(?<=[a-z]['’])S\b")
_INFLECTED = re.compile(r"(?:ing|ed)s?$")


class Wording(NamedTuple):
    text: str
    share: float  # of its candidate's probability


class Written:
    """A passage's candidates as they stand in it. Only those that are asked for are spelt out.

    `probed` has the probabilities of each word's class and case, if the style has probes.
    """

    def __init__(self, passage: Passage, probed: np.ndarray | None) -> None:
        self.text, self.words, found = passage.text, passage.words, passage.candidates
        words, first, last = self.words, found.first, found.last
        self.language = words.language
        self.is_probed, self._forced = probed is not None, _forced(words)
        self._changes = self._case_changes(probed)

        tied = self._ties()
        suffix = np.isin(words.stems, _stems(_SUFFIXES)) & words.are(w.JOINED)
        whole = ~tied[first] & ~np.r_[tied & ~suffix, False][last + 1]
        whole &= (words.ends[last] - words.starts[first] > 1) | words.are(w.UNSPACED)[first]
        if probed is not None:
            whole &= _are_noun_phrases(words, first, last, tied, probed[:, 0])

        free = (words.are(w.FUNCTION) & ~words.are(w.JOINED)).cumsum()
        # Other languages make many of their terms so: `traitement de la parole`.
        loose = (free[last] > free[first])[found.bounds] & (self.language == ENGLISH)
        self.least = np.where(np.logical_or.reduceat(whole, found.bounds), loose * IF_LOOSE, NEVER)
        self._bounds = [*found.bounds.tolist(), len(first)]
        self._occurrences = list(zip(first.tolist(), last.tolist(), whole.tolist(), strict=True))

    def places(self, candidate: int) -> list[int]:
        """The words of each occurrence, as the bits of a number."""
        return [(2 << last) - (1 << first) for first, last, _ in self._of(candidate)]

    def wordings(self, candidate: int) -> list[Wording]:
        """The commonest wording, then any other word that has its stem: `universe`, `university`."""
        spans = self._of(candidate)
        spans = [span for span in spans if span[2]] or spans
        if len(spans) == 1:
            return [Wording(self._spelt(*spans[0][:2]), 1)]
        spans = sorted(spans, key=lambda span: self._forced[span[0]])
        terms: dict[str, Wording] = {}
        for text, count in Counter(self._spelt(first, last) for first, last, _ in spans).most_common():
            key = spelling_key(text.lower())
            if terms and (self.language != ENGLISH or any(map(_INFLECTED.search, (key, next(iter(terms)))))):
                key = next(iter(terms))  # `modelling` is a form of `model`, and `сети` of `сеть`
            known = terms.get(key, Wording(text, 0))
            terms[key] = known._replace(share=known.share + count / len(spans))
        main, *others = sorted(terms.values(), key=lambda wording: -wording.share)
        return [main._replace(share=1), *others]

    def defined(self, candidate: int) -> str:
        """The acronym that follows a candidate in brackets, if one does."""
        words = self.words
        for _, last, _ in self._of(candidate):
            if last + 2 < len(words.kinds) and words.kinds[last + 1] & w.BRACKET:
                inside = self.text[words.ends[last + 1] : words.ends[last + 1] + 16]
                return re.split("[),;]", inside)[0].strip()
        return ""

    def _of(self, candidate: int) -> list[tuple[int, int, bool]]:
        return self._occurrences[self._bounds[candidate] : self._bounds[candidate + 1]]

    def _ties(self) -> np.ndarray:
        """Which words belong to one compound or name with the word before: SARS-CoV-2, Er:YAG, Cape Town."""
        words = self.words
        joined, word = words.are(w.JOINED) & ~words.are(w.UNSPACED), ~words.are(w.MARK | w.UNSPACED)
        # A slash or a stop may as well part two terms: `EEG/fMRI`.
        inner = words.are(w.COLON) & words.are(w.LINK) | (words.stems == w.hashed("&"))
        inner &= joined & np.roll(joined & word, -1)
        name = words.are(w.CAPITAL) & ~words.are(w.ACRONYM | w.FUNCTION) & ~self._forced
        name[list(self._changes)] = False
        return (joined & word & np.roll(word, 1)) | inner | np.roll(inner, 1) | (name & np.roll(name, 1))

    def _case_changes(self, probed: np.ndarray | None) -> dict[int, str]:
        """The words whose capitals belong to no name or acronym, as they should be written."""
        words, forced = self.words, self._forced
        capital = words.are(w.CAPITAL) & ~words.are(w.ACRONYM)
        shouted = _in_capitals(self.text, words)
        lower_elsewhere = np.isin(words.stems, words.stems[~words.are(w.CAPITAL | w.ACRONYM) & ~shouted])
        if probed is None:
            # A German noun has a capital, though its verb has none.
            name = words.are(w.CAPITAL) & ~(forced & lower_elsewhere & (self.language != "de"))
            lowered = capital & ~name & ~np.roll(name, -1)  # New York
        else:
            lowered = capital & _needless(words, forced, lower_elsewhere, probed[:, 1, LOWER])
        lowered &= (words.ends - words.starts > 1) | words.are(w.FUNCTION)  # vitamin A
        changes = {at: self._word(at).lower() for at in np.flatnonzero(lowered).tolist()}
        changes = {at: word for at, word in changes.items() if word.isalpha()}  # Ogg1
        for at in np.flatnonzero(shouted).tolist():
            others = np.flatnonzero((words.stems == words.stems[at]) & ~shouted & ~forced)
            case = UPPER if probed is None else probed[at, 1].argmax()
            if len(others):
                case = UPPER if words.are(w.ACRONYM)[others[0]] else NAME if capital[others[0]] else LOWER
            if case != UPPER:
                changes[at] = self._word(at).capitalize() if case == NAME else self._word(at).lower()
        return changes

    def _word(self, at: int) -> str:
        return self.text[self.words.starts[at] : self.words.ends[at]]

    def _spelt(self, first: int, last: int) -> str:
        starts, ends = self.words.starts, self.words.ends
        text, done = "", starts[first]
        for at in range(first, last + 1):
            if at in self._changes and starts[at] >= done:
                text, done = text + self.text[done : starts[at]] + self._changes[at], ends[at]
        text += self.text[done : ends[last]]
        return unquoted(_SHOUTED_POSSESSIVE.sub("s", text) if done > starts[first] else text)


class Given:
    """Phrases that come from outside the text: from a bank, or from a language model."""

    is_probed, language = False, ENGLISH

    def __init__(self, phrases: Sequence[str]) -> None:
        self.phrases = phrases

    def places(self, _: int) -> list[int]:
        return []

    def wordings(self, phrase: int) -> list[Wording]:
        return [Wording(self.phrases[phrase], 1)]

    def defined(self, _: int) -> str:
        return ""


def unquoted(phrase: str) -> str:
    """A phrase without quotation marks, of which it could hold only half a pair. Apostrophes stay."""
    if phrase.replace(" ", "").isalnum():
        return phrase
    opened = re.search(r"(?<!\S)['‘`]", phrase)
    phrase = _QUOTES.sub("", phrase)
    return " ".join((re.sub(r"['’](?!\S)", "", phrase) if opened else phrase).split())


@cache
def _stems(listed: str) -> list[int]:
    return [w.hashed(stem(word)) for word in listed.split()]


def _are_noun_phrases(
    words: w.WordArrays, first: np.ndarray, last: np.ndarray, tied: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Which occurrences end with a noun and have no verb, given the probabilities of each word's class."""

    def count(flags: np.ndarray) -> np.ndarray:
        running = np.r_[0, flags.cumsum()]
        return running[last + 1] - running[first]

    plain = ~words.are(w.FUNCTION | w.NUMBER | w.ACRONYM | w.MARK)
    verb = plain & ~tied & ~np.roll(tied, -1) & (classes[:, VERB] > _MOST_VERB)
    # Before a noun, a compound of common words is an adjective: `high-performance` computing.
    compound = (last > first) & (count(plain & tied & words.are(w.JOINED)) == last - first) & plain[first]
    before_noun = np.r_[plain & (classes[:, NOUN] > 0.5), False][last + 1]
    # So, as a rule, is a lone word that something is said to be: it was `rare`.
    predicate = (first == last) & (plain & np.r_[False, np.isin(words.stems, _stems(_TO_BE))[:-1]])[first]
    ends_with_noun = (~plain | (classes[:, NOUN] > _LEAST_NOUN))[last]
    return ends_with_noun & (count(verb) == 0) & ~(compound & before_noun) & ~predicate


def _forced(words: w.WordArrays) -> np.ndarray:
    """Which words stand where any would have a capital: first in a sentence, or in a Title Like This."""
    opening = np.r_[True, words.are(w.FULL_STOP | w.COLON)[:-1]]
    plain = words.are(w.TITLE) & ~opening & ~words.are(w.MARK | w.FUNCTION | w.NUMBER | w.ACRONYM | w.JOINED)
    in_title_case = (plain & ~words.are(w.CAPITAL)).sum() <= plain.sum() // 5
    return opening | (words.are(w.TITLE) & in_title_case)


def _needless(
    words: w.WordArrays, forced: np.ndarray, lower_elsewhere: np.ndarray, lower: np.ndarray
) -> np.ndarray:
    """Which capitals are no part of a name, given each word's probability of being in `lower` case."""
    chosen = words.are(w.CAPITAL) & ~words.are(w.ACRONYM) & ~forced
    # A capital that its writer chose marks a name, unless a whole run of them is of common words...
    run = np.where(chosen, (chosen & ~np.roll(chosen, 1)).cumsum(), 0)
    common = (np.bincount(run, lower < 0.6) == 0) & (np.bincount(run) > 1)
    # ...or they spell out the acronym that follows: Hidden Markov Model (HMM).
    defines = np.bincount(run, np.roll(words.are(w.BRACKET), -1) & np.roll(words.are(w.ACRONYM), -2)) > 0
    needless = chosen & (common[run] | (defines[run] & (lower > 0.85)))
    needless |= chosen & (np.bincount(run)[run] == 1) & lower_elsewhere & (lower > 0.5)
    attested = np.isin(words.stems, words.stems[chosen & ~needless])
    needed = np.select([attested & lower_elsewhere, attested, lower_elsewhere], [0.8, 1, 0.1], 0.4)
    return needless | (forced & (lower > needed))


def _in_capitals(text: str, words: w.WordArrays) -> np.ndarray:
    """Which words are in capitals only because all of their title or abstract is."""
    shouted = np.zeros(len(words.kinds), bool)
    for part in (words.are(w.TITLE), ~words.are(w.TITLE)):
        if part.any() and not words.are(w.ACRONYM)[part].any():
            starts, ends = words.starts[part], words.ends[part]
            letters = text[starts[0] : ends[-1]]
            shouted[part] = sum(map(str.isupper, letters[:80])) > sum(map(str.islower, letters[:80])) + 2
    return shouted & ~words.are(w.MARK | w.NUMBER)
