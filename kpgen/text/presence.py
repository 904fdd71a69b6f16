"""Whether and where a phrase occurs in a text, as a reader would judge."""

from functools import lru_cache

from kpgen.text.stemming import Stems, stem
from kpgen.text.tokens import spans, tokenise

STEMS = Stems(tokenise)


def without_stops(phrases: list[str]) -> list[str]:
    """Stemmed phrases without the punctuation that ended them: `U.S.` is `U.S`, and `graphs.` is `graphs`."""
    return [stems.rstrip(" .,;:!?。、") or stems for stems in phrases]


def phrase_key(phrase: str) -> str:
    """What all wordings of a phrase share: its stems, joined by spaces."""
    return without_stops([STEMS.of(phrase)])[0]


def is_present(phrase: str, title: str, abstract: str = "") -> bool:
    """Whether the phrase's stems are a run of whole tokens in the title or in the abstract.

    Case, accents, inflection and hyphens make no difference. Punctuation ends a run.
    """
    key = phrase_key(phrase)
    # A table's empty cell arrives as None or NaN.
    parts = [part for part in (title, abstract) if isinstance(part, str)]
    return bool(key) and any(f" {key} " in f" {STEMS.of(part)} " for part in parts)


def occurrences(phrase: str, text: str) -> list[tuple[int, int]]:
    """The start and end in `text` of each occurrence of the phrase, in order and without overlap."""
    key = phrase_key(phrase)
    stems, starts, ends = _located(text)
    found = []
    at = stems.find(f" {key} ") if key else -1
    while at >= 0:
        after = at + 1 + len(key)
        found.append((starts[at], ends[after]))
        at = stems.find(f" {key} ", after)
    return found


@lru_cache(maxsize=4)  # callers look for many phrases in one title and abstract
def _located(text: str) -> tuple[str, dict[int, int], dict[int, int]]:
    """The stemmed text, and for each of its spaces where the next token starts and the last one ends."""
    stems, starts, ends, at = [], {}, {}, 0
    for token, start, end in spans(text):
        stems.append(stem(token))
        starts[at] = start
        at += 1 + len(stems[-1])
        ends[at] = end
    return f" {' '.join(stems)} ", starts, ends
