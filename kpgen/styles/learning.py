"""Adapt a style to a collection's own keywords in seconds, with no leakage from a record to itself."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kpgen.corpus.documents import as_documents, readable, subset
from kpgen.styles import DEFAULT_STYLE
from kpgen.styles.bank import Neighbours
from kpgen.styles.encoder import loaded_tokenizer
from kpgen.styles.labelled import Labelled, prepared
from kpgen.styles.style import Style, load_style

MOST_RECORDS = 20_000  # whose counts take about 150 MB


def learn(docs: pd.DataFrame, style: str | Path | Style | None = None) -> Style:
    """A style that also knows these records' `keyphrases`, and tags each of them as if it had none.

    Nothing is trained. The shipped styles have learned to read a collection's counts of phrases and of
    keywords, and the votes of a record's nearest neighbours. A record's own share is taken out of both when
    it is tagged, and so is that of any record with the same title or abstract.
    """
    start, docs = load_style(DEFAULT_STYLE if style is None else style), as_documents(docs)
    docs = docs[docs["keyphrases"].map(len) > 0]
    if len(docs) > MOST_RECORDS:
        warnings.warn(
            f"Learning from {MOST_RECORDS:,} of the {len(docs):,} records with keywords.", stacklevel=2
        )
    docs = readable(subset(docs, MOST_RECORDS))
    documents = prepared(docs, loaded_tokenizer(start.description.encoder), start.description)
    if not documents:
        raise ValueError("no record has both text and keywords to learn from.")
    own, other = start.memories
    return replace(
        start.described(keeps_keywords=False),
        memories=(own.learning(one.memory for one in documents), other),
        neighbours=neighbours_of(docs, documents),
    )


def neighbours_of(docs: pd.DataFrame, documents: Sequence[Labelled]) -> Neighbours:
    used = docs.iloc[[one.row for one in documents]]
    return Neighbours.of(
        list(zip(used["title"].tolist(), used["abstract"].tolist(), strict=True)),
        [np.concatenate([part.words.stems for part in one.passages]) for one in documents],
        used["keyphrases"].tolist(),
        [one.memory for one in documents],
    )
