"""Find publishers' copyright and licence notices. They end an abstract, but older ones open it."""

import re
from collections.abc import Iterator

from kpgen.text.editing import GAP, Edit

# Looking for these is far quicker than the pattern, and one is in every opening.
_HINTS = (
    *("©", "ⓒ", "(c)", "copyright", "rights reserved", "published", "licen", "access", "permission"),
    *("government", "communicated", "creative commons", " inc.", " ltd", " b.v"),
)
_YEAR = r"(?:19|20)\d\d\b"
_COPYRIGHT = r"(?i:(?:crown\s)?copyright:?\s?)"
_OPENING = re.compile(
    rf"""(?!(?<=[a-z ])[abd-z ]) (?:  # none starts here, and saying so halves the time of a search
      {_COPYRIGHT}[©ⓒ] | (?<!\w)Â?[©ⓒ](?=\s?(?:{_YEAR}|(?i:copyright|the\sauthor)))
    | (?:\A|(?<=[.!?)\]"”…。\n]))[ \t\xa0]{{0,4}}(?:
        [©ⓒ](?!\s[a-z]{{4}}) | (?i:all\srights\sreserved)(?=\s?(?:[.,;)\n]|\Z))
      | (?P<prose>
          This\sis\san\s(?i:open[\s-]access)\s(?:article|paper|publication|work|chapter|book)
        | (?:Open\sAccess:?\s)?This\s(?:article|work|paper|chapter|book|manuscript|abstract)\sis\s(?:
            protected\sby\scopyright | an?\s(?i:open[\s-]access\sarticle|U\.?S\.?\sgovernment\swork)
          | (?:licen[sc]ed|distributed|published|made\savailable)\sunder\s
            (?=[^.]{{0,60}}?(?i:licen[sc]e|creative\scommons|terms|CC.BY)) )
        | For\s[Pp]ermissions?,\splease | Copyright\sof\s[^.]{{1,200}}?\sis\sthe\sproperty\sof )
      | (?P<doubtful>
          {_COPYRIGHT}(?:\([cC]\)|(?=(?:[A-Z][^.]{{0,80}}?)?{_YEAR}))
        | \([cC]\)\s?(?:{_YEAR}|[Tt]he\s[Aa]uthor)
        | Published\s(?:{_YEAR}|by|under\slicen[sc]e|on\sbehalf) | Licensee\s | Communicated\sby
        | [?\ufffd]?\s?{_YEAR}(?=[^.]{{0,60}}?\s(?:Inc\.|Ltd|B\.V)) )  # the sign was lost in an export
    ))""",
    re.VERBOSE,
)
_SENTENCE = re.compile(r"(?:[^.\n。]|\.(?=[\da-z])){0,600}+[.。]?[)\]]?[ \r]*+\n?")
_WORD = re.compile(r"[^\W\d_]++")
_IN_NAMES = re.compile(
    "a|al|and|as|authors?|behalf|by|c|d[eu]|de[rs]|employer|et|exclusive|for|für|in|its|la|licen[sc]e|o[fnr]"
    "|part|reserved|rights|s|the|their|to|trading|und|under|y"
)
_LEGAL = re.compile(
    r"licen[cs]|copyright|rights|permission|permit|creative commons|open.access|publish|re-?use|redistribut"
    r"|terms (?:of|and)|public domain|government work|abridged|warranty|behalf|attribution|版权"
    r"|(?:personal|individual|commercial|unauthori[sz]ed) (?:use|copy|reprod)|reproduc\w+ (?:in|is|or)"
    r"|(?:may|must) (?:not )?be (?:copied|shared|used|made|reproduced|distributed|cited|obtained)"
    r"|original (?:work|author|version|source|publication)|(?:users|readers|you) (?:may|should|must)",
    re.IGNORECASE,
)


def notices(text: str) -> Iterator[Edit]:
    """The removal of each notice: from its opening, for as long as sentences are names or legal prose."""
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS):
        return
    at, first = 0, len(text) - len(text.lstrip())
    while opening := _OPENING.search(text, at):
        end = _end_of_notice(opening, leads=opening.start() <= first)
        if end is not None:
            yield opening.start(), end, GAP
        at = end or opening.end()


def _end_of_notice(opening: re.Match[str], leads: bool) -> int | None:
    """None for what only opens like a notice, such as "(c) 2000 patients were ..."."""
    text, after = opening.string, opening.end()
    end = _end_of_sentence(text, after)
    if text[opening.start() - 1 : opening.start()] == "(" and ")" in text[after:end]:
        return text.index(")", after)
    prose = _start_of_prose(text, after, end)
    if prose is not None and leads and not opening["prose"]:
        # "© 2016 Publisher Ltd Deep roots improve ...": the last capital opens the abstract.
        capitals = [word.start() for word in _WORD.finditer(text, after, prose) if word[0][0].isupper()]
        if len(capitals) > 1 and not opening[0].lstrip().startswith(("Published", "Communicated")):
            return capitals[-1]
        return None if opening["doubtful"] else prose
    if prose is not None and opening["doubtful"]:
        return None
    while text[end : (following := _end_of_sentence(text, end))].strip():
        is_name = following - end <= 100 and _start_of_prose(text, end, following) is None
        if not is_name and (leads or not _LEGAL.search(text, end, following)):
            break
        end = following
    return end


def _end_of_sentence(text: str, start: int) -> int:
    return next(_SENTENCE.finditer(text, start)).end()


def _start_of_prose(text: str, start: int, end: int) -> int | None:
    """Where the first word stands that is no part of a publisher's name."""
    words = _WORD.finditer(text, start, end)
    return next((w.start() for w in words if not (w[0][0].isupper() or _IN_NAMES.fullmatch(w[0]))), None)
