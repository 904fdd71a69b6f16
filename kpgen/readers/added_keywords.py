"""Tell the keywords that kpgen added to a record from the record's own, by the note that lists them.

The list is in a note, since reference managers keep notes and drop fields that they do not know. They also
sort keywords, join notes, and change case and markup, so none of that matters to the comparison.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from kpgen.readers.columns import plain

_END = "(end of list)"
_URI = re.compile(r"\s*\{?\[\}?URI\s[^\]]*\]\}?", re.IGNORECASE)  # BibTeX exports may brace a bracket
NO_URIS: Mapping[str, str] = {}
NOTE = re.compile(
    r"Keywords\s+added\s+by\s+kpgen\s+to\s+(?P<field>[^:]{1,200}):(?P<list>.*?)(?:\(end\s+of\s+list\)|\Z)",
    re.IGNORECASE | re.DOTALL,
)
NOTE_FIELDS = re.compile(r"note|comment|review|extra|^(?:input )?(?:n1|no|rn|kp)$")
# These may hold the same phrases by right, when kpgen wrote to another field of the record.
_OTHER_KEYWORDS = re.compile(r"author keywords|index|terms|plus|subject|^(?:id|mh)$")
SEMICOLON = r"(?<!&amp)(?<!&lt)(?<!&gt)(?<!&quot)(?<!&#\d\d);"
_MARKUP = re.compile(r"\\[a-zA-Z]+|</?[a-z]+ ?/?>|[^\w+#]|_")


def note(field: str, phrases: Sequence[str], uris: Mapping[str, str] = NO_URIS) -> str:
    """A term's URI stands in square brackets, since a note may be shown as HTML."""
    items = (f"{p} [URI {uris[p].replace(']', '%5D')}]" if p in uris else p for p in phrases)
    return f"Keywords added by kpgen to {re.sub('[_:]', ' ', field)}: {'; '.join(items)} {_END}"


def listed(match: re.Match[str]) -> list[str]:
    """The phrases of a `NOTE`."""
    return html.unescape(_URI.sub("", match["list"])).split(";")


def new_phrases(phrases: Iterable[str], keywords: Iterable[str]) -> list[str]:
    """The phrases that are not among the keywords yet, as a note can list them."""
    taken, new = {"", *map(_key, keywords)}, []
    for phrase in (" ".join(phrase.replace(";", ",").split()) for phrase in phrases):
        is_listable = _END not in phrase.lower() and html.unescape(f"{phrase};").endswith(";")
        if is_listable and _key(phrase) not in taken:
            taken.add(_key(phrase))
            new.append(phrase)
    return new


def own_keywords(table: pd.DataFrame, column: Any) -> list[Any]:
    """A column's cells without the keywords that kpgen added."""
    cells, name = table[column].tolist(), plain(column)
    for notes in (table[other].tolist() for other in table if NOTE_FIELDS.search(plain(other))):
        for at, text in enumerate(notes):
            is_marked = isinstance(text, str) and "kpgen" in text.lower()
            for match in NOTE.finditer(text) if is_marked else ():
                if not _went_elsewhere(table, at, plain(match["field"]), name):
                    cells[at] = _cell_without(cells[at], listed(match))
    return cells


def _went_elsewhere(table: pd.DataFrame, at: int, field: str, name: str) -> bool:
    if field == name or not _OTHER_KEYWORDS.search(name):
        return False
    cells = (table[column].iloc[at] for column in table if plain(column) == field)
    return any(isinstance(cell, str) and cell for cell in cells)


def _cell_without(cell: Any, phrases: list[str]) -> Any:
    if isinstance(cell, str):
        return without([cell], phrases)[0]
    if pd.api.types.is_list_like(cell):
        items = list(cell)
        added = _places(list(map(str, items)), phrases)
        return [item for at, item in enumerate(items) if at not in added]
    return cell


def without(texts: Sequence[str], phrases: Sequence[str], separator: str = "") -> list[str]:
    """Lists of keywords without the phrases, and otherwise unchanged. `separator` is a pattern."""
    if separator or re.search(SEMICOLON, ";".join(texts)):
        return _without(texts, phrases, separator or SEMICOLON)
    return min((_without(texts, phrases, mark) for mark in (r"\|", "\n", ",")), key=lambda left: len(left[0]))


def _without(texts: Sequence[str], phrases: Sequence[str], separator: str) -> list[str]:
    items: list[tuple[int, str, str]] = []  # the number of a text, a separator, and the keyword after it
    for number, text in enumerate(texts):
        parts = ["", *re.split(f"({separator})", text)]
        is_braced = separator == "," and text.count("{") == text.count("}")  # as in `{1,4-dioxane}`
        depth = 0
        for before, part in zip(parts[::2], parts[1::2], strict=True):
            if is_braced and depth > 0:
                items[-1] = (number, items[-1][1], items[-1][2] + before + part)
            else:
                items.append((number, before, part))
            depth += part.count("{") - part.count("}")
    added = _places([keyword for *_, keyword in items], phrases)
    left: dict[int, str] = {}
    for at, (number, before, keyword) in enumerate(items):
        if at not in added:
            left[number] = (
                left[number] + before + keyword if number in left else keyword.lstrip(" " * bool(before))
            )
    return [left.get(number, "") for number in range(len(texts))]


def _places(keywords: list[str], phrases: Sequence[str]) -> set[int]:
    """Where each phrase last stands. One with commas may have been split at them, as Zotero does."""
    places: dict[str, list[int]] = {}
    for at, key in enumerate(map(_key, keywords)):
        places.setdefault(key, []).append(at)
    found = set()
    for phrase in filter(_key, phrases):
        whole = _key(phrase)
        keys = [whole] if places.get(whole) else list(filter(None, map(_key, re.split("[,|]", phrase))))
        if all(map(places.get, keys)):
            found |= {places[key].pop() for key in keys if places[key]}
    return found


def _key(keyword: str) -> str:
    return _MARKUP.sub("", unicodedata.normalize("NFKD", html.unescape(keyword)).casefold())
