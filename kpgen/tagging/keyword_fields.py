"""Add keywords, and the note that lists them, to the text of a record. The rest of it stays as it is.

Keywords that an earlier run added are taken out first, so that they do not pile up.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kpgen.readers.added_keywords import (
    NO_URIS,
    NOTE,
    NOTE_FIELDS,
    SEMICOLON,
    listed,
    new_phrases,
    note,
    without,
)
from kpgen.readers.bibtex import Entry, value_parts
from kpgen.readers.field_tags import RIS, WEB_OF_SCIENCE, TaggedFormat

_EMPTY_NOTE = re.compile(r"(?:\s|</?p>|</?div[^<>]*>)*")  # Zotero keeps a note as HTML
_BIBTEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "#$%&_"},
        # BibTeX counts even escaped braces, so a lone one would end the field.
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
    }
)
# Zotero imports each of the first three as a note. A second `annote` would be an error to BibTeX.
_BIBTEX_NOTES = ("annote", "comment", "review", "kpgen-note")


class _Field(NamedTuple):
    tag: str  # "" for text between records
    opening: str
    value: str
    closing: str


def line_end(text: str) -> str:
    return found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"


def _fields(text: str, format: TaggedFormat) -> list[_Field]:
    groups = [("", "", [""])]
    for line in re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text):
        if match := re.match(format.field, line):
            opening = match[0].rstrip("\r\n")
            groups.append((match[1], opening, [line[len(opening) :]]))
        else:
            groups[-1][2].append(line)
    fields = []
    for tag, opening, lines in groups:
        value = (whole := "".join(lines)).rstrip()
        fields.append(_Field(tag, opening, value, whole[len(value) :]))
    return fields


def tagged_with(
    text: str, phrases: Sequence[str] | None, format: TaggedFormat, uris: Mapping[str, str] = NO_URIS
) -> str:
    """A RIS or Web of Science record with the phrases, or with None as it was. It gets its end tag."""
    keywords, notes, gap = ("KW", "N1", "  - ") if format is RIS else ("DE", "KP", " ")
    newline = line_end(text)
    fields = _fields(text if text.endswith(("\r", "\n")) else text + newline, format)
    start = next(at for at, field in enumerate(fields) if field.tag not in ("", "ER", "EF", "FN", "VR"))
    end = next((at for at in range(start, len(fields)) if fields[at].tag in ("ER", "EF")), len(fields))
    body, after = fields[start:end], fields[end:]
    if not after or after[0].tag != "ER":
        after.insert(0, _Field("ER", "ER" + gap * (format is RIS), "", body[-1].closing))
        body[-1] = body[-1]._replace(closing=newline)
    if phrases is not None:
        # RIS wraps a long keyword onto an indented line, and EndNote lists keywords on unindented ones.
        separator = rf"{SEMICOLON}|(?:\r\n?+|\n)(?!  )" if format is RIS else SEMICOLON
        body = _without_earlier(body, keywords, separator)
        own = [at for at, field in enumerate(body) if field.tag == keywords]
        if new := new_phrases(phrases, (word for at in own for word in re.split(separator, body[at].value))):
            if format is WEB_OF_SCIENCE and own:
                last = body[own[-1]]
                opening = last.opening if last.value else keywords + gap
                body[own[-1]] = last._replace(opening=opening, value=extended(last.value, new, ";"))
            else:
                at = own[-1] + 1 if own else _place_for_keywords(body)
                values = new if format is RIS else ["; ".join(new)]
                body[at:at] = [_Field(keywords, keywords + gap, value, newline) for value in values]
            body.append(_Field(notes, notes + gap, note(keywords, new, uris), newline))
    return "".join("".join(field[1:]) for field in (*fields[:start], *body, *after))


def _place_for_keywords(body: list[_Field]) -> int:
    """Before the abstract of Web of Science, as it writes them itself, and else last."""
    tags = [field.tag for field in body]
    return next((at for at, tag in enumerate(tags) if tag in ("ID", "AB") and tags[0] == "PT"), len(body))


def _without_earlier(body: list[_Field], keywords: str, separator: str) -> list[_Field]:
    values, phrases = {}, []
    for at, field in enumerate(body):
        if NOTE_FIELDS.search(field.tag.lower()) and NOTE.search(field.value):
            phrases += [phrase for match in NOTE.finditer(field.value) for phrase in listed(match)]
            values[at] = _without_note(field.value)
    own = [at for at, field in enumerate(body) if field.tag == keywords and field.value]
    if phrases and own:
        values |= zip(own, without([body[at].value for at in own], phrases, separator), strict=True)
    return [
        field._replace(value=values.get(at, field.value))
        for at, field in enumerate(body)
        if values.get(at) != ""
    ]


def _without_note(text: str) -> str:
    left = NOTE.sub("", text)
    return "" if _EMPTY_NOTE.fullmatch(left) else left.strip()


def extended(keywords: str, phrases: Sequence[str], separator: str) -> str:
    """A list of keywords with the phrases added. If a separator closed it, one still does."""
    gap = separator + " " * (separator in ";,")
    kept = keywords.rstrip().removesuffix(separator)
    return gap.join([kept, *phrases] if kept else phrases) + keywords.rstrip()[len(kept) :]


def bibtex_text(text: str) -> str:
    """Text that LaTeX prints as it is. Other letters than ASCII's stay, since the file is UTF-8."""
    return " ".join(text.split()).translate(_BIBTEX)


def bibtex_with(
    entry: Entry, phrases: Sequence[str] | None, field: str, separator: str, uris: Mapping[str, str] = NO_URIS
) -> str:
    """An entry with the phrases in `field`, or with None as it was. Its own separator comes first."""
    fields = [list(parts) for parts in entry.fields]  # each a name, what leads up to its value, and the value
    if phrases is not None:
        fields = _entry_without_earlier(fields)
        own = [parts for parts in fields if parts[0] in (field, field.removesuffix("s"))]
        written = ";".join(_literal(value) for *_, value in own)
        separator = ";" if re.search(SEMICOLON, written) else "," if "," in written else separator
        if new := new_phrases(phrases, re.split(separator, written)):
            texts = [bibtex_text(phrase).replace('"', '{"}') for phrase in new]
            texts = [f"{{{text}}}" if separator in text else text for text in texts]
            if own:
                own[-1][2] = _value_with(own[-1][2], texts, separator)
            else:
                fields.append(_like(fields, field, extended("", texts, separator)))
            names = [name for name, *_ in fields]
            free = next((name for name in _BIBTEX_NOTES if name not in names), _BIBTEX_NOTES[-1])
            fields.append(_like(fields, free, bibtex_text(note(own[-1][0] if own else field, new, uris))))
    return entry.before + "".join(lead + value for _, lead, value in fields) + entry.after


def _is_literal(part: str) -> bool:
    return part[:1] + part[-1:] in ("{}", '""')


def _literal(value: str) -> str:
    """What the last part of a value has within its braces or quotes."""
    *_, last = map(str.strip, value_parts(value))
    return last[1:-1] if _is_literal(last) else ""


def _replaced(value: str, literal: str) -> str:
    return value[: len(value) - len(_literal(value)) - 1] + literal + value[-1]


def _value_with(value: str, texts: list[str], separator: str) -> str:
    *others, last = map(str.strip, value_parts(value))
    if not _is_literal(last):  # the name of a string
        value, others = f"{value} # {{}}", [last]
    if others and not _literal(value):
        texts = ["", *texts]
    return _replaced(value, extended(_literal(value), texts, separator))


def _like(fields: list[list[str]], name: str, text: str) -> list[str]:
    """A new field, indented and capitalised as the entry's last one is."""
    last = re.search(r"(\s*)([^\s,=]+)\s*=\s*$", fields[-1][1]) if fields else None
    indent, is_capital = (last[1], last[2][0].isupper()) if last else ("\n  ", False)
    return [name, f",{indent}{name.capitalize() if is_capital else name} = ", f"{{{text}}}"]


def _entry_without_earlier(fields: list[list[str]]) -> list[list[str]]:
    kept = list(fields)
    for parts in fields:
        text = _literal(parts[2]) if NOTE_FIELDS.search(parts[0]) else ""
        for match in NOTE.finditer(text):
            name = "_".join(match["field"].lower().split())
            own = [other for other in fields if other[0] == name]
            own = own or [other for other in fields if other[0] in ("keywords", "keyword")]
            own = [other for other in own if _literal(other[2])]
            left = without([_literal(value) for *_, value in own], listed(match)) if own else []
            for other, literal in zip(own, left, strict=True):
                other[2] = _replaced(other[2], literal)
        if NOTE.search(text):
            parts[2] = _replaced(parts[2], _without_note(text))
            if len(parts[2]) == 2:
                kept.remove(parts)
    return kept
