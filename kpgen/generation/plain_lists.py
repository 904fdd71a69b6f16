"""The items of a list without brackets, told apart from the talk around it."""

import re

from kpgen.generation.bracketed_lists import BULLET, COMMAS, QUOTES, bracketed, opens_list

NAME = r"key[ _-]?(?:phrase|word|term)"
REFUSAL = (
    r"(?:I['’]m|I am) (?:sorry|unable|not able|afraid)|I (?:cannot|can['’]t|can not|apologi[sz]e)|Sorry,"
    r"|Unfortunately,|As an AI|抱歉"
)
_REFUSAL = re.compile(rf"\s*+(?:{REFUSAL})")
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
    rf"|No key ?\w+)\b|[!?！？]$|无法|^(?:{REFUSAL})"
)
_GLOSS = re.compile(r":\s|\s[-–—]\s|(?<=\S)\*\*(?!\w)|\s\((?i:present|absent)\b")
_LONGEST = 8  # words in an unquoted phrase; more is a clause


def plain(text: str, cut_off: bool = False) -> list[str]:
    """The items of a list that is bulleted, numbered, in a table, one a line or between commas."""
    lines = text.split("\n")
    has_bullets = any(map(_BULLET.match, lines))
    has_label = any(_SHORT_LABEL.match(line) or _LABEL.match(line) for line in lines)
    if _REFUSAL.match(text) and not has_label:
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
    if not line or line[0] in QUOTES:
        return bracketed(line, 0, cut_off)[0]
    if line.startswith(("1. ", "1) ")):
        parts = _LATER_NUMBER.split(line[3:])[: -1 if cut_off else None]
        return [part.strip(COMMAS + ". ") for part in parts]
    if _PROSE.search(line) and ". " in line:  # a list and a remark on one line
        line, cut_off = line.partition(". ")[0] + ".", False
    if line.count(";") >= max(1, line.count(", ")):  # then commas belong to the phrases
        items = [item.strip(" .[]") for item in line.split(";")[: -1 if cut_off else None]]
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
