"""What a run has to say: a note on each record, and the totals."""

from collections import Counter
from dataclasses import dataclass, field

from kpgen.tagging.overview import Overview
from kpgen.tagging.tagged import Tagged
from kpgen.tagging.templating import counted
from kpgen.text.language import language_name, unread_note


@dataclass
class Summary:
    """A repeated record counts in `records` and `repeats`, and in nothing else."""

    method: str
    records: int = 0
    repeats: int = 0
    no_abstract: int = 0
    no_phrase: int = 0
    partly_read: int = 0
    languages: Counter[str] = field(default_factory=Counter)  # of the unreadable records
    overview: Overview | None = field(default=None, repr=False)

    @property
    def unreadable(self) -> int:
        return self.languages.total()

    def count(self, tagged: Tagged, repeat: bool, has_abstract: bool) -> None:
        self.records += 1
        if repeat:
            self.repeats += 1
            return
        self.no_abstract += not has_abstract
        self.no_phrase += not any(tagged.selected)
        if tagged.unreadable:
            self.languages[tagged.foreign] += 1
        elif tagged.foreign:
            self.partly_read += 1

    def __str__(self) -> str:
        lines = [
            f"Tagged {counted(self.records, 'record')} with {self.method}: "
            f"{self.no_abstract:,} had no abstract, and {self.no_phrase:,} gave no phrase."
        ]
        if self.unreadable:
            lines.append(
                f"Of the latter, {self.unreadable:,} could not be read. {unread_note(self.languages)}"
            )
        if self.partly_read:
            lines.append(f"Read in part, since the rest is in another language: {self.partly_read:,}.")
        if self.repeats:
            lines.append(f"Repeats of an earlier record, which totals leave out: {self.repeats:,}.")
        return "\n".join(lines)


def note(tagged: Tagged, repeated: str, has_title: bool, has_abstract: bool) -> str:
    """Why a record has no phrases, or fewer than it might, and which record it repeats."""
    notes = [f"repeat of {repeated}"] if repeated else []
    if not has_abstract:
        notes.append("no abstract" if has_title else "no text")
    if tagged.foreign:
        notes.append(f"{'' if tagged.unreadable else 'partly '}unreadable: {language_name(tagged.foreign)}")
    elif (has_title or has_abstract) and not any(tagged.selected):
        notes.append("no phrase")
    return "; ".join(notes)
