"""Take out of an exported title or abstract whatever is not its own words.

Each rule is narrow: a notice left in costs a stray phrase, where a wrong guess loses the user's text.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate

from kpgen.text.editing import GAP, STOP, Edit, Edited
from kpgen.text.markup import without_html, without_latex
from kpgen.text.references import is_entry, reference_lists

# Placeholders, addresses and databases' notes.
_LONGEST_PLACEHOLDER = 100
_FIELD = r"(?:abstract|title|summary|description|keywords?)"
_PLACEHOLDER = re.compile(
    rf"""\W*+(?:(?:no\s(?:english\s)?{_FIELD}|(?:an\s)?(?:{_FIELD}\W+)?(?:is\s)?(?:not\s|un)(?=avail|prov|appl))
    (?:\s?(?:is|was|available|provided|applicable|found|given|for\sthis\s\w+))*
    |{_FIELD}\smissing|missing\s{_FIELD}|without\sabstract|this\s\w+\s(?:has\sno|does\snot\shave\san)\sabstract
    |abstract|untitled|n/a|n\.a|none|null|(?-i:NA|nan|NaN))?\W*+""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_ADDRESS = r"[!#-&*-;=?-Z_a-z~À-ɏ]"
_REST = rf"(?:{_IN_ADDRESS}|\({_IN_ADDRESS}*+\))*(?<![.,;:!?])"
_ADDRESS = re.compile(
    rf"""(?<![\w.+-])(?:
        (?:(?:URL|DOI|doi):?\s?)?(?:(?i:https?|s?ftp)://|(?i:www)\.|10\.\d{{4,9}}/|doi:){_REST}
      | (?:[\w-]++\.)++(?:com|org|net|edu|gov|io|ai|ly|uk|de|fr|eu|cn)/{_REST}
      | (?:(?i:e-?mail):\s?|mailto:)?[\w.+-]++@(?:[\w-]++\.(?=\w))+[a-z]{{2,}}\b
      | arXiv:\s?[\w./-]+\d | this\shttps?\sURL
    ) | (?i:https?://){_REST}""",
    re.ASCII | re.VERBOSE,
)
_ADDRESS_HINT = re.compile(r"[/@]|:\S|www\.|WWW\.|this http|arXiv")
_NOTE = re.compile(
    r"""[(\[](?:abstract\s(?:truncated|from|shortened|copyright)|psyc(?:info|articles)\sdatabase\srecord
    |contains\s\d+\s(?:table|figure|reference|note|footnote)|(?:no\s)?abstract\s(?:not\s)?available
    |truncated(?=[)\]]|\sat\s\d+\swords)
    |(?:figure|formula|image|table|equation)s?:?\s(?:not\savailable|see\s(?:full\s?)?text|presented|omitted))
    (?:[^()\[\]]|\(c\)){0,150}+[)\]]""",
    re.IGNORECASE | re.VERBOSE,
)
_EXCEL_BREAK = re.compile("_x000[AD]_")

# Publishers' notices end an abstract, but older ones open it.
# Looking for these is far quicker than the pattern, and one is in every opening.
_NOTICE_HINTS = (
    *("©", "ⓒ", "(c)", "copyright", "rights reserved", "published", "licen", "access", "permission"),
    *("government", "communicated", "creative commons", " inc.", " ltd", " b.v"),
)
_YEAR = r"(?:19|20)\d\d\b"
_COPYRIGHT = r"(?i:(?:crown\s)?copyright:?\s?)"
# What tells "Copyright Harbour Press 2019" from "Copyright Directive 2019".
_OWNER = r"(?:©|\b(?:Inc|Ltd|LLC|GmbH|B\.V|Press|Publishing|Authors?)\b|\.\s(?i:all\srights\sreserved))"
_OPENING = re.compile(
    rf"""(?!(?<=[a-z ])[abd-z ]) (?:  # none starts here, and saying so halves the time of a search
      (?:{_COPYRIGHT}[©ⓒ] | (?<!\w)Â?[©ⓒ](?=\s?(?:{_YEAR}|(?i:copyright|the\sauthor))))
      (?!(?:\s?{_YEAR})?,?\s(?!by|the|selection)[a-z]++\s[a-z])  # "works marked © 2019 are ..."
    | (?:\A|(?<=[.!?)\]"”…。\n]))[ \t\xa0]{{0,4}}(?:
        [©ⓒ](?!\s[a-z]{{4}}) | (?i:all\srights\sreserved)(?=\s?(?:[.,;)\n]|\Z))
      | (?P<prose>
          This\sis\san\s(?i:open[\s-]access)\s(?:article|paper|publication|work|chapter|book)
          (?=[.,]|\s(?:distributed|under|published|licen[sc]ed|which|that|free))
        | (?:Open\sAccess:?\s)?This\s(?:article|work|paper|chapter|book|manuscript|abstract)\sis\s(?:
            protected\sby\scopyright(?!,?\s[a-z])
          | an?\s(?i:open[\s-]access\sarticle|U\.?S\.?\sgovernment\swork)
          | (?:licen[sc]ed|distributed|published|made\savailable)\sunder\s
            (?=[^.]{{0,60}}?(?i:licen[sc]e|creative\scommons|terms|CC.BY)) )
        | For\s[Pp]ermissions?,\splease
        | Copyright\sof\s[^.]{{1,200}}?\sis\sthe\sproperty\sof(?=.{{1,200}}?\sits\scontent\smay) )
      | (?P<doubtful>
          {_COPYRIGHT}(?:\([cC]\)|(?={_YEAR})|(?=[A-Z][^.]{{0,80}}?{_YEAR})(?=[^.]{{0,90}}?{_OWNER}))
        | \([cC]\)\s?(?:{_YEAR}|[Tt]he\s[Aa]uthor) )
      | (?P<credit>
          Published\s(?:{_YEAR}|by|under\slicen[sc]e|on\sbehalf) | Licensee\s | Communicated\sby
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

# The labels of a structured abstract, such as `METHODS:`.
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
    rf"(?=[A-Z])(?P<name>(?i:{_ONE}(?:{_JOINT}{_ONE}){{0,4}}(?: of (?:the |this )?(?:study|review|work))?))"
    r"(?:(?P<marked>\s?: *+|(?:\s[–—-]\s|—|[ \r]*+\n)(?![a-z]))|\.(?!\S)"
    r"|\s*+(?=(?P<next>[A-Z][a-z]++|[A-Z](?=\s)|[A-Z]{2,6}\b(?! [A-Z]{2}))))"
)
_SENTENCE_START = re.compile(r"[.!?:…\n][^\S\n]*+(?=[A-Z])")
_CLOSING_LABEL = re.compile("results|findings|conclusion", re.IGNORECASE)
_MAIN_LABEL = re.compile(
    f"{_CLOSING_LABEL.pattern}|abstract|summary|background|introduction|objective|aim|purpose|method|discussion",
    re.IGNORECASE,
)
_MINOR_LABEL = re.compile(
    "context|importance|rationale|motivation|design|setting|participants|patients|subjects|intervention"
    "|outcome|measure|interpretation|implications|limitations|significance|funding|registration",
    re.IGNORECASE,
)
_OPENERS = frozenset({"The", "This", "These", "We", "Our", "In", "To", "A", "An"})
_TITLE_OF_ABSTRACT = re.compile(
    r"(?i:abstract|summary|(?:background|introduction)(?!\s))"
    r"(?!\s(?i:algebra|art|data|expressionis|interpretation|judge?ment|machine"
    r"|statistic|syntax))\s*+(?:[A-Z][\w-]*+,? (?!is )[a-z]|Th)"
)
_SPACED_HINT = re.compile(r" [^ ] [^ ] [^ ] ")
_SPACED_NAMES = (
    "graphicalabstract abstract summary articleinfo highlights keywords introduction background objectives "
    "purpose methods results conclusions conclusion"
)
_SPACED_LABEL = re.compile(
    r" ?\b(?:{})\b[:.]? *+".format("|".join(" ".join(name) for name in _SPACED_NAMES.split())),
    re.IGNORECASE,
)

# Lines and typesetting, as in text taken from a PDF.
_BULLET = re.compile(r"[-–*•]\s")
_WIDEST_WRAP = 200
_SHORT = 0.7  # of a neighbouring line's length: a wrapped line would have taken the next word too
# The hyphen of `pre- and post-test` is no break.
_BROKEN = re.compile(r"\b(?P<head>\w++)[-‐](?P<gap>[ \r]*+\n *+)(?!(?:and|or|to) )(?=(?P<tail>\w++))")
_LONG_WORD = re.compile(r"\w{4,}")  # shorter ones, such as `in` and `for`, are often just syllables
_TYPESET = "\xad\u200b\u2060\ufeffﬀﬁﬂﬃﬄﬅﬆ"
_SHORTEST_PAPER = 2000  # characters
_INVISIBLE = re.compile(r"(?<=[^\W\d])\xad\s++(?=[a-z])|[\xad\u200b\u2060\ufeff]")
_LIGATURE = re.compile("[ﬀ-ﬆ]")
_LIGATURE_IN_WORD = re.compile("[ﬀ-ﬆ][a-z]")
# Many words end in ff, and a few in fi.
_SPLIT_LIGATURE = re.compile(
    r"(?<![\w-])(?:(?!(?i:sci|[hw]i|lo|su)-?ﬁ )[\w-]*?[ﬁ-ﬄ]|(?:\w++-)?"
    r"(?i:(?:in|un)?(?:[ae]|di|su|co|s?ca))ﬀ|oﬀ(?= er(?!r))) (?=[a-z])"
)


def clean(text: str, title: bool = False) -> Edited:
    """`.text` is what methods read, and `.original(start, end)` leads back into `text`.

    A `title` keeps what would be a label or a notice in an abstract: "Design: a history".
    """
    edited = without_html(Edited(text))
    if "_x000" in text:
        edited = edited.sub(_EXCEL_BREAK, " ")
    if not edited.text.isascii() and any(mark in edited.text for mark in _TYPESET):
        edited = _with_whole_words(edited)
    edited = without_latex(edited.apply(_references(edited.text)))
    if _ADDRESS_HINT.search(edited.text):
        edited = edited.sub(_ADDRESS, GAP)
    edited = edited.sub(_NOTE, GAP)
    if not title:
        edited = edited.apply(_notices(edited.text))
        if _SPACED_HINT.search(edited.text):
            edited = edited.sub(_SPACED_LABEL, STOP)
        edited = edited.apply(_labels(edited.text))
        edited = edited.apply(_missing_stops(edited.text.rstrip()))
    edited = edited.apply(_line_breaks(edited.text))
    if len(edited.text) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(edited.text):
        return Edited("")
    return edited._replace(text=edited.text.rstrip().removesuffix("…").rstrip()) if edited.rounds else edited


def _references(text: str) -> Iterator[Edit]:
    """The removal of a paper's reference lists. After only a few lines, such a list is the document."""
    if len(text) < _SHORTEST_PAPER:
        return
    parts = text.splitlines(keepends=True)
    starts, lines = [0, *accumulate(map(len, parts))], list(map(str.strip, parts))
    for listed in reference_lists(lines):
        first = next(lines[at] for at in listed[1:] if lines[at])
        if starts[listed.start] >= _SHORTEST_PAPER and is_entry(first):
            yield starts[listed.start], starts[listed.stop], GAP


def _notices(text: str) -> Iterator[Edit]:
    """The removal of each notice: from its opening, for as long as sentences are names or legal prose."""
    lowered = text.lower()
    if not any(hint in lowered for hint in _NOTICE_HINTS):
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
    kind = opening.lastgroup  # None where a copyright sign leaves no doubt
    if prose is not None and leads and kind in (None, "doubtful"):
        # "© 2016 Publisher Ltd Deep roots improve ...": the last capital opens the abstract.
        capitals = [word.start() for word in _WORD.finditer(text, after, prose) if word[0][0].isupper()]
        if len(capitals) > 1:
            return capitals[-1]
        return None if kind else prose
    if prose is not None and kind in ("doubtful", "credit"):
        return None
    while text[end : (following := _end_of_sentence(text, end))].strip():
        if kind == "credit" and _OPENING.match(text, len(text[:end].rstrip(" "))):
            kind = None
        is_name = following - end <= 100 and _start_of_prose(text, end, following) is None
        if not is_name and (leads or kind == "credit" or not _LEGAL.search(text, end, following)):
            break
        end = following
    # "Published by ..." may be a sentence of the abstract, unless only notices follow it.
    return None if kind == "credit" and text[end:].strip() else end


def _end_of_sentence(text: str, start: int) -> int:
    return next(_SENTENCE.finditer(text, start)).end()


def _start_of_prose(text: str, start: int, end: int) -> int | None:
    """Where the first word stands that is no part of a publisher's name."""
    words = _WORD.finditer(text, start, end)
    return next((w.start() for w in words if not (w[0][0].isupper() or _IN_NAMES.fullmatch(w[0]))), None)


def _labels(text: str) -> Iterator[Edit]:
    """The removal of each label. Without a colon or the like, only a structured abstract has any."""
    first = len(text) - len(text.lstrip())
    found: list[re.Match[str]] = []
    for start in (first, *(match.end() for match in _SENTENCE_START.finditer(text, first))):
        while (not found or start >= found[-1].end()) and (label := _LABEL.match(text, start)):
            found.append(label)
            if label["marked"] or not _MAIN_LABEL.match(text, start := label.end()):  # AbstractBackground
                break
    if not found:
        return
    main = [label["name"] for label in found if _MAIN_LABEL.search(label["name"])]
    is_structured = len(main) > 2 or (len(found) > 2 and any(map(_CLOSING_LABEL.search, main)))
    is_unmarked = 2 * sum(not label["marked"] for label in found) > len(found)

    def is_label(label: re.Match[str]) -> bool:
        name = label["name"]
        if label["next"] and text.lower().count(f"{label[0]}{label['next']} ".lower()) > 1:
            return False  # a term that the text uses again: Design Thinking
        if name in main:
            is_sentence = not label["next"] and text[: label.start()].rstrip()[-1:] in ".!?…"
            is_glued = label.end("name") == label.end() and (len(main) > 1 or label["next"] in _OPENERS)
            is_title = label.start() == first and _TITLE_OF_ABSTRACT.match(text, first)
            return bool(is_structured or name.isupper() or is_sentence or is_glued or is_title)
        return is_structured and is_unmarked and bool(not label["next"] or _MINOR_LABEL.search(name))

    for label in found:
        if label["marked"] or is_label(label):
            yield *label.span(), STOP


def _missing_stops(text: str) -> Iterator[Edit]:
    """A full stop for each line that ends in a word and does not run on, so that no phrase crosses it."""
    lines = text.split("\n")
    start = 0
    for before, line, after in zip(["", *lines], lines, map(str.strip, lines[1:]), strict=False):
        end = len(line.rstrip())
        if end and line[end - 1].isalnum():
            with_next_word = end + len(after.partition(" ")[0])
            is_wrapped = _SHORT * max(len(before), len(after)) <= with_next_word and end < _WIDEST_WRAP
            if not after or _BULLET.match(after) or (after[0].isupper() and not is_wrapped):
                yield start + end, start + end, "."
        start += len(line) + 1


def _line_breaks(text: str) -> Iterator[Edit]:
    """The removal of each break after a hyphen, and of the hyphen too unless the word is a compound."""
    breaks = list(_BROKEN.finditer(text)) if "\n" in text else []
    if not breaks:
        return
    pieces = {match.start(part) for match in breaks for part in ("head", "tail")}
    words = {word[0].lower() for word in _LONG_WORD.finditer(text) if word.start() not in pieces}
    for match in breaks:
        head, tail = match["head"], match["tail"]
        is_syllables = head[1:].islower() and tail.islower() and not {head.lower(), tail} & words
        is_one_word = is_syllables or (head + tail).lower() in words
        yield match.start("gap") - is_one_word, match.end(), ""


def _with_whole_words(text: Edited) -> Edited:
    """Without the soft hyphens and ligatures of typeset text, and the space that a PDF puts after those."""
    text = text.sub(_INVISIBLE, "")
    # A PDF that splits words at ligatures splits them all.
    if _LIGATURE.search(text.text) and not _LIGATURE_IN_WORD.search(text.text):
        text = text.apply((word.end() - 1, word.end(), "") for word in _SPLIT_LIGATURE.finditer(text.text))
    return text.sub(_LIGATURE, lambda ligature: unicodedata.normalize("NFKC", ligature[0]))
