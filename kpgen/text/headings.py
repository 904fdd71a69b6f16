"""Tell the end of a heading, paragraph or list item from the wrapping of a line."""

import re
from collections.abc import Iterator

from kpgen.text.editing import Edit

_BULLET = re.compile(r"[-–*•]\s")
_WIDEST_WRAP = 200
_SHORT = 0.7  # of a neighbouring line's length: a wrapped line would have taken the next word too


def missing_stops(text: str) -> Iterator[Edit]:
    """A full stop for each line that ends in a word and does not run on, so that no phrase crosses it."""
    lines = text.split("\n")
    start = 0
    for before, line, after in zip(["", *lines], lines, map(str.strip, lines[1:]), strict=False):
        end = len(line.rstrip())
        if end and line[end - 1].isalnum():
            with_next_word = end + len(after.partition(" ")[0])
            is_wrapped = _SHORT * max(len(before), len(after)) <= with_next_word and end < _WIDEST_WRAP
            if not after or _BULLET.match(after) or (after[0].isupper() and not is_wrapped):
                yield start + end, start + end, "."
        start += len(line) + 1
