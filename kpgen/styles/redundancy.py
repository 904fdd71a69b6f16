"""Choose a list from a document's scored phrases, so that each concept takes one place."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from heapq import heapify, heappop, heappush
from operator import or_
from typing import NamedTuple

import numpy as np

from kpgen.styles.wording import ANY, NEVER, Given, Written
from kpgen.text.presence import phrase_key
from kpgen.text.spelling import singular
from kpgen.text.stemming import stem
from kpgen.text.tokens import tokenise

# A phrase that occurs only inside a longer one gives way to it, if that has this share of its probability.
_WHOLE_ENOUGH, _WHOLE_IF_SURE = 0.4, 0.1
_PIECES, _RIVALS = 10, 30  # the likeliest phrases, among which such pieces and their wholes are sought
# A less likely absent phrase is hardly ever selected. So it may nest, and it keeps no present one out.
PLAUSIBLE = 0.15
DEPTH, _HOPELESS = 20, 0.05
_BRITISH = [
    (re.compile(pattern), american)
    for pattern, american in (
        (r"(?<=..)our(?=$|al|ed|ing|able|ite|hood|ist)", "or"),
        (r"(?<=...[iy])s(?=e$|e[dr]|ing|ation)", "z"),
        (r"(?<=..[tb])re(?=d?$)", "er"),
        (r"[ao]e(?=..)", "e"),
        (r"(?<=...)ll(?=ing|e[dr]|or)", "l"),
        (r"(?<=log)ue$|(?<=gram)me$|(?<=^ag)e(?=ing)", ""),
        (r"(?<=[fc]en)ce$", "se"),
        (r"(?<=sul)ph", "f"),
    )
]
MINOR = frozenset({"a", "and", "as", "by", "for", "from", "in", "of", "on", "the", "to", "with"})


class Chances(NamedTuple):
    """A document's phrases with their probabilities."""

    hashes: np.ndarray
    probabilities: np.ndarray
    present: np.ndarray
    least: np.ndarray  # the probability that each needs to be listed
    origins: np.ndarray  # for each, one of the `sources` and its number there
    sources: Sequence[Written | Given]

    @classmethod
    def of(
        cls, source: Written | Given, hashes: np.ndarray, chances: np.ndarray, present: object = True
    ) -> Chances:
        least = source.least if isinstance(source, Written) else np.full(len(hashes), ANY)
        origins = np.c_[np.zeros(len(hashes), int), np.arange(len(hashes))]
        return cls(hashes, chances, np.full(len(hashes), present, bool), least, origins, [source])

    @classmethod
    def joined(cls, parts: Sequence[Chances]) -> Chances:
        sources: list[Written | Given] = []
        rows = []
        for part in parts:
            rows.append((*part[:4], part.origins + np.array([len(sources), 0])))
            sources += part.sources
        hashes, probabilities, present, least, origins = map(np.concatenate, zip(*rows, strict=True))
        return cls(hashes, probabilities, present, least, origins, sources)

    def at(self, rows: np.ndarray) -> Chances:
        hashes, probabilities, present, least, origins = (field[rows] for field in self[:5])
        return Chances(hashes, probabilities, present, least, origins, self.sources)


NONE = Chances.of(Given([]), np.zeros(0, np.int64), np.zeros(0))


class Ranking(NamedTuple):
    """A document's phrases, best first."""

    phrases: list[str]
    probabilities: list[float]
    present: list[bool]


def everything(found: Chances) -> Ranking:
    """Every candidate, fragments and all, for a vocabulary to look its terms up in."""
    order = np.argsort(-found.probabilities, kind="stable")
    phrases = [found.sources[source].wordings(at)[0].text for source, at in found.origins[order].tolist()]
    return Ranking(phrases, found.probabilities[order].tolist(), found.present[order].tolist())


def chosen(
    found: Chances, nesting: float = NEVER, allowed: Callable[[str], bool] | None = None, depth: int = DEPTH
) -> Ranking:
    """The phrases that read as terms, less each that repeats a likelier one.

    nesting: the probability from which a phrase may contain, or also occur inside, a likelier one.
    allowed: which phrases may be listed. One that may not keeps out only its own pieces.
    depth: how many present phrases to rank, beyond any that could be selected.
    """
    order = np.argsort(-found.probabilities, kind="stable")
    found = found.at(order[found.probabilities[order] >= found.least[order]])
    chances, present, origins = found.probabilities.tolist(), found.present.tolist(), found.origins.tolist()

    def places(row: int) -> list[int]:
        return found.sources[origins[row][0]].places(origins[row][1])

    rivals = [(origins[row][0], places(row)) for row in range(min(_RIVALS, len(chances)))]
    turns = []
    for whole, piece, inherits in list(_wholes_first(chances, rivals)):
        turns.append((-chances[piece] - 1e-9, whole, ""))
        if inherits and found.sources[origins[whole][0]].is_probed:  # format 1 keeps its probabilities
            chances[whole] = max(chances[whole], chances[piece])
    # Each waits with its turn, its row, and any second wording.
    waiting = turns + [(-chance, row, "") for row, chance in enumerate(chances)]
    heapify(waiting)

    listed, reserve, done = _Listed(), _Listed(), set()
    taken: list[list[int]] = [[] for _ in found.sources]  # the words of each listed phrase
    refused = [0] * len(found.sources)
    picks: list[tuple[str, float, bool]] = []
    while waiting:
        turn, row, text = heappop(waiting)
        (source, at), chance = origins[row], -turn if text else chances[row]
        if present[row] and depth <= 0 and chance < _HOPELESS:
            continue
        own, nests = [] if text else places(row), chance >= nesting
        if not text:
            if row in done or (own and _is_piece(own, taken[source], refused[source], nests)):
                continue
            done.add(row)
            (text, _), *others = found.sources[source].wordings(at)
            for other in others:
                heappush(waiting, (-chance * other.share, row, other.text))
        if allowed and not allowed(text):
            refused[source] |= _union(own) if -turn <= chance else 0
            continue
        keys = _keys(text, found.sources[source].defined(at), found.sources[source].language)
        weak = not present[row] and chance < PLAUSIBLE
        if not (listed.repeats(keys, nests or weak) or (weak and reserve.repeats(keys, nests=True))):
            (reserve if weak else listed).add(keys)
            taken[source] += [_union(own)] if own else []
            picks.append((text, chance, present[row]))
            depth -= present[row]
    picks.sort(key=lambda pick: -pick[1])
    return Ranking(*map(list, zip(*picks, strict=True))) if picks else Ranking([], [], [])


def nested_share(lists: Iterable[Sequence[str]]) -> float:
    """The share of phrases whose stems lie inside another phrase of the same list."""
    keys = [{f" {phrase_key(phrase)} " for phrase in phrases} for phrases in lists]
    nested = sum(any(key in other for other in own - {key}) for own in keys for key in own)
    return nested / max(sum(map(len, keys)), 1)


def _wholes_first(
    chances: list[float], rivals: list[tuple[int, list[int]]]
) -> Iterator[tuple[int, int, bool]]:
    """Each phrase with a likelier piece that occurs nowhere else. A rival is a passage and places in it.

    The whole is surely the term if it is repeated, or if two likely pieces make it up between them.
    """
    masks = [_union(places) for _, places in rivals]
    for piece, (passage, places) in enumerate(rivals[:_PIECES]):
        for whole in range(piece + 1, len(rivals)):
            if not places or chances[whole] < _WHOLE_IF_SURE * chances[piece]:
                break
            if passage == rivals[whole][0] and not masks[piece] & ~masks[whole]:
                rest = masks[whole] & ~masks[piece]
                halves = (masks[at] for at in range(min(whole, _PIECES)) if chances[at] >= PLAUSIBLE)
                is_sure = len(places) > 1 or rest in halves
                if is_sure or chances[whole] >= _WHOLE_ENOUGH * chances[piece]:
                    yield whole, piece, is_sure
                    break


def _is_piece(places: list[int], taken: list[int], refused: int, nests: bool) -> bool:
    """Whether a phrase has no occurrence of its own, or would leave a listed one without any."""
    words, listed = _union(places), _union(taken)
    if not words & ~refused:
        return True
    if not nests:
        return all(place & listed for place in places)
    masks = [*taken, words]
    return any(not mask & ~_union(masks[:at] + masks[at + 1 :]) for at, mask in enumerate(masks))


def _union(masks: list[int]) -> int:
    return reduce(or_, masks, 0)


class _Keys(NamedTuple):
    same: frozenset[str]  # any of which makes two phrases one term
    whole: frozenset[str]
    pieces: frozenset[str]  # the `whole` of each shorter run of its words
    acronym: str  # the letters of a phrase that is one
    initials: frozenset[str]  # the acronyms that it could have


class _Listed:
    def __init__(self) -> None:
        self.same: set[str] = set()
        self.wholes: set[str] = set()
        self.pieces: set[str] = set()
        self.acronyms: set[str] = set()
        self.initials: set[str] = set()

    def add(self, keys: _Keys) -> None:
        self.same |= keys.same
        self.wholes |= keys.whole
        self.pieces |= keys.pieces
        self.acronyms.add(keys.acronym)
        self.initials |= keys.initials

    def repeats(self, keys: _Keys, nests: bool) -> bool:
        if keys.same & self.same or keys.acronym in self.initials or keys.initials & self.acronyms:
            return True
        return not nests and bool(keys.whole & self.pieces or keys.pieces & self.wholes)


@lru_cache(maxsize=2**14)
def _keys(phrase: str, defined: str, language: str) -> _Keys:
    """`defined` is what follows the phrase in brackets."""
    tokens = tokenise(phrase) or [phrase]
    plain, stems = list(map(_plain, tokens)), [stem(token, language) for token in tokens]
    count = len(tokens)
    runs = [
        (start, stop)
        for start in range(count)
        for stop in range(start + 1, count + 1)
        if stop - start < count
    ]
    # Words are run together, so that `multi-criteria` is `multicriteria`.
    pieces = frozenset("".join(keys[start:stop]) for keys in (plain, stems) for start, stop in runs)
    same = {"".join(plain), " ".join(sorted(word for word in plain if word not in ("of", "the")))}
    initials = {
        "".join(word[0] for word in words) for words in (tokens, [t for t in tokens if t not in MINOR])
    }
    if abbreviates(short := acronym_letters(defined), "".join(tokens)):
        initials.add(short)
    return _Keys(
        frozenset(same),
        frozenset({"".join(plain), "".join(stems)}),
        pieces,
        acronym_letters(phrase),
        frozenset(letters for letters in initials if len(letters) > 1),
    )


@lru_cache(maxsize=2**16)
def _plain(token: str) -> str:
    """A token in the singular and in American spelling."""
    return american(singular(token))


def american(word: str) -> str:
    """What a word's British and American spellings share, which need not be a word."""
    for pattern, replacement in _BRITISH:
        word = pattern.sub(replacement, word)
    return word


def acronym_letters(phrase: str) -> str:
    """The letters of a phrase that is an acronym, in the singular."""
    if " " in phrase or sum(map(str.isupper, phrase)) < 2:
        return ""
    return "".join(filter(str.isalnum, phrase.removesuffix("s").lower()))


def abbreviates(acronym: str, letters: str) -> bool:
    """Whether an acronym's letters occur in order in a long form, as those of `EEG` do."""
    rest = iter(letters)
    return bool(acronym) and all(letter in rest for letter in acronym if letter.isalpha())
