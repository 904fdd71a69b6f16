"""A file that is one document: plain text as it is, or the title and prose of a PDF or Word file."""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from kpgen.readers.cells import LONGEST_TEXT
from kpgen.readers.decoding import File
from kpgen.readers.formats import TYPESET, split_name

LONGEST_TITLE = 300

_HEADING = re.compile(
    r"(?:\d+|[ivx]+)?(?:references?(?:cited|list|andnotes)?|bibliography|(?:literature|works)cited"
    r"|literatur(?:verzeichnis)?|références|bibliographie|referencias)"
)
_NEXT_PART = re.compile(r"(?i:appendi(?:x|ces)|annex|chapter|supplementary \w+)\b[^,]{0,80}(?<!\.)")
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d[a-z]?\b")
_MARKS_A_WORD = 0.22  # between the punctuation of prose and that of a reference
_LONGEST_ENTRY = 1000  # characters from one year to the next
_BROKEN = re.compile(r"\b(\w++)[-‐\xad]\n(?=(\w++))")


class FullText(NamedTuple):
    title: str
    lines: list[str]
    problem: str = ""  # what of the file was not read, as the rest of a sentence about it


def document_fields(file: File, alone: bool) -> dict[str, str]:
    """The `abstract` and any `title`. An unreadable file has a note, or is an error if it is `alone`."""
    suffix = split_name(file.path)[1]
    if suffix not in TYPESET:
        return {"abstract": file.text(LONGEST_TEXT)}
    try:
        title, text, problem = _read(file, suffix)
    except ValueError as error:
        title, text, problem = "", "", str(error).removeprefix(f"{file} ")
        if alone:
            raise ValueError(f"{file} {problem}") from None
    if problem:
        warnings.warn(f"{file} {problem}", stacklevel=2)
    return {"title": title, "abstract": text, "file_note": problem and f"This file {problem}"}


def _read(file: File, suffix: str) -> tuple[str, str, str]:
    if suffix == ".pdf":
        from kpgen.readers.pdf import read_pdf

        title, lines, problem = read_pdf(file.whole().getvalue())
        title, _, text = _unbroken("\n".join([title, "\0", *_without_references(lines)])).partition("\n\0")
    else:
        from kpgen.readers.word import read_word

        title, lines, problem = read_word(file)
        text = "\n\n".join(_without_references(lines))
    if not (title + text).strip():
        raise ValueError("has no text.")
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"has over {LONGEST_TEXT:,} characters. Split it.")
    return " ".join(title.split()), text.strip(), problem


def is_in(part: str, whole: str) -> bool:
    """Whether a text has letters, and they occur in another."""
    part, whole = (re.sub(r"\W", "", text.casefold()) for text in (part, whole))
    return bool(part) and part in whole


def _unbroken(text: str) -> str:
    """Without line breaks within words. The rest of the text shows whether a hyphen belongs to its word."""
    whole = re.sub(r"\b\w++[-‐\xad]\n\w++", " ", text).lower()
    words, compounds = set(re.findall(r"\w+", whole)), set(re.findall(r"\b(?=(\w++-\w+))", whole))

    def mended(match: re.Match[str]) -> str:
        head, tail = match[1].lower(), match[2].lower()
        if head + tail in words or "\xad" in match[0]:
            return match[1]
        if tail in ("and", "or"):  # pre- and post-test
            return f"{match[1]}- "
        is_one_case = match[1][-1].islower() == match[2][0].islower() and (head + tail).isalpha()
        are_words = {head, tail} <= words and len(head) > 2 and len(tail) > 3
        return match[1] + "-" * (f"{head}-{tail}" in compounds or are_words or not is_one_case)

    return _BROKEN.sub(mended, text)


def _without_references(lines: list[str]) -> Iterator[str]:
    at = 0
    while at < len(lines):
        is_heading = len(lines[at]) < 40 and _HEADING.fullmatch(re.sub(r"\W", "", lines[at].lower()))
        if is_heading and (end := _end_of_references(lines, at + 1)):
            at = end
        else:
            yield lines[at]
            at += 1


def _end_of_references(lines: list[str], start: int) -> int | None:
    """Where the lines stop having years and a reference's punctuation, or None if they do not begin to."""
    best, end, marks, gap, years = 0.0, None, 0.0, 0, 0
    for at in range(start, len(lines)):
        line = lines[at]
        gap += len(line)
        if gap > _LONGEST_ENTRY or _NEXT_PART.fullmatch(line):
            break
        marks += len(re.findall("[.,:;(]", line)) - _MARKS_A_WORD * len(line.split())
        if _YEAR.search(line):
            gap, years = 0, years + 1
            if marks > best and years > 1:
                best, end = marks, at
    if end is None:
        return None
    # The last entry may go on after its year.
    closing = (at for at in range(end, min(end + 4, len(lines))) if re.search(r"[.\d]$", lines[at]))
    last = next(closing, end)
    return (last if sum(map(len, lines[end + 1 : last + 1])) < LONGEST_TITLE else end) + 1
