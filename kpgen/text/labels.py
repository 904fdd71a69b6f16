"""Find the labels of a structured abstract, such as `METHODS:`."""

import re
from collections.abc import Iterator

from kpgen.text.editing import STOP, Edit

_PART = (
    r"abstract|summary|background|context|introduction|importance|rationale|motivation|objective|aim|purpose"
    r"|goal|hypothesis|design|setting|participant|patient|subject|population|material|method(?:ology)?"
    r"|approach|intervention|exposure|outcome|measure(?:ment)?|result|finding|discussion|conclusion"
    r"|interpretation|implication|limitation|significance|relevance|originality|value|funding|registration"
    r"|availability|implementation|contact|key ?word|highlight|source|selection|extraction|synthesis|criteria"
    r"|analysis|presentation|evidence|unlabell?ed|information"
)
_QUALIFIER = (
    r"main|primary|principal|key|study|research|clinical|practical|social|trial|data|case|graphical"
    r"|supplementary|search|authors?['’]s?|level of"
)
_ONE = rf"(?:(?:{_QUALIFIER}) ){{0,2}}(?:{_PART})(?:s|\(s\))?"
_JOINT = r"(?:,? and |,? | ?[/&] ?)"
_LABEL = re.compile(
    rf"(?=[A-Z])(?i:{_ONE}(?:{_JOINT}{_ONE}){{0,4}}(?: of (?:the |this )?(?:study|review|work))?)"
    r"(?:(?P<marked>\s?: *+|\s[–—-]\s|—|\.(?!\S)|[ \r]*+\n)|\s*+(?=[A-Z][a-z\s]|[A-Z]{2,6}\b(?! [A-Z]{2})))"
)
_SENTENCE_START = re.compile(r"[.!?:…\n][^\S\n]*+(?=[A-Z])")
_HEADING = re.compile(r"\s*+(?i:abstract|summary)\s*+(?=[A-Z][\w-]*+,? (?!is )[a-z]|Th)")


def labels(text: str) -> Iterator[Edit]:
    """The removal of each label. One without a colon may be a word of the sentence, unless it has company."""
    first = len(text) - len(text.lstrip())
    found: list[re.Match[str]] = []
    for start in (first, *(match.end() for match in _SENTENCE_START.finditer(text, first))):
        if (not found or start >= found[-1].end()) and (label := _LABEL.match(text, start)):
            found.append(label)
    for label in found:
        if label["marked"] or len(found) > 2 or (label.start() == first and _HEADING.match(text)):
            yield *label.span(), STOP
