"""Where phrases stand in the documents' own, uncleaned text."""

from typing import NamedTuple

from kpgen.text.editing import Edited
from kpgen.text.presence import occurrences


class Span(NamedTuple):
    """`document[field][start:end]`, where `field` is "title" or "abstract"."""

    field: str
    start: int
    end: int


def locate(phrase: str, fields: dict[str, Edited]) -> list[Span]:
    """Every occurrence of a phrase in a document's `read_fields`.

    It is sought in the cleaned text, so `CO2` is found in `CO<sub>2</sub>`, and nothing in a URL.
    """
    return [
        Span(field, *read.original(*span))
        for field, read in fields.items()
        for span in occurrences(phrase, read.text)
    ]
