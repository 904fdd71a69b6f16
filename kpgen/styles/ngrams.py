"""A passage's words as arrays, and its candidates: runs of words that cross no punctuation."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from kpgen.text.stemming import ENGLISH, stem
from kpgen.text.tokens import is_unspaced, spans

# Only words that no phrase begins or ends with. Which other words make poor phrases is learned.
_FUNCTION_WORDS = """
    a about above across after again against all along already also although always am among an and another
    any are as at be because been before being below between both but by can cannot could did do does doing
    during each eg either et etc even ever every for from further furthermore had has have having he hence her
    here hers him his how however i ie if in into is it its itself just many may me might moreover most much
    must my neither nor not now of often on once only onto or other others our ours per rather several shall
    she should since so some such than that the their them themselves then there thereby therefore these they
    this those though through thus to too toward towards under unless until upon us versus very via vs was we
    were what when where whereas whether which while who whom whose why will with within without would yet
    you your
"""
_FUNCTION = frozenset(_FUNCTION_WORDS.split())
_CONNECTORS = frozenset({"of", "and", "for", "to", "on", "in", "by", "the", "with", "from", "as", "a", "per"})
_SEGMENTED = ("zh", "ja", "th")  # ICU has a dictionary of their words
_AFTER_LATIN_IN = frozenset({"vivo", "vitro", "situ", "silico", "utero"})
_LONGEST_WORD = 60
MAX_WORDS = 5
# Words of Chinese and Japanese mostly have no more characters than this.
CHARACTERS_IN_WORD = 3
_MAX_CHARACTERS = MAX_WORDS * CHARACTERS_IN_WORD
_BASE = 0x5851F42D4C957F2D

MARK = 1
LINK = 2  # a mark that may stand inside a name: TCP/IP, R&D, Node.js, Er:YAG
FULL_STOP = 4
BRACKET = 8
FUNCTION = 16
CONNECTOR = 32  # a function word that may stand inside a phrase: quality of life
LATIN = 64
NUMBER = 128
FRACTION = 256
CAPITAL = 512
ACRONYM = 1024
UNSPACED = 2048  # one character of Chinese, Japanese, Korean or Thai
KATAKANA = 4096
JOINED = 8192  # no space parts it from the word before
TITLE = 16384
COLON = 32768
INSIDE = 65536  # an unspaced character that goes on with a word


class Language(NamedTuple):
    """How a style reads a document: with whose stemmer, and which words it takes for function words."""

    code: str = ENGLISH
    function: frozenset[str] = _FUNCTION
    connectors: frozenset[str] = _CONNECTORS


IN_ENGLISH = Language()


class WordArrays(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    stems: np.ndarray  # hashes
    kinds: np.ndarray  # sums of the flags above
    language: str = ENGLISH

    def are(self, kind: int) -> np.ndarray:
        return (self.kinds & kind) > 0


def words_of(text: str, title_end: int, language: Language = IN_ENGLISH) -> WordArrays:
    runs = text.split(" ")
    # Runs between spaces repeat, so most are described already. Long ones would only fill the memo.
    described = [(_remembered if len(run) <= _LONGEST_WORD else _rows)(run, language) for run in runs]
    starts, ends, stems, kinds = np.concatenate(described).T.copy()
    places = np.cumsum([0, *(len(run) + 1 for run in runs[:-1])]).repeat(list(map(len, described)))
    starts, ends = starts + places, ends + places
    words = WordArrays(starts, ends, stems, kinds, language.code)
    kinds[np.r_[True, starts[1:] - ends[:-1] > 1][: len(kinds)]] &= ~JOINED
    kinds |= TITLE * (starts < title_end)
    for part in (words.are(TITLE), ~words.are(TITLE)):
        # Where everything is in capitals, they mark no names.
        if (words.are(ACRONYM) & part).sum() > max(1, (~words.are(MARK | NUMBER) & part).sum() * 0.6):
            kinds[part] &= ~(ACRONYM | CAPITAL)
    # These only look like function words: IT, WHO, vitamin A, in vitro.
    after_content = np.r_[False, ~words.are(FUNCTION | MARK)[:-1]][: len(kinds)]
    letter = words.are(CAPITAL) & (ends - starts == 1) & after_content & ~words.are(TITLE)
    latin = words.are(CONNECTOR) & np.roll(words.are(LATIN), -1)
    kinds[words.are(ACRONYM) | letter | latin] &= ~(FUNCTION | CONNECTOR)
    # A colon is inside a name after a symbol or between acronyms, but not after a heading: `Results:Mice`.
    short, acronym = (ends - starts <= 3) & words.are(CAPITAL), words.are(ACRONYM)
    in_name = np.roll(short, 1) | (np.roll(acronym, 1) & np.roll(acronym, -1))
    kinds[words.are(COLON) & in_name & ~np.roll(words.are(FUNCTION | NUMBER), -1)] |= LINK
    if language.code in _SEGMENTED:
        _segment(text, words, language)
    return words


def _segment(text: str, words: WordArrays, language: Language) -> None:
    """Mark where words go on. A function word parts phrases as punctuation does."""
    from icu4py.breakers import WordBreaker

    segments = list(WordBreaker(text.encode(errors="replace").decode(), language.code))  # no lone surrogates
    bounds = np.array([0, *accumulate(map(len, segments))])
    segment, unspaced = np.searchsorted(bounds, words.starts, "right") - 1, words.are(UNSPACED)
    function = np.array([segment in language.function for segment in segments])
    words.kinds[unspaced & (words.starts > bounds[segment])] |= INSIDE
    words.kinds[unspaced & function[segment]] |= MARK


def hashed(text: str) -> int:
    """A hash that is the same on every machine, since styles store it."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), "big", signed=True)


def _rows(run: str, language: Language) -> np.ndarray:
    """The start, end, stem and kind of each word of a run."""
    rows: list[tuple[int, ...]] = []
    for token, start, end in spans(run):
        own, kind = _describe(token, run[start:end], language)
        before = run[start - 1 : start]
        # An elided article makes no compound: l'analyse.
        elided = language.code != ENGLISH and before in ("'", "’") and rows and rows[-1][3] & FUNCTION
        rows.append((start, end, own, kind | JOINED * bool(before.strip() and not elided)))
    return np.array(rows, np.int64).reshape(-1, 4)


_remembered = lru_cache(maxsize=2**16)(_rows)


@lru_cache(maxsize=2**16)
def _describe(token: str, spelling: str, language: Language) -> tuple[int, int]:
    letters = any(map(str.isalpha, token))
    number = not letters and token[0].isnumeric()
    unspaced = letters and is_unspaced(spelling[0])
    holds = {
        MARK: not (letters or number) or len(token) > _LONGEST_WORD,
        LINK: token in ("/", "&", "."),
        FULL_STOP: token in (".", "?", "!", "。"),
        COLON: token == ":",
        BRACKET: token == "(",
        FUNCTION: token in language.function and not unspaced,
        CONNECTOR: token in language.connectors and not unspaced,
        LATIN: token in _AFTER_LATIN_IN,
        NUMBER: number,
        FRACTION: number and token[0] == "0",
        CAPITAL: spelling[0].isupper(),
        ACRONYM: sum(map(str.isupper, spelling)) > 1,
        UNSPACED: unspaced,
        KATAKANA: "ァ" <= token[0] <= "ヿ",
    }
    return hashed(stem(token, language.code)), sum(kind for kind, true in holds.items() if true)


class NGrams(NamedTuple):
    """The distinct phrases of a passage, and all their occurrences, sorted by phrase and then position."""

    hashes: np.ndarray  # for each candidate
    bounds: np.ndarray  # for each candidate, its first occurrence
    owner: np.ndarray  # for each occurrence, its candidate
    first: np.ndarray  # for each occurrence, its first word
    last: np.ndarray  # and its last


def candidates_of(words: WordArrays) -> NGrams:
    count = len(words.stems)
    joined = words.are(JOINED)
    mark = words.are(MARK)
    # A hyphen makes any word part of a name: on-line, 2-manifold, trade-off, MPEG-4.
    opens_compound = np.roll(joined & ~mark, -1)
    ends_compound = joined & ~np.roll(mark, 1)
    link = words.are(LINK) & joined & np.roll(joined & ~mark, -1)
    function = words.are(FUNCTION) & ~np.roll(link, -1) & ~np.roll(link, 1)
    number = words.are(NUMBER)
    in_range = (np.roll(number, 1) & joined) | (np.roll(number, -1) & ~ends_compound)
    quantity = number & (words.are(FRACTION) | in_range)
    in_word = words.are(INSIDE) | (words.are(KATAKANA) & np.roll(words.are(KATAKANA), 1) & joined)
    opens = ~mark & (~(function | number) | opens_compound) & ~in_word
    closes = ~mark & (~function | ends_compound) & ~np.roll(in_word, -1)
    barrier = (
        (mark & ~link) | quantity | (function & ~words.are(CONNECTOR) & ~opens_compound & ~ends_compound)
    )
    size = np.where(words.are(UNSPACED), 1, CHARACTERS_IN_WORD) * ~mark

    first, offset = np.indices((count, _MAX_CHARACTERS if words.are(UNSPACED).any() else MAX_WORDS + 1))
    last = np.minimum(first + offset, count - 1)
    allowed = (first + offset < count) & opens[first] & closes[last]
    allowed &= ~np.logical_or.accumulate(barrier[last], axis=1)
    allowed &= np.logical_or.accumulate(~words.are(FUNCTION | NUMBER | MARK)[last], axis=1)
    allowed &= size[last].cumsum(axis=1) <= _MAX_CHARACTERS
    hashes = _running_hashes(words.stems[last])[allowed]

    order = np.argsort(hashes, kind="stable")
    distinct, bounds, owner = np.unique(hashes[order], return_index=True, return_inverse=True)
    return NGrams(distinct, bounds, owner, first[allowed][order], last[allowed][order])


def hashes_of(keys: Iterable[str]) -> np.ndarray:
    """The hash that a candidate has, for each phrase's key: its stems, joined by spaces."""
    stems = (np.array([list(map(hashed, key.split(" ")))], np.int64) for key in keys)
    return np.array([_running_hashes(row)[0, -1] for row in stems], np.int64)


def _running_hashes(stems: np.ndarray) -> np.ndarray:
    """A hash of each row's first word, first two words and so on. One word keeps its own hash."""
    powers = np.cumprod(np.r_[1, np.full(stems.shape[1] - 1, _BASE)])
    return (stems * powers).cumsum(axis=1)
