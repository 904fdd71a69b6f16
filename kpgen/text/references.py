"""Find a document's reference lists, whose titles and journals are not what it is about."""

import re
from collections.abc import Iterator

_HEADING = re.compile(
    r"(?:\d+|[ivx]+)?(?:references?(?:cited|list|andnotes)?|bibliography|(?:literature|works)cited"
    r"|literatur(?:verzeichnis)?|références|bibliographie|referencias)"
)
_NEXT_PART = re.compile(
    r"(?i:appendi(?:x|ces)|annex|chapter|supplementary \w+)\b[^,]{0,80}(?<!\.)"
    r"|[\d. ]*(?:Methods|METHODS|(?i:(?:online|materials and) methods))|(?i:acknowledge?ments?)"
    r"|(?:Table|Figure|Fig\.) \d+[.:].*"
)
_ENTRY = re.compile(r"\[\w[^]]{0,30}\]|1[.)]?\s|[^\W\d][\w'’-]+,? [A-Z]{1,3}[.,]|[A-Z]\. ?[A-Z]")
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d[a-z]?\b")
_MARKS_A_WORD = 0.22  # between the punctuation of prose and that of a reference
_LONGEST_ENTRY = 1000  # characters from one year to the next
_LONGEST_ENDING = 300  # characters after the last entry's year


def reference_lists(lines: list[str]) -> Iterator[range]:
    """The lines of each, from its heading on."""
    at = 0
    while at < len(lines):
        if _is_heading(lines[at]) and (end := _end_of_references(lines, at + 1)):
            yield range(at, end)
            at = end
        else:
            at += 1


def is_entry(line: str) -> bool:
    """Whether a line opens as a first reference does: `[1]`, `1.`, `Root, A.` or `A. Root`."""
    return bool(_ENTRY.match(line))


def _is_heading(line: str) -> bool:
    return len(line) < 40 and bool(_HEADING.fullmatch(re.sub(r"\W", "", line.lower())))


def _end_of_references(lines: list[str], start: int) -> int | None:
    """Where the lines stop having years and a reference's punctuation, or None if they do not begin to."""
    best, end, marks, gap, years = 0.0, None, 0.0, 0, 0
    for at in range(start, len(lines)):
        line = lines[at]
        gap += len(line)
        if gap > _LONGEST_ENTRY or _NEXT_PART.fullmatch(line) or _is_heading(line):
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
    return (last if sum(map(len, lines[end + 1 : last + 1])) < _LONGEST_ENDING else end) + 1
