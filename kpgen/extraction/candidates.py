"""Noun-phrase candidates: the longest matches of a grammar that stay inside a sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cachetools import LRUCache

from kpgen.extraction.cache import recall
from kpgen.extraction.tokens import TAGS, Tokens

# A longer run of nouns is a table or a list that has lost its commas, and is cut into pieces.
MAX_WORDS = 12
# Stop lists hold nearly all such words, so a grammar that asks for them would otherwise never match.
LINKS = "".join(TAGS[name] for name in ("ADP", "CCONJ", "DET", "PART"))


class Candidate(NamedTuple):
    """All the occurrences that share their stems."""

    stems: tuple[str, ...]
    phrase: str
    offsets: list[int]


@dataclass(frozen=True, eq=False, slots=True)
class Document:
    """What a ranker is given. The candidates are in order of first occurrence."""

    tokens: Tokens
    candidates: list[Candidate]
    stop_words: frozenset[str]


class Rules(NamedTuple):
    """What makes a candidate."""

    grammar: re.Pattern[str]
    stop_words: frozenset[str]
    min_words: int = 1


PREPARED: LRUCache[tuple[Tokens, Rules], Document] = LRUCache(
    1_500_000, lambda document: len(document.tokens) + 20
)


def prepare(texts: Sequence[Tokens], rules: Rules) -> list[Document]:
    """Each text with its candidates, remembered so that the next ranker finds them ready."""
    return recall(
        PREPARED,
        [(tokens, rules) for tokens in texts],
        lambda missing: [Document(t, find_candidates(t, rules), rules.stop_words) for t, _ in missing],
    )


def find_candidates(tokens: Tokens, rules: Rules) -> list[Candidate]:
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
    return [Candidate(stems, _phrase(tokens, at, len(stems)), at) for stems, at in offsets.items()]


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
