"""Read the formats with a tag at the start of each line: RIS, PubMed and Web of Science's plain text.

rispy and Biopython are not used, since between them they drop a last record that has no end tag,
drop repeated fields, split a wrapped keyword in two, and hold a whole file in memory.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kpgen.readers.decoding import read_lines


class Tagging(NamedTuple):
    """One tagged format."""

    line: re.Pattern[str]  # matches the tag and what parts it from the value
    first: str  # the tag that opens a record
    lists: frozenset[str]  # tags whose further lines are further values, not the rest of one


RIS = Tagging(re.compile(r"([A-Z][A-Z0-9])\s{1,2}-(?: |\s*$)"), "TY", frozenset({"KW", "AU", "UR"}))
PUBMED = Tagging(re.compile(r"(?=.{4}-)([A-Z]{2,4}) *-(?: |\s*$)"), "PMID", frozenset())
WEB_OF_SCIENCE = Tagging(
    re.compile(r"([A-Z][A-Z0-9])(?: |\s*$)"), "PT", frozenset({"AU", "AF", "BA", "BE", "CA", "C1", "CR"})
)
_PROSE = frozenset({"TI", "T1", "AB", "N2"})


def find_tagging(head: list[str]) -> Tagging | None:
    """The format that these first lines of a file are in, if it is one of the three."""
    if head and re.match(r"FN .*\sVR \d|PT [A-Z]\s+[A-Z]{2} ", "".join(head).lstrip()[:200]):
        return WEB_OF_SCIENCE
    for tagging in (RIS, PUBMED):
        tags = [match[1] for line in head if (match := tagging.line.match(line))]
        if len(tags) > 1 and tags[0] == tagging.first:
            return tagging
    return None


def tagged_records(path: Path, tagging: Tagging) -> Iterator[dict[str, str]]:
    """Each record by its tags. A repeated tag's values are joined, and text between records is skipped."""
    fields: list[tuple[str, list[str]]] = []
    for line in read_lines(path):
        match = tagging.line.match(line)
        tag = match[1] if match else None
        if fields and tag in (tagging.first, "ER", "EF"):
            yield _record(fields, tagging)
            fields = []
        if match and (fields or tag == tagging.first):
            fields.append((match[1], [line[match.end() :]]))
        elif fields:
            fields[-1][1].append(line)
    if fields:
        yield _record(fields, tagging)


def _record(fields: list[tuple[str, list[str]]], tagging: Tagging) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for tag, lines in fields:
        # RIS wraps a long keyword onto an indented line, and EndNote lists keywords on unindented ones.
        listed = tag in tagging.lists and not (tagging is RIS and lines[-1].startswith("  "))
        values.setdefault(tag, []).append(("; " if listed else " ").join(filter(None, map(str.strip, lines))))
    return {tag: (" " if tag in _PROSE else "; ").join(filter(None, own)) for tag, own in values.items()}
