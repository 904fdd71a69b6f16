"""Porter's stems for English, Snowball's for other languages, and a memo that makes stemming cheap."""

import os
import random
import re
import sys
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

from kpgen.text.porter import porter_stemmer

ENGLISH = "en"
# NLTK's names for the other languages that it stems.
SNOWBALL = {
    "ar": "arabic", "da": "danish", "de": "german", "es": "spanish", "fi": "finnish", "fr": "french",
    "hu": "hungarian", "it": "italian", "nb": "norwegian", "nl": "dutch", "nn": "norwegian",
    "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish",
}  # fmt: skip
# Tokens have lost their accents, as typed keywords often have. Snowball knows these endings only with them.
_ENDINGS = {
    "fr": {r"ee(?=s?$)": "ée", r"(?<=...)ite(?=s?$)": "ité", r"(?<=i)ere(?=s?$)": "ère", "eaux$": "eau"},
    "pt": {r"(?<=.)(?:cao|coes)$": "ção", r"(?<=..)oes$": "ao", r"(?<=..)ais$": "al", r"ns$": "m"},
}
_LONGEST_WORD = 60
_MOST_WORDS = 500_000
_BETWEEN = "\0|\0"


@lru_cache(maxsize=_MOST_WORDS)
def stem(word: str, language: str = ENGLISH) -> str:
    """The lower-case stem of a word. Stem only once: `databases` gives `databas`, which gives `databa`."""
    return _stemmer(language)(word) if len(word) <= _LONGEST_WORD else word.lower()  # no word is so long


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    """Where there is no Snowball stemmer, Porter's, in NLTK's default mode, which both papers used."""
    if language not in SNOWBALL:
        try:
            return porter_stemmer().stem
        except Exception:  # a later NLTK may arrange its files in another way
            return _nltk().PorterStemmer().stem
    snowball = _nltk().SnowballStemmer(SNOWBALL[language]).stem

    def stemmed(word: str) -> str:
        word = unicodedata.normalize("NFC", word.lower())
        if language == "ru" and not re.fullmatch("[а-яё]+", word):  # NLTK would turn Latin into Cyrillic
            return word
        for pattern, ending in _ENDINGS.get(language, {}).items():
            word = re.sub(pattern, ending, word)
        return snowball(word) or word

    return stemmed


@cache
def _nltk() -> Any:
    """NLTK's stemmers.

    NLTK imports SciPy and, if it is there, scikit-learn. That takes a second, draws random numbers, adds
    warning filters and sets environment variables, so it waits until it is needed and is then undone.
    """
    state, variables = random.getstate(), set(os.environ)
    with warnings.catch_warnings():
        from nltk import stem as stemmers
    random.setstate(state)
    if sys.platform != "darwin":  # there scikit-learn needs its variables to run beside torch's OpenMP
        for name in set(os.environ) - variables:
            del os.environ[name]
    return stemmers


class Stems(dict[str, str]):
    """The stems of what stands between two spaces, worked out the first time that it is met.

    Words repeat where phrases and texts do not, so this memo leaves one look-up for each word.
    """

    def __init__(self, tokenise: Callable[[str], list[str]], language: str = ENGLISH) -> None:
        self.tokenise, self._stem = tokenise, partial(stem, language=language)

    def __missing__(self, word: str) -> str:
        stems = word if word == _BETWEEN else " ".join(map(self._stem, self.tokenise(word)))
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


@cache
def stems_in(language: str, tokenise: Callable[[str], list[str]]) -> Stems:
    """The one memo of a language and a way to part words."""
    return Stems(tokenise, language)
