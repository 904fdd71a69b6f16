"""Whether and where a phrase occurs in a text, as a reader would judge."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

from kpgen.text.language import language_of
from kpgen.text.stemming import ENGLISH, stems_in
from kpgen.text.tokens import spans, tokenise


def without_stops(phrases: list[str]) -> list[str]:
    """Stemmed phrases without the punctuation that ended them: `U.S.` is `U.S`, and `graphs.` is `graphs`."""
    return [stems.rstrip(" .,;:!?。、") or stems for stems in phrases]


def phrase_key(phrase: str, language: str = ENGLISH) -> str:
    """What all wordings of a phrase share: its stems, joined by spaces."""
    return without_stops([stems_in(language, tokenise).of(phrase)])[0]


def is_present(phrase: str, title: str, abstract: str = "") -> bool:
    """Whether the phrase's stems are a run of whole tokens in the title or in the abstract.

    Case, accents, inflection and hyphens make no difference. Punctuation ends a run.
    """
    # A table's empty cell arrives as None or NaN.
    parts = [part if isinstance(part, str) else "" for part in (title, abstract)]
    language = language_of(*parts)
    key, stems = phrase_key(phrase, language), stems_in(language, tokenise)
    return bool(key) and any(f" {key} " in f" {stems.of(part)} " for part in parts)


def occurrences(phrase: str, text: str, language: str = ENGLISH) -> list[tuple[int, int]]:
    """The start and end in `text` of each occurrence of the phrase, in order and without overlap."""
    key = phrase_key(phrase, language)
    stems, words, in_stems, in_text = _located(text, language)

    def token_at(place: int) -> tuple[int, int]:
        number = bisect_right(in_stems, place) - 1
        start, end = _token_spans(words[number])[stems.count(" ", in_stems[number], place)]
        return in_text[number] + start, in_text[number] + end

    found = []
    at = stems.find(f" {key} ") if key else -1
    while at >= 0:
        last = at + len(key)
        found.append((token_at(at + 1)[0], token_at(last)[1]))
        at = stems.find(f" {key} ", last + 1)
    return found


@lru_cache(maxsize=4)  # callers look for many phrases in one title and abstract
def _located(text: str, language: str) -> tuple[str, list[str], list[int], list[int]]:
    """The stemmed text, its words, and where each word starts in the stems and in the text."""
    words = re.split(r"\s", text)
    stems = list(map(stems_in(language, tokenise).__getitem__, words))
    in_stems = list(accumulate((len(own) + 1 if own else 0 for own in stems), initial=1))
    in_text = list(accumulate((len(word) + 1 for word in words), initial=0))
    return f" {' '.join(filter(None, stems))} ", words, in_stems, in_text


@lru_cache(maxsize=2**14)
def _token_spans(word: str) -> list[tuple[int, int]]:
    return [(start, end) for _, start, end in spans(word)]
