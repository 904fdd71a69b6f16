"""Which phrases are spellings of one term.

Stems go too far for that: they make `generative model` a `general model`, and `universe` a `university`.
"""

import re
from functools import lru_cache

from kpgen.text.presence import without_stops
from kpgen.text.stemming import stem
from kpgen.text.tokens import tokenise

_PLURAL = re.compile(r"(?<=..)(?:ies|es|(?<!s)s|ie|e|y)$")
_ACRONYM = re.compile(r"[A-Z]{2,3}S")


def spelling_key(phrase: str) -> str:
    """What a term's spellings share: case, accents, hyphens and number make no difference."""
    if _ACRONYM.fullmatch(phrase):  # AIDS is not the plural of aid, nor GPS that of GP
        return phrase
    return without_stops([" ".join(filter(None, map(_word_key, phrase.split())))])[0]


def letters(text: str) -> str:
    """A text without the case, spacing and punctuation in which two exports of it differ."""
    return "".join(filter(str.isalnum, text.casefold()))


@lru_cache(maxsize=100_000)
def token_key(token: str) -> str:
    """The stem parts `news` from `new`, and the length without an ending parts words that share a stem."""
    return f"{stem(token)}/{len(_PLURAL.sub('', token))}" if token.isalpha() else stem(token)


@lru_cache(maxsize=100_000)
def _word_key(word: str) -> str:
    return " ".join(map(token_key, tokenise(word)))
