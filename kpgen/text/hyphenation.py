"""Mend the words that a line's end broke, as in text taken from a PDF."""

import re
from collections.abc import Iterator

from kpgen.text.editing import Edit

# The hyphen of `pre- and post-test` is no break.
_BROKEN = re.compile(r"\b(?P<head>\w++)[-‐\xad](?P<gap>[ \r]*+\n *+)(?!(?:and|or|to) )(?=(?P<tail>\w++))")
_PLAIN_WORD = re.compile(r"\w{4,}")  # shorter ones, such as `in` and `for`, are often just syllables


def line_breaks(text: str) -> Iterator[Edit]:
    """The removal of each break after a hyphen, and of the hyphen too unless the word is a compound."""
    breaks = list(_BROKEN.finditer(text)) if "\n" in text else []
    if not breaks:
        return
    pieces = {match.start(part) for match in breaks for part in ("head", "tail")}
    words = {word[0].lower() for word in _PLAIN_WORD.finditer(text) if word.start() not in pieces}
    for match in breaks:
        head, tail = match["head"], match["tail"]
        is_syllables = head[1:].islower() and tail.islower() and not {head.lower(), tail} & words
        is_one_word = is_syllables or (head + tail).lower() in words
        yield match.start("gap") - is_one_word, match.end(), ""
