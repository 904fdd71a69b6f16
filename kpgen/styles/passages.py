"""Cut a document into passages that the encoder can read whole, and find each one's candidates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kpgen.styles.ngrams import IN_ENGLISH, Language, NGrams, WordArrays, candidates_of, words_of

# Longer than nearly every abstract. The shipped styles know nothing else, so a long text is read as many.
MAX_TOKENS = 510
_LONGEST_TITLE = 400  # characters, and tokens: a longer one is read as part of the text
_BREAKS = [re.compile(pattern, re.DOTALL) for pattern in (r".*(?:[.!?]\s|[。！？])", r".*\s")]


@dataclass(frozen=True)
class Passage:
    text: str
    words: WordArrays
    candidates: NGrams
    tokens: np.ndarray  # the encoder's tokens
    first_token: np.ndarray  # for each word
    last_token: np.ndarray


def passages(title: str, abstract: str, tokenizer: Any, language: Language = IN_ENGLISH) -> Iterator[Passage]:
    """The passages that have a candidate. Each opens with the title, which tells what it is about."""
    title, abstract = " ".join(title.split()), " ".join(abstract.split())
    if title:
        title += " " if title.endswith((".", "?", "!", "。")) else ". "
    if len(title) > _LONGEST_TITLE or len(tokenizer.encode(title)) > _LONGEST_TITLE:
        title, abstract = "", title + abstract
    waiting = [abstract]
    while waiting:
        part = waiting.pop()
        encoding = tokenizer.encode(title + part)
        if len(encoding) > MAX_TOKENS and len(part) > 1:
            waiting += reversed(_cut(part, len(encoding) // MAX_TOKENS + 1))
        elif passage := _passage(title + part, len(title), encoding, language):
            yield passage


def _cut(text: str, count: int) -> list[str]:
    """About `count` equal parts, each ending with a sentence if it can, and else with a word."""
    bounds, size = [0], -(-len(text) // count)
    for limit in range(size, len(text), size):
        breaks = (pattern.match(text, limit - size // 2, limit) for pattern in _BREAKS)
        bounds.append(next((found.end() for found in breaks if found), limit))
    return [text[start:end] for start, end in zip(bounds, [*bounds[1:], len(text)], strict=True)]


def _passage(text: str, title_end: int, encoding: Any, language: Language) -> Passage | None:
    words = words_of(text, title_end, language)
    found = candidates_of(words)
    offsets = np.array(encoding.offsets[1:-1])  # between the tokens that open and close a text
    if not (len(found.hashes) and len(offsets)):
        return None
    first = np.searchsorted(offsets[:, 1], words.starts, "right").clip(max=len(offsets) - 1) + 1
    last = np.searchsorted(offsets[:, 0], words.ends).clip(min=first)
    return Passage(text, words, found, np.array(encoding.ids), first, last)
