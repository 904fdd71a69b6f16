"""The items of a list that a model wrote, in brackets or without.

Every pattern is possessive, bounded or consumes what it scans, so that a long reply is read quickly.
"""

import json
import re
from enum import IntEnum, auto
from typing import NamedTuple

DOUBLE, SINGLE = '"“”„«»「」＂', "'‘’`"
QUOTES = DOUBLE + SINGLE
COMMAS = ",;，；、"
BULLET = (
    r"(?:[-*+–—]{1,2}[ \t]|[•·▪◦‣●]|\(?\d{1,3}[.)、](?!\d)|\(?[a-z]\) |\d{1,3}(?::| -) |\[\d{1,3}\] )[ \t]*+"
)

# Lists in brackets: JSON, and all that models write in its place.
_ASIDE = r"(?:[ \t]*+\([^()\n]{0,60}\))?"  # "phrase" (present)
_NEXT = rf"[ \t]*+(?:[{COMMAS}:\]}}\n]|\Z|(?<=[ \t])(?:(?:and )?[{QUOTES}]|#|//)|[.)]++\s*+(?:\]|\Z)|\.\n)"


def _quoted(own: str) -> str:
    # Only a quote that stands before a separator closes a phrase, which is what spares apostrophes.
    # A quote of the other kind must also stand before the next phrase or the end of the list.
    closer = (
        rf"[{own}]{_ASIDE}(?={_NEXT}|(?<=:[{own}]) ?\[|\),\s*+\()"
        rf"|[{QUOTES}](?=\s*+(?:[{COMMAS}]\s*+[{QUOTES}]|\](?![\w{QUOTES}-])))"
        rf'|(?=,[ \t]*+"\w)'
    )
    piece = r'\\.|\[[^\[\]\s"]{0,40}\]|[^\n]'  # brackets are passed whole: benzo[1,2-b:4,5-b']dithiophene
    return rf"[{own}](?P<item>(?:{piece})*?)(?:{closer}|(?P<unclosed>(?=\n|\Z)))"


_JSON_STRING = re.compile(r'"((?:[^"\\\n]++|\\.)*+)"(?=\s*+(?:[,:\]}]|\Z))')
_QUOTED = {quote: re.compile(_quoted(own)) for own in (DOUBLE, SINGLE) for quote in own}
# Commas in parentheses and in chemical names (1,3- and N,N-) do not separate.
_BARE = re.compile(
    r"(?:\([^()\n]{0,80}\)|(?<![\s:])\[[^\[\]\n]{0,40}\]|\[[^\[\]\n'\"]{0,40}\]"
    r"|(?<=\d),(?=\d)|\b[A-Z],(?=[A-Z]\W)"
    rf"|(?!(?<=:)\s*+[\[{QUOTES}])[^{COMMAS}\[\]{{}}\n])++"
)
_BETWEEN = re.compile(
    rf"(?:[\s{COMMAS}:…]++|\.++(?!\w)|(?:#\s|//)[^\n]*+|(?:and |or |\(|\*\*|{BULLET})(?=[{QUOTES}]))*+"
)
_INNER_BRACKET = re.compile(r"\[[^\s\[\]\"']{1,20}\][\w-]")  # [18F]FDG
_IS_KEY = re.compile(r"[ \t]*+:")
_PHRASE_KEY = re.compile(
    r"(?:[a-z]+[ _])?(?:key.?)?(?:phrase|word|term|tag|text|name|topic|concept|value|present|absent)s?"
    r"[ _]?(?:\d*|n)|\d*",
    re.IGNORECASE,
)
_LIST_KEY = re.compile(
    "key|phrase|term|tag|topic|concept|subject|label|present|absent|tractive", re.IGNORECASE
)
_VAGUE_KEY = re.compile(r"(?:text|name|value)\Z", re.IGNORECASE)
_OTHER_KEY = re.compile(
    r"(?:[a-z]+_)?(?:title|abstract|author|reason(?:ing)?|explanation|note|summary|evidence|description|error"
    r"|message|metadata|type|kind|category|source|score|rank|relevance|confidence|importance|weight|count|id)s?",
    re.IGNORECASE,
)
_NO_WORD = re.compile(r"[\W\d]*+|true|false|null|None")
_GREEK = re.compile(r"\\(?:nu|nabla|rho|tau|theta)\b")
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})++|\\["\'\\/nrt]')


class _Field(IntEnum):
    """How surely a field of an object holds the phrases. Only the surest fields of an object are read."""

    OTHER = auto()  # "language": "en", though where all are so, each key is a phrase with its score or gloss
    NESTED = auto()  # "methods": [...]
    VAGUE = auto()  # "name": "..."
    NAMED = auto()  # "keywords": [...]


class _Bracket(NamedTuple):
    """An open bracket: the key before it, and its items so far, with their field if they have a key."""

    key: str
    entries: list[tuple[_Field | None, list[str]]]


# Lists without brackets, which must be told apart from the talk around them.
NAME = r"key[ _-]?(?:phrase|word|term)"
# Models that were fine-tuned on the field's datasets part phrases so, and end the present ones with <peos>.
SEPARATOR_TOKEN = re.compile(r"<(?:sep|kp_?sep|peos|eos)>", re.IGNORECASE)
_DECLINES = (
    r"(?:(?:I['’]m|I am) (?:sorry|unable|not able|afraid)|I (?:cannot|can['’]t|can not|apologi[sz]e))\b"
    r"|Sorry,|Unfortunately,|As an AI(?:,| (?:language |text )?(?:model|assistant)\b| I\b)|抱歉"
)
REFUSAL = re.compile(rf"\s*+(?:{_DECLINES})")
_BULLET = re.compile(rf"\s*+{BULLET}")
_LATER_NUMBER = re.compile(r"(?<=[\s,;])\d{1,2}[.)] ")
_COLON = r"[*_ ]{0,4}[:：][*_]*+"
_SHORT_LABEL = re.compile(
    rf"[\W_]*+(?:(?:\w++ )?(?:{NAME}s?(?: \d++)?|phrases)|present|absent|关键词|關鍵詞){_COLON}"
    rf"|[\W_]*+(?:{NAME}s|index terms|mots-clés|palabras clave|schlüsselwörter)[*_ ]*+(?:- |[–—:])",
    re.IGNORECASE,
)
_LABEL = re.compile(
    rf"[^:：]{{0,200}}?\b(?:(?:{NAME}s?|phrases|terms|list|tags|topics)\b[^:：]{{0,120}}|answer|output){_COLON}"
    rf"|[^:]{{0,80}}?\b{NAME}s\b[^:,]{{0,60}}? (?:are|include) ",
    re.IGNORECASE,
)
_OTHER_LABEL = re.compile(rf"[\W_]*+(?:notes?|explanations?|reason(?:s|ing)?|title|abstract){_COLON}", re.I)
_HEADING = re.compile(rf"#++ |```|[\W_]*+(?:(?:\w++ )?{NAME}s|present|absent)?[\W_]*+$", re.IGNORECASE)
_PROSE = re.compile(
    r"\b(?:I(?:['’](?:m|d|ve|ll)| (?:am|can|could|do|have|need|will|would|left|think|hope))|[Ss]orry|cannot"
    r"|can['’]t|unable|[Pp]lease|you|is|are|was|were|[Tt]his|[Tt]hese|[Hh]ere|Sure|Certainly|Of course"
    rf"|No key ?\w+)\b|[!?！？]$|无法|^(?:{_DECLINES})"
)
_GLOSS = re.compile(r":\s|\s[-–—]\s|(?<=\S)\*\*(?!\w)|\s\((?i:present|absent)\b")
_LONGEST = 8  # words in an unquoted phrase; more is a clause


def opens_list(text: str, at: int) -> bool:
    """Whether the character at `at` opens a list or an object, and not a phrase such as [18F]FDG."""
    return text[at] in "[{" and not _INNER_BRACKET.match(text, at)


def bracketed(text: str, at: int = 0, cut_off: bool = False) -> tuple[list[str], int, bool]:
    """The items from `at` to the end of the list, where that is, and whether a bracket closed it."""
    brackets = [_Bracket("", [])]  # the first holds what stands outside any
    key, has_quotes, closed = "", False, False
    while (gap := _BETWEEN.match(text, at)) and gap.end() < len(text):
        at = gap.end()
        if opens_list(text, at):
            brackets.append(_Bracket(key, []))
            key, at = "", at + 1
            continue
        if text[at] in "]}":
            key, at, closed = "", at + 1, len(brackets) <= 2
            if closed:
                break
            _close(brackets)
            continue
        if text[at] in QUOTES and not text.startswith("```", at):
            item, at = _quoted_item(text, at, cut_off)
            has_quotes = True
            if _IS_KEY.match(text, at):
                key = item
                continue
            if item in ("present", "absent") and text.startswith(")", at):  # ("phrase", "present")
                continue
        elif has_quotes and "\n" in gap[0] and ("," not in gap[0] or "\n\n" in gap[0]):
            break  # the closing bracket is missing and prose has begun
        else:
            item, at = _bare_item(text, at, cut_off)
            if item.endswith(":"):
                key = item[:-1]
                continue
            if has_quotes and _NO_WORD.fullmatch(item):
                item = ""
        brackets[-1].entries.append(_under_key(key, item) if key else (None, [item]))
        key = ""
    while len(brackets) > 1:
        _close(brackets)
    return _items(brackets[0]), at, closed


def _close(brackets: list[_Bracket]) -> None:
    """Make the innermost bracket an entry of the one around it."""
    inner = brackets.pop()
    if not _OTHER_KEY.fullmatch(inner.key):
        is_named = _PHRASE_KEY.fullmatch(inner.key) or _LIST_KEY.search(inner.key)
        field = _Field.NAMED if is_named else _Field.NESTED
        brackets[-1].entries.append((field if inner.key else None, _items(inner)))


def _items(bracket: _Bracket) -> list[str]:
    surest = max((field for field, _ in bracket.entries if field), default=None)
    return [item for field, items in bracket.entries if field in (None, surest) for item in items]


def _under_key(key: str, value: str) -> tuple[_Field, list[str]]:
    if not _PHRASE_KEY.fullmatch(key):
        return _Field.OTHER, [] if _OTHER_KEY.fullmatch(key) else [key]
    field = _Field.VAGUE if _VAGUE_KEY.search(key) else _Field.NAMED
    return field, value.split(",") if key.lower().endswith(("s", "sent")) else [value]


def _bare_item(text: str, at: int, cut_off: bool) -> tuple[str, int]:
    match = _BARE.match(text, at)
    if not match:
        return "", at + 1
    if cut_off and match.end() == len(text):
        return "", match.end()
    item = match[0].strip().rstrip(".")
    return (item.rstrip('"”') if item.count('"') < 2 else item), match.end()


def _quoted_item(text: str, at: int, cut_off: bool) -> tuple[str, int]:
    """The phrase that opens at `at`, or "" if it is unfinished, and where it ends."""
    if match := _JSON_STRING.match(text, at):
        return _unescaped(match[1]), match.end()
    match = _QUOTED[text[at]].match(text, at)
    assert match  # it accepts the end of the line
    item, last = match["item"], match.end() == len(text)
    if match["unclosed"] is not None:  # whole only if the list visibly ends or goes on
        whole = item.count("]") > item.count("[") or (item.endswith(",") and not last)
        item = item.partition("]")[0].rstrip(",") if whole else ""
    elif cut_off and last and text.endswith(("s'", "s’")):
        item = ""  # 'nurses' may have been going on to 'nurses' workload'
    return _unescaped(item), match.end()


def _unescaped(item: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[0][1] in "nrt" and ("$" in item or _GREEK.match(item, escape.start())):  # LaTeX
            return escape[0]
        return "'" if escape[0] == "\\'" else json.loads(f'"{escape[0]}"')

    return _ESCAPE.sub(character, item)


def plain(text: str, cut_off: bool = False) -> list[str]:
    """The items of a list that is bulleted, numbered, in a table, one a line or between commas."""
    lines = text.split("\n")
    has_bullets = any(map(_BULLET.match, lines))
    has_label = any(_SHORT_LABEL.match(line) or _LABEL.match(line) for line in lines)
    if REFUSAL.match(text) and not has_label:
        return []
    # Where bullets or a label mark the list, what stands outside them is talk.
    listing, aside = not has_bullets and not has_label, False
    items: list[str] = []
    column = None
    for number, line in enumerate(lines, 1):
        unfinished = cut_off and number == len(lines)
        bullet = _BULLET.match(line)
        line = line[bullet.end() if bullet else 0 :].strip()
        label = _SHORT_LABEL.match(line)
        if not (label or bullet) and (not items or "absent" in line.lower()):
            label = _LABEL.match(line)
        if label:
            listing, aside = not has_bullets, False
            items += _in_line(line[label.end() :].strip(), unfinished)
        elif _OTHER_LABEL.match(line) or line.rstrip("*_").endswith((":", "：")):
            aside = bool(items) and not bullet and (line.endswith((":", "*")) and not _is_title(line))
        elif aside:
            continue
        elif bullet:
            parts = _LATER_NUMBER.split(line) if bullet[0].lstrip().startswith(("1.", "1)")) else [line]
            items += (item for part in parts[: -1 if unfinished else None] for item in _after_bullet(part))
        elif line.startswith("|"):
            cells = line.split("|")[: -1 if unfinished else None]
            if column is None:
                column = next((i for i, cell in enumerate(cells) if re.search(NAME, cell.lower())), 1)
            else:
                items += cells[column : column + 1]
        elif listing and not _HEADING.match(line):
            is_afterword = items and not lines[number - 2].strip() and line.endswith(".")
            items += [] if is_afterword else _in_line(line, unfinished)
    return items


def _is_title(line: str) -> bool:
    """Whether a line that ends in a colon heads more phrases ("Methods:"), and not remarks on them."""
    return not _OTHER_LABEL.match(line) and len(line.split()) <= 3


def _after_bullet(line: str) -> list[str]:
    head = _GLOSS.split(line, maxsplit=1)[0].strip("*_ ").rstrip(COMMAS + ".")
    if head and (head[0] in QUOTES or opens_list(head, 0)):
        return bracketed(head)[0]
    if head.count(", ") > 1:
        return _in_line(head, cut_off=False)
    return [] if _PROSE.search(head) and len(head.split()) > 3 else [head]


def _in_line(line: str, cut_off: bool) -> list[str]:
    if "<" in line:
        line = SEPARATOR_TOKEN.sub(";" if ";" in line or "sep>" in line.lower() else ",", line)
    if not line or line[0] in QUOTES:
        return bracketed(line, 0, cut_off)[0]
    if line.startswith(("1. ", "1) ")):
        parts = _LATER_NUMBER.split(line[3:])[: -1 if cut_off else None]
        return [part.strip(COMMAS + ". ") for part in parts]
    if _PROSE.search(line) and ". " in line:  # a list and a remark on one line
        line, cut_off = line.partition(". ")[0] + ".", False
    if line.count(";") >= max(1, line.count(", ")):  # then commas belong to the phrases
        items = [item.strip(" .[]") for item in line.split(";")[: -1 if cut_off else None]]
        if line.count(";") > 1 and line[-1] not in ".!?:" and ", " not in line:  # no sentence looks like this
            return [item.removeprefix("and ") for item in items]
    else:
        items = bracketed(line.replace(" | ", ", ").rstrip("。"), 0, cut_off)[0]
    lengths = [len(item.split()) for item in items]
    is_sentence = line.endswith(".") and len(items) < 4 and max(lengths, default=0) > 4
    if is_sentence or 2 * sum(length > _LONGEST for length in lengths) >= len(items):
        return []
    # One item in a long list may hold a word of prose, as "you only look once" does.
    prose = [bool(_PROSE.search(item)) for item in items]
    if any(prose) and (len(items) < 4 or prose[0] or sum(prose) > 1):
        return []
    return [item.removeprefix("and ") for item in items]
