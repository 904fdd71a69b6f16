"""Edit a text and remember where each character came from."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from typing import NamedTuple

# What stands for a removed piece, so that the words on either side of it do not become a phrase.
GAP = " … "
STOP = ". "

Edit = tuple[int, int, str]  # start, end and replacement


class _Change(NamedTuple):
    start: int
    end: int
    old_start: int
    old_end: int


class Edited(NamedTuple):
    """A text, and the rounds of changes that led to it."""

    text: str
    rounds: tuple[list[_Change], ...] = ()

    def original(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stood before any change. Part of a replacement stands for all of it."""
        for changes in reversed(self.rounds):
            if at := bisect_right(changes, start, key=lambda change: change.start):
                last = changes[at - 1]
                start = last.old_start if start < last.end else last.old_end + start - last.end
            if at := bisect_left(changes, end, key=lambda change: change.start):
                last = changes[at - 1]
                end = last.old_end + max(0, end - last.end)
        return start, end

    def sub(self, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> Edited:
        """As `pattern.sub`, without group references."""
        return self.apply(
            (*match.span(), new if isinstance(new, str) else new(match))
            for match in pattern.finditer(self.text)
        )

    def apply(self, edits: Iterable[Edit]) -> Edited:
        """Make edits that are in order and do not overlap. A GAP or STOP is left out where none is needed."""
        pieces, changes, done, length = [], [], 0, 0
        ending = ""  # the last character so far that is no space, and one space if any follow it
        for start, end, new in edits:
            if new == self.text[start:end]:
                continue
            kept = self.text[done:start]
            ending = _ending(ending + kept)
            if new in (GAP, STOP) and ending.strip() in ".!?:;…。":
                new = " " if ending[-1:].strip() else ""
            ending = _ending(ending + new)
            length += len(kept)
            changes.append(_Change(length, length + len(new), start, end))
            pieces += [kept, new]
            done, length = end, length + len(new)
        if not changes:
            return self
        return Edited("".join([*pieces, self.text[done:]]), (*self.rounds, changes))


def _ending(text: str) -> str:
    return text.rstrip()[-1:] + " " * text[-1:].isspace()
