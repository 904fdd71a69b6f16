"""Which sequences of tags make a candidate."""

import re
from functools import lru_cache

from kpgen.extraction.tokens import TAGS
from kpgen.names import named

DEFAULT_GRAMMAR = "ADJ* (NOUN|PROPN)+"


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
