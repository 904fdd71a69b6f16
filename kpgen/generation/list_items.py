"""The items of a list as models write it: in brackets with any quotes, or as plain lines.

Every pattern here is possessive, bounded or consumes what it scans, so reading takes linear time.
"""

import json
import re
from collections.abc import Iterator

DOUBLE, SINGLE = '"“”„«»「」＂', "'‘’`"
QUOTES = DOUBLE + SINGLE
COMMAS = ",;，；、"
BULLET = r"(?:[-*+–—]++[ \t]|[•·▪◦‣●]|\(?\d{1,3}[.)、](?!\d)|\d{1,3}(?::| -) |\[\d{1,3}\] )[ \t]*+"

_ASIDE = r"(?:[ \t]*+\([^()\n]{0,60}\))?"  # "phrase" (present)
_NEXT = rf"[ \t]*+(?:[{COMMAS}:\]}}\n]|\Z|(?<=[ \t])(?:(?:and )?[{QUOTES}]|#|//)|[.)]++\s*+(?:\]|\Z)|\.\n)"


def _quoted(own: str) -> str:
    # Only a quote that stands before a separator closes a phrase, which is what spares apostrophes.
    # A quote of the other kind must also stand before the next phrase or the end of the list.
    closer = (
        rf"[{own}]{_ASIDE}(?={_NEXT})|[{QUOTES}](?=\s*+(?:[{COMMAS}]\s*+[{QUOTES}]|\](?![\w{QUOTES}-])))"
        rf'|(?=,[ \t]*+"\w)'
    )
    return rf"[{own}]((?:\\.|[^\n])*?)(?:{closer}|(?=\n|\Z)())"


_JSON_STRING = re.compile(r'"((?:[^"\\\n]++|\\.)*+)"(?=\s*+[,:\]}]|\s*+\Z)')
_QUOTED = {quote: re.compile(_quoted(own)) for own in (DOUBLE, SINGLE) for quote in own}
_BARE = re.compile(
    rf"(?:\([^()\n]{{0,80}}\)|\[[^\[\]\n]{{0,40}}\]|(?<=\d),(?=\d)|\b[A-Z],(?=[A-Z]\W)|[^{COMMAS}\[\]{{}}\n])++"
)
_BETWEEN = re.compile(
    rf"(?:[\s{COMMAS}:…]++|\.++(?!\w)|(?:#\s|//)[^\n]*+|(?:and |or |\(|\*\*|{BULLET})(?=[{QUOTES}]))*+"
)
_INNER_BRACKET = re.compile(r"\[[^\s\[\]\"']{1,20}\][\w-]")  # [18F]FDG
_IS_KEY = re.compile(r"[ \t]*+:")
_PHRASE_KEY = re.compile(
    r"phrase|word|term|text|name|topic|concept|value|present|absent|^\d*$", re.IGNORECASE
)
_NOT_PHRASE_KEY = re.compile(r"title|abstract|author|reason|expla|note|summary|evidence", re.IGNORECASE)
_NO_WORD = re.compile(r"[\W\d]*+|true|false|null|None")
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})++|\\["\'\\/]|\\[nt](?![a-z])')


def opens_list(text: str, at: int) -> bool:
    """Whether the character at `at` opens a list or an object, and not a phrase such as [18F]FDG."""
    return text[at] in "[{" and not _INNER_BRACKET.match(text, at)


def bracketed(text: str, at: int, cut_off: bool = False) -> tuple[list[str], int, bool]:
    """The items from `at` to the end of the list: them, where it ends, and whether its bracket closed."""
    items: list[str] = []
    keys: list[str] = []  # the key that each open bracket stands under
    key, has_quotes = "", False
    while (gap := _BETWEEN.match(text, at)) and gap.end() < len(text):
        at = gap.end()
        if opens_list(text, at):
            keys.append(key or (keys[-1] if keys else ""))
            key, at = "", at + 1
            continue
        if text[at] in "]}":
            key, at = "", at + 1
            if len(keys) <= 1:
                return items, at, True
            keys.pop()
            continue
        if text[at] in QUOTES and not text.startswith("```", at):
            item, at = _quoted_item(text, at, cut_off)
            has_quotes = True
            if _IS_KEY.match(text, at):
                key = item[:80]
                continue
        elif has_quotes and "\n" in gap[0] and ("," not in gap[0] or "\n\n" in gap[0]):
            break  # the closing bracket is missing and prose has begun
        else:
            bare = _BARE.match(text, at)
            item, at = (bare[0].strip(), bare.end()) if bare else ("", at + 1)
            if (
                item.endswith(":")
                or (cut_off and at == len(text))
                or (has_quotes and _NO_WORD.fullmatch(item))
            ):
                item = ""
            item = item.rstrip('."“”') if item.count('"') < 2 else item
        if _PHRASE_KEY.search(key) and not (keys and _NOT_PHRASE_KEY.match(keys[-1])):
            items.append(item)
        key = ""
    return items, at, False


def _quoted_item(text: str, at: int, cut_off: bool) -> tuple[str, int]:
    """The phrase that opens at `at`, or "" if it is unfinished, and where it ends."""
    if match := _JSON_STRING.match(text, at):
        try:
            return json.loads(match[0], strict=False), match.end()
        except ValueError:  # an escape that JSON lacks, as in LaTeX
            return _unescaped(match[1]), match.end()
    match = _QUOTED[text[at]].match(text, at)
    assert match  # it accepts the end of the line
    item = match[1]
    if match[2] is not None:  # no closing quote: whole only if the list visibly goes on or ends
        last = match.end() == len(text)
        whole = item.count("]") > item.count("[") or (item.endswith(",") and not last)
        item = item.partition("]")[0].rstrip(",") if whole else ""
    elif cut_off and match.end() == len(text) and text.endswith(("s'", "s’")):
        item = ""  # 'nurses' may have been going on to 'nurses' workload'
    return _unescaped(item), match.end()


def _unescaped(item: str) -> str:
    return _ESCAPE.sub(lambda escape: "'" if escape[0] == "\\'" else json.loads(f'"{escape[0]}"'), item)


_LEADING_BULLET = re.compile(rf"\s*+{BULLET}")
_LATER_NUMBER = re.compile(r"(?<=[\s,;])\d{1,2}[.)] ")
_LABEL = re.compile(
    r"[^:：\n]{0,200}?(?:\b(?:key[ -]?(?:phrase|word|term)s?|phrases|terms|list|tags|topics)\b[^:：\n]{0,120}"
    r"|\b(?:present|absent|answer|output|response)|关键词|關鍵詞)[*_ ]{0,4}[:：][*_]*+"
    r"|[^:\n]{0,80}?\bkey ?(?:phrase|word)s\b[^:,\n]{0,60}? (?:are|include) ",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#++ |```|[\W_]*+$|[*_]*+(?i:(?:\w++ )?key ?(?:phrase|word)s|present|absent)[*_]*+$")
_OTHER_LABEL = re.compile(
    r"[\W_]*+(?:notes?|explanations?|reason(?:s|ing)?|title|abstract)[*_]*+:", re.IGNORECASE
)
_PROSE = re.compile(
    r"\b(?:I(?:['’](?:m|d|ve|ll)| (?:am|can|could|do|have|need|will|would|apologi[sz]e))|[Ss]orry|[Uu]nfortunately"
    r"|cannot|can['’]t|unable|[Pp]lease|you|is|are|was|were|[Tt]his|[Tt]hese|[Hh]ere|Sure|Certainly|Of course"
    r"|No key ?\w+)\b|[!?！？]$|抱歉|无法"
)
_GLOSS = re.compile(r":\s|\s[-–—]\s|(?<=\S)\*\*(?!\w)|\s\((?i:present|absent)\b")
_LONGEST = 8  # words in an unquoted phrase; more is a clause


def plain(text: str, cut_off: bool) -> Iterator[str]:
    """The items of a list without brackets: bulleted, numbered, one a line, or between commas."""
    lines = text.split("\n")
    # Where bullets or a label mark the list, what stands outside them is talk.
    has_bullets = any(map(_LEADING_BULLET.match, lines))
    wanted = not has_bullets and not any(map(_LABEL.match, lines))
    aside = False
    for number, line in enumerate(lines, 1):
        unfinished = cut_off and number == len(lines)
        bullet = _LEADING_BULLET.match(line)
        line = line[bullet.end() if bullet else 0 :].strip()
        if _OTHER_LABEL.match(line):
            aside = line.rstrip("*_").endswith(":")
        elif label := _LABEL.match(line):
            wanted, aside = not has_bullets, False
            yield from _in_line(line[label.end() :].strip(), unfinished)
        elif aside or _HEADING.match(line) or line.rstrip("*_").endswith((":", "：")):
            continue
        elif bullet:
            parts = _LATER_NUMBER.split(line) if bullet[0].strip()[0].isdigit() else [line]
            for part in parts[: -1 if unfinished else None]:
                yield from _after_bullet(part)
        elif wanted:
            yield from _in_line(line, unfinished)


def _after_bullet(line: str) -> list[str]:
    head = _GLOSS.split(line, maxsplit=1)[0].strip("*_ ").rstrip(COMMAS + ".")
    if head and (head[0] in QUOTES or opens_list(head, 0)):
        return bracketed(head, 0)[0]
    if head.count(", ") > 1:
        return _in_line(head, cut_off=False)
    return [] if _PROSE.search(head) and len(head.split()) > 3 else [head]


def _in_line(line: str, cut_off: bool) -> list[str]:
    if not line or line[0] in QUOTES:
        return bracketed(line, 0, cut_off)[0]
    if line.startswith(("1. ", "1) ")):
        return list(plain(line, cut_off)) if ":" not in line else []
    listed = line.partition(". ")[0] if _PROSE.search(line) else line
    if "; " in listed and listed.count(";") >= listed.count(","):  # then commas belong to the phrases
        items = [item.strip(" .") for item in listed.split(";")[: -1 if cut_off else None]]
    else:
        items = bracketed(listed.replace(" | ", ", ").rstrip("。"), 0, cut_off and listed == line)[0]
    lengths = [len(item.split()) for item in items]
    is_sentence = listed.endswith(".") and sum(lengths) > 4 * len(items)
    if is_sentence or _PROSE.search(listed) or 2 * sum(n > _LONGEST for n in lengths) >= len(items):
        return []
    return [item.removeprefix("and ") for item in items]
