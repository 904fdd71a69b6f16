"""Which phrases are spellings of one term.

Stems go too far for that: they make `generative model` a `general model`, and `universe` a `university`.
"""

import re
from functools import lru_cache

from kpgen.text.presence import without_stops
from kpgen.text.stemming import stem
from kpgen.text.tokens import tokenise

_PLURAL = re.compile(r"(?<=..)(?:ies|es|(?<!s)s|ie|e|y)$")
_ACRONYM = re.compile(r"[A-Z]{3}S")


def spelling_key(phrase: str) -> str:
    """What a term's spellings share: case, accents, hyphens and number make no difference."""
    key = without_stops([" ".join(forms(phrase))])[0]
    return f"{key}s" if _ACRONYM.fullmatch(phrase) else key  # AIDS is not the plural of aid


def forms(text: str) -> list[str]:
    """The tokens of a text, each in a form that it shares with its plural alone."""
    return [form for word in text.split() for form in _word_forms(word)]


@lru_cache(maxsize=100_000)
def _word_forms(word: str) -> tuple[str, ...]:
    # The stem parts `news` from `new`, and the length parts words that only share a stem.
    return tuple(
        f"{stem(token)}/{len(_PLURAL.sub('', token))}" if token.isalpha() else stem(token)
        for token in tokenise(word)
    )
