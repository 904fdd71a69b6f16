"""The items of a list in brackets: JSON, and all that models write in its place.

Every pattern is possessive, bounded or consumes what it scans, so reading takes linear time.
"""

import json
import re

DOUBLE, SINGLE = '"“”„«»「」＂', "'‘’`"
QUOTES = DOUBLE + SINGLE
COMMAS = ",;，；、"
BULLET = (
    r"(?:[-*+–—]{1,2}[ \t]|[•·▪◦‣●]|\(?\d{1,3}[.)、](?!\d)|\(?[a-z]\) |\d{1,3}(?::| -) |\[\d{1,3}\] )[ \t]*+"
)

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
    r"(?:[a-z]+[ _])?(?:key.?)?(?:phrase|word|term|text|name|topic|concept|value|present|absent)s?"
    r"[ _]?(?:\d*|n)|\d*",
    re.IGNORECASE,
)
_OTHER_KEY = re.compile(
    r"(?:[a-z]+_)?(?:title|abstract|author|reason(?:ing)?|explanation|note|summary|evidence|description|error"
    r"|message|type|kind|category|source|score|rank|relevance|confidence|importance|weight|count|id)s?",
    re.IGNORECASE,
)
_NO_WORD = re.compile(r"[\W\d]*+|true|false|null|None")
_GREEK = re.compile(r"\\(?:nu|nabla|rho|tau|theta)\b")
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})++|\\["\'\\/nrt]')


def opens_list(text: str, at: int) -> bool:
    """Whether the character at `at` opens a list or an object, and not a phrase such as [18F]FDG."""
    return text[at] in "[{" and not _INNER_BRACKET.match(text, at)


def bracketed(text: str, at: int = 0, cut_off: bool = False) -> tuple[list[str], int, bool]:
    """The items from `at` to the end of the list, where that is, and whether a bracket closed it."""
    items: list[str] = []
    wanted: list[bool] = []  # for each open bracket, whether its key allows phrases
    key, has_quotes = "", False
    in_record = False  # this object has named its phrase, so its other keys only describe that
    while (gap := _BETWEEN.match(text, at)) and gap.end() < len(text):
        at = gap.end()
        if opens_list(text, at):
            wanted.append(wanted[-1:] != [False] and not _OTHER_KEY.fullmatch(key))
            key, at, in_record = "", at + 1, False
            continue
        if text[at] in "]}":
            if len(wanted) <= 1:
                return items, at + 1, True
            wanted.pop()
            key, at, in_record = "", at + 1, False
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
        names_phrase = bool(key and _PHRASE_KEY.fullmatch(key))
        if wanted[-1:] != [False] and (names_phrase or not (key and in_record)):
            items += _under_key(key, item) if key else [item]
        in_record |= names_phrase
        key = ""
    return items, at, False


def _under_key(key: str, value: str) -> list[str]:
    if _PHRASE_KEY.fullmatch(key):
        return value.split(",") if key.lower().endswith(("s", "sent")) else [value]
    return [] if _OTHER_KEY.fullmatch(key) else [key]  # a phrase with its score or its gloss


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
