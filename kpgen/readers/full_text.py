"""A file that is one document: plain text as it is, or the title and prose of a PDF or Word file."""

import re
import warnings
from typing import NamedTuple

from kpgen.readers.cells import LONGEST_TEXT
from kpgen.readers.decoding import File
from kpgen.readers.formats import TYPESET, split_name
from kpgen.text.references import reference_lists

LONGEST_TITLE = 300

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


def _without_references(lines: list[str]) -> list[str]:
    dropped = {at for listed in reference_lists(lines) for at in listed}
    return [line for at, line in enumerate(lines) if at not in dropped]
