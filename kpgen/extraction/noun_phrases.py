"""Noun-phrase candidates: the longest matches of a grammar that stay inside a sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from kpgen.extraction.part_of_speech import TAGS, Tokens, recall
from kpgen.names import named

DEFAULT_GRAMMAR = "ADJ* (NOUN|PROPN)+"
# A longer run of nouns is a table or a list that has lost its commas, and is cut into pieces.
MAX_WORDS = 12
# Stop lists hold nearly all such words, so a grammar that asks for them would otherwise never match.
LINKS = "".join(TAGS[name] for name in ("ADP", "CCONJ", "DET", "PART"))


class NounPhrase(NamedTuple):
    """All the occurrences that share their stems."""

    stems: tuple[str, ...]
    phrase: str
    offsets: list[int]


@dataclass(frozen=True, eq=False, slots=True)
class ChunkedText:
    """A text with its candidates, in order of first occurrence."""

    tokens: Tokens
    candidates: list[NounPhrase]
    stop_words: frozenset[str]


class Rules(NamedTuple):
    """What makes a candidate."""

    grammar: re.Pattern[str]
    stop_words: frozenset[str]
    min_words: int = 1


Ranked = Iterator[tuple[NounPhrase, float]]  # best first; a higher score is better

PREPARED: LRUCache[tuple[Tokens, Rules], ChunkedText] = LRUCache(
    1_500_000, lambda document: len(document.tokens) + 20
)


@lru_cache
def compile_grammar(grammar: str) -> re.Pattern[str]:
    """A regular expression over tag names, turned into one over the letters that stand for them."""
    advice = f"Write tags with ( ) | * + ? and {{m,n}}, as in {DEFAULT_GRAMMAR!r}."
    letters = re.sub(r"[A-Za-z]+", lambda tag: named("tag", tag[0].upper(), TAGS), grammar)
    letters = "".join(letters.split())
    if not (letters.isupper() and re.fullmatch(r"([A-Z()|*+?]|\{\d*,?\d*\})+", letters)):
        raise ValueError(f"cannot read the grammar {grammar!r}. {advice}")
    try:
        return re.compile(letters)
    except re.error as error:
        raise ValueError(f"cannot read the grammar {grammar!r}: {error.msg}. {advice}") from None


def prepare(texts: Sequence[Tokens], rules: Rules) -> list[ChunkedText]:
    """Each text with its candidates, remembered so that the next ranker finds them ready."""
    return recall(
        PREPARED,
        [(tokens, rules) for tokens in texts],
        lambda missing: [ChunkedText(t, find_candidates(t, rules), rules.stop_words) for t, _ in missing],
    )


def find_candidates(tokens: Tokens, rules: Rules) -> list[NounPhrase]:
    # A stop word cuts a phrase as a verb would.
    tags = "".join(
        [
            " " if term in rules.stop_words and tag not in LINKS else tag
            for term, tag in zip(tokens.terms, tokens.tags, strict=True)
        ]
    )
    offsets: dict[tuple[str, ...], list[int]] = {}
    for start, end in _longest_matches(rules.grammar, tags, tokens.sentences()):
        if end - start >= rules.min_words and not (end == start + 1 and _is_variable(tokens.words[start])):
            offsets.setdefault(tokens.stems[start:end], []).append(start)
    return [NounPhrase(stems, _phrase(tokens, at, len(stems)), at) for stems, at in offsets.items()]


def _longest_matches(
    grammar: re.Pattern[str], tags: str, sentences: list[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """`grammar.match` would take the first alternative that fits, so each length is tried instead."""
    runs = re.compile(f"[{''.join(filter(str.isalpha, grammar.pattern))}]+")
    for sentence in sentences:
        for run in runs.finditer(tags, *sentence):
            start, stop = run.span()
            while start < stop:
                end = min(start + MAX_WORDS, stop)
                while end > start and not grammar.fullmatch(tags, start, end):
                    end -= 1
                if end > start:
                    yield start, end
                start = max(end, start + 1)


def _is_variable(word: str) -> bool:
    """The n of "n = 12" is no keyphrase, but the R of "written in R" may be."""
    return len(word) == 1 and word.islower()


def _phrase(tokens: Tokens, offsets: list[int], length: int) -> str:
    """The first wording, spelt as where it has the fewest capitals: a title's are not the phrase's own."""
    first = tokens.spelling(offsets[0], offsets[0] + length)
    if len(offsets) == 1 or first.islower():
        return first
    spellings = (tokens.spelling(at, at + length) for at in offsets)
    same = (spelling for spelling in spellings if spelling.lower() == first.lower())
    return min(same, key=lambda spelling: sum(map(str.isupper, spelling)))


def best_first(candidates: Sequence[NounPhrase], scores: Sequence[float] | np.ndarray) -> Ranked:
    """Of two candidates with one score, the earlier wins. In pke's TextRank and SingleRank the later does."""
    # Rounding to ten digits keeps floating-point noise from deciding a tie.
    mantissas, exponents = np.frexp(scores)
    rounded = np.ldexp(np.rint(mantissas * 2**34), exponents - 34)
    order = (-rounded).argsort(kind="stable")
    return zip(map(candidates.__getitem__, order.tolist()), rounded[order].tolist(), strict=True)
