"""Where phrases stand in the documents' own, uncleaned text."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from kpgen.corpus.documents import read_fields
from kpgen.text.presence import occurrences


class Span(NamedTuple):
    """`document[field][start:end]`, where `field` is "title" or "abstract"."""

    field: str
    start: int
    end: int


def locate(docs: pd.DataFrame, phrases: Sequence[Sequence[str]]) -> list[list[list[Span]]]:
    """For each document and each of its `phrases`, every occurrence. An absent phrase has none.

    Phrases are sought in the cleaned text, so `CO2` is found in `CO<sub>2</sub>`, and nothing in a URL.
    """
    located = []
    for fields, own in zip(read_fields(docs), phrases, strict=True):
        spans: list[list[Span]] = [[] for _ in own]
        for field, read in fields.items():
            for found, phrase in zip(spans, own, strict=True):
                found += [Span(field, *read.original(*span)) for span in occurrences(phrase, read.text)]
        located.append(spans)
    return located
