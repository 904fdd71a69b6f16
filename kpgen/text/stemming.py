"""Porter stems, and the memo that makes stemming a whole collection cheap."""

import os
import random
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

_LONGEST_WORD = 60
_MOST_WORDS = 500_000
_BETWEEN = "\0|\0"


@lru_cache(maxsize=_MOST_WORDS)
def stem(word: str) -> str:
    """The lower-case stem of a word. Stem only once: `databases` gives `databas`, which gives `databa`."""
    return _porter()(word) if len(word) <= _LONGEST_WORD else word.lower()  # nothing so long is English


@cache
def _porter() -> Callable[[str], str]:
    """NLTK's stemmer in its default mode, which both papers used.

    NLTK imports SciPy and, if it is there, scikit-learn. That takes a second, draws random numbers, adds
    warning filters and sets environment variables, so it waits for the first word and is then undone.
    """
    state, variables = random.getstate(), set(os.environ)
    with warnings.catch_warnings():
        from nltk.stem.porter import PorterStemmer
    random.setstate(state)
    if sys.platform != "darwin":  # there scikit-learn needs its variables to run beside torch's OpenMP
        for name in set(os.environ) - variables:
            del os.environ[name]
    stemmer: Callable[[str], str] = PorterStemmer().stem
    return stemmer


class Stems(dict[str, str]):
    """The stems of what stands between two spaces, worked out the first time that it is met.

    Words repeat where phrases and texts do not, so this memo leaves one look-up for each word.
    """

    def __init__(self, tokenise: Callable[[str], list[str]]) -> None:
        self.tokenise = tokenise

    def __missing__(self, word: str) -> str:
        stems = word if word == _BETWEEN else " ".join(map(stem, self.tokenise(word)))
        if len(self) >= _MOST_WORDS:
            self.clear()
        if len(word) <= _LONGEST_WORD:
            self[word] = stems
        return stems

    def of(self, text: str) -> str:
        """The stems of a text's tokens, joined by single spaces."""
        return " ".join(filter(None, map(self.__getitem__, text.split())))

    def of_each(self, phrases: Sequence[str]) -> list[str]:
        """`of` for each phrase. One pass over them all is twice as fast as a call for each."""
        stems = self.of(f" {_BETWEEN} ".join(phrases)).split(_BETWEEN)
        # The count is off only where there are no phrases, or one holds the separator.
        return list(map(str.strip, stems) if len(stems) == len(phrases) else map(self.of, phrases))
