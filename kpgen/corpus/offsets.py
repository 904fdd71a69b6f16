"""Where phrases stand in the documents' own, uncleaned text."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from kpgen.corpus.documents import flags
from kpgen.text.cleaning import clean
from kpgen.text.editing import Edited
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
    rows = zip(docs["title"].tolist(), docs["abstract"].tolist(), flags(docs, "as_is"), phrases, strict=True)
    for title, abstract, as_is, own in rows:
        spans: list[list[Span]] = [[] for _ in own]
        for field, text in (("title", title), ("abstract", abstract)):
            read = Edited(text) if as_is else clean(text, title=field == "title")
            for found, phrase in zip(spans, own, strict=True):
                found += [Span(field, *read.original(*span)) for span in occurrences(phrase, read.text)]
        located.append(spans)
    return located
