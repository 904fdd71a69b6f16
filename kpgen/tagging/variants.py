"""Variants of a term that go beyond its `spelling_key`: British spelling, closed compounds and number."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from kpgen.styles.redundancy import american
from kpgen.text.spelling import singular, spelling_key

_NOT_BRITISH = {"boeing", "daemon", "refilling", "scouring", "timbre"}  # each would become another word
_IRREGULAR = """
    analysis:analyses bacterium:bacteria child:children corpus:corpora crisis:crises criterion:criteria
    curriculum:curricula diagnosis:diagnoses fungus:fungi hypothesis:hypotheses index:indices larva:larvae
    locus:loci man:men matrix:matrices metastasis:metastases mouse:mice nucleus:nuclei phenomenon:phenomena
    prosthesis:prostheses spectrum:spectra stimulus:stimuli tooth:teeth vertex:vertices woman:women
"""
_SINGULARS = {
    american(singular(plural)): american(singular(one))
    for one, plural in re.findall(r"(\w+):(\w+)", _IRREGULAR)
}
_NUMBER_WORDS = {"two": "2", "three": "3", "four": "4", "five": "5", "six": "6"}
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_NUMBERED = {"type", "phase", "stage", "grade", "class"}  # elsewhere `IV` may be intravenous
_HYPHENATED = re.compile(r"\b([^\W\d_]+)[-‐‑](?=([^\W_]+))")
# Without their hyphens, these are other words.
_OWN_MEANING = re.compile(
    r"re-(?:c(?:reat|over|ollect|ount|ord)|s(?:ign|earch|ort|ol|erv|ent|ource)|form|lease|pres|treat|pair"
    r"|act|fus|lay|mark|plac|view|min)|un-ion|co-op$|e-(?:m[io]|lect|valu|volu|state|merg)|pre-(?:text|pos)",
    re.IGNORECASE,
)
# A `green house` is no `greenhouse`, so other open compounds need a hyphenated use to show that they are one.
_OPEN_COMPOUNDS = "data base, data set, health care, life cycle, smart phone, video game, web site, work flow"
COMPOUNDS = {words.replace(" ", ""): words for words in _OPEN_COMPOUNDS.split(", ")}


def variant_key(phrase: str, compounds: Mapping[str, str] = COMPOUNDS) -> str:
    """What a term's variants share. `compounds` has the parts of words such as `multicore`."""
    words = " ".join(
        compounds.get(word, word) for word in map(in_american, spelling_key(phrase).split())
    ).split()
    for at, word in enumerate(words):
        if at and words[at - 1] in _NUMBERED:
            word = _ROMAN.get(word.lower(), word)
        words[at] = _SINGULARS.get(word, _NUMBER_WORDS.get(word, word))
    return " ".join(words)


def compounds_in(phrase: str) -> Iterator[tuple[str, str]]:
    """For each hyphen of a phrase, the word without it and that word's parts, as `variant_key` takes them."""
    for first, second in _HYPHENATED.findall(phrase):
        closed, parts = spelling_key(first + second), spelling_key(f"{first}-{second}").split()
        if closed == "".join(parts) and not _OWN_MEANING.match(f"{first}-{second}"):
            yield in_american(closed), " ".join(map(in_american, parts))


@lru_cache(maxsize=100_000)
def in_american(word: str) -> str:
    """What a word's British and American spellings share. An acronym stays as it is."""
    return american(word) if word.islower() and word not in _NOT_BRITISH else word
