"""Find publishers' copyright and licence notices. They end an abstract, but older ones open it."""

import re
from collections.abc import Iterator

from kpgen.text.editing import GAP, Edit

_HINTS = (
    "©",
    "ⓒ",
    "(c)",
    "copyright",
    "rights reserved",
    "published",
    "licen",
    "access",
    "permission",
    "government",
)
_YEAR = r"(?:19|20)\d\d\b"
_SENTENCE_START = r"""(?:\A|(?<=[.!?)\]"”…。\n]))[ \t\xa0]{0,3}"""
_THIS_WORK = r"Th(?:is|e) (?:article|work|paper|chapter|book|manuscript|journal|abstract)"
_OPENING = re.compile(
    rf"""(?i:(?:crown\s)?copyright:?\s?)?(?<![\w©])[©ⓒ]\s*+(?={_YEAR}|(?i:copyright|the\sauthor))
    | (?i:(?:crown\s)?copyright:?\s?)[©ⓒ]
    | {_SENTENCE_START}(?:
        [©ⓒ](?!\s[a-z]{{4}}) | (?i:all\srights\sreserved)(?=\s?(?:[.,;)\n]|\Z))
      | This\sis\san\s[Oo]pen[\s-][Aa]ccess\s(?:article|paper|publication|work|chapter|book)
      | (?:Open\sAccess:?\s)?{_THIS_WORK.replace(" ", r"[ ]")}\sis\s(?:
          protected\sby\scopyright | an?\s(?:[Oo]pen[\s-][Aa]ccess|U\.?S\.?\s[Gg]overnment)
        | (?:licen[sc]ed|distributed|published|made\savailable)\sunder\s(?:an?|the|CC)\b )
      | For\s[Pp]ermissions?,\splease | Copyright\sof\s[^.]{{1,200}}?\sis\sthe\sproperty\sof
      | (?P<doubtful>(?i:(?:crown\s)?copyright:?\s(?:\(c\)|{_YEAR})|\(c\)\s?(?:{_YEAR}|the\sauthor))
          | Published\s(?:{_YEAR}|by|under\slicen[sc]e|on\sbehalf) | Licensee\s)
    )""",
    re.VERBOSE,
)
_SENTENCE = re.compile(r"(?:[^.\n。]|\.(?=[\da-z])){0,600}+[.。]?[)\]]?[ \r]*+\n?")
_WORD = re.compile(r"[^\W\d_]++")
# The small words of publishers' names.
_IN_NAMES = frozenset(
    [
        "a",
        "al",
        "and",
        "as",
        "author",
        "authors",
        "behalf",
        "by",
        "c",
        "de",
        "der",
        "des",
        "du",
        "employer",
        "et",
        "exclusive",
        "for",
        "für",
        "in",
        "its",
        "la",
        "licence",
        "license",
        "of",
        "on",
        "or",
        "part",
        "reserved",
        "rights",
        "s",
        "the",
        "their",
        "to",
        "trading",
        "und",
        "under",
        "y",
    ]
)
_LEGAL = re.compile(
    r"licen[cs]|copyright|rights|permission|permit|creative commons|open.access|publish|re-?use|redistribut"
    r"|terms (?:of|and)|public domain|government work|abridged|warranty|(?:personal|individual|commercial) use"
    r"|(?:may|must) (?:not )?be (?:\w+ed|made)|original (?:work|author)|behalf|attribution|reproduc\w+ (?:in|is|or)",
    re.IGNORECASE,
)


def notices(text: str) -> Iterator[Edit]:
    """The removal of each notice: from its opening, for as long as sentences are names or legal prose."""
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS):
        return
    at = 0
    while opening := _OPENING.search(text, at):
        start, at = opening.span()
        end = _sentence_end(text, at)
        prose = _prose(text, at, end)
        leads = start < 5
        if prose is not None and opening["doubtful"] and not leads:
            continue  # "(c) 2000 patients were ...", "Published by the ministry, it ..."
        if prose is not None and text[max(0, start - 1)] == "(":
            end = text.find(")", at, end) + 1 or end
        elif prose is not None and leads and not opening[0].lstrip().startswith(("Th", "Open")):
            # "© 2016 Publisher Ltd Deep roots improve ...": the last capital opens the abstract.
            capitals = [word.start() for word in _WORD.finditer(text, at, prose) if word[0][0].isupper()]
            if not capitals and opening["doubtful"]:
                continue
            end = capitals[-1] if len(capitals) > 1 else prose
        else:
            while (following := _sentence_end(text, end)) > end and text[end:following].strip():
                legal = not leads and _LEGAL.search(text, end, following)
                if not legal and (following - end > 100 or _prose(text, end, following) is not None):
                    break
                end = following
        yield start, end, GAP
        at = end


def _sentence_end(text: str, start: int) -> int:
    return next(_SENTENCE.finditer(text, start)).end()


def _prose(text: str, start: int, end: int) -> int | None:
    """Where the first word stands that is no part of a name."""
    words = _WORD.finditer(text, start, end)
    return next((w.start() for w in words if not w[0][0].isupper() and w[0] not in _IN_NAMES), None)
