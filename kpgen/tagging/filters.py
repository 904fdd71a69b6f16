"""What the controls ask of a phrase: whether it is excluded, and how many words it has."""

from collections.abc import Iterable
from functools import lru_cache

from kpgen.text.spelling import spelling_key
from kpgen.text.tokens import is_unspaced

ANY_WORDS = "*"


class Exclusions:
    """Terms to leave out in any spelling. A `*` before or after a term stands for any further words."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._patterns: set[tuple[bool, str, bool]] = set()
        for term in terms:
            words = term.split()
            before, after = words[0] == ANY_WORDS, words[-1] == ANY_WORDS
            core = " ".join(words[before : len(words) - after])
            # An acronym such as AIDS has a key of its own.
            self._patterns |= {(before, spelling_key(case), after) for case in (core.lower(), core.upper())}
        self._open = any(before or after for before, _, after in self._patterns)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def __contains__(self, phrase: str) -> bool:
        key = spelling_key(phrase)
        if not self._open:
            return (False, key, False) in self._patterns
        tokens = key.split()
        return any(
            (before, " ".join(tokens[start:end]), after) in self._patterns
            for start in range(len(tokens))
            for end in range(start + 1, len(tokens) + 1)
            for before in {True, start > 0}
            for after in {True, end < len(tokens)}
        )


def word_count(phrase: str) -> int:
    """A hyphenated compound is one word, and so are two characters of Chinese or Japanese."""
    words = phrase.split()
    return len(words) if phrase.isascii() else sum(map(_words_in, words))


@lru_cache(maxsize=10_000)
def _words_in(run: str) -> int:
    return max(1, (sum(map(is_unspaced, run)) + 1) // 2)
