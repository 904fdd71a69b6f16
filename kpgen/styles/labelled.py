"""Labelled documents, prepared for training."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kpgen.styles.features import Memory, features_of, of_document
from kpgen.styles.head import Described
from kpgen.styles.ngrams import hashes_of
from kpgen.styles.passages import Passage, passages
from kpgen.styles.style import Description


class Labelled(NamedTuple):
    row: int  # in the documents table
    passages: list[Passage]
    gold: np.ndarray  # hashes
    memory: Memory

    def described(self, memories: Sequence[Memory], style: int = 0) -> list[Described]:
        return [
            Described(passage, features_of(passage.words, passage.candidates, memories, [self.memory]), style)
            for passage in self.passages
        ]

    def labels(self) -> list[np.ndarray]:
        """For each passage, which of its candidates are gold."""
        return [np.isin(passage.candidates.hashes, self.gold) for passage in self.passages]


def prepared(docs: pd.DataFrame, tokenizer: Any, description: Description) -> list[Labelled]:
    """The readable documents that have a candidate. A repeated text counts once, or it could test itself."""
    found: dict[int, Labelled] = {}
    columns = description.languages_of(docs), description.matcher.gold_keys(docs)
    rows = zip(docs["title"].tolist(), docs["abstract"].tolist(), *columns, strict=True)
    for row, (title, abstract, language, keys) in enumerate(rows):
        if parts := list(passages(title, abstract, tokenizer, language)):
            gold, gold_words = hashes_of(keys), hashes_of(" ".join(keys).split())
            words = np.concatenate([part.words.stems for part in parts])
            phrases = np.concatenate([part.candidates.hashes for part in parts])
            memory = of_document(words, phrases, gold, gold_words)
            found.setdefault(memory.documents[0], Labelled(row, parts, gold, memory))
    return list(found.values())
