"""A language model's samples for the documents at hand: looked up in a table, or generated."""

import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kpgen.corpus.documents import HASH
from kpgen.evaluation.joining import Groups, phrase_list
from kpgen.generation.samples import load_samples

# About 2,000 tokens of English, which any chat model takes. A window ends with a sentence or a word.
_UP_TO = ".{1,8000}"
_WINDOW = re.compile(rf"{_UP_TO}(?:\Z|(?<=[.!?]\s)|(?<=。))|{_UP_TO}(?<=\s)|{_UP_TO}", re.DOTALL)


class StoredSamples:
    """Samples that the user gave. They may cover more documents than are tagged."""

    def __init__(self, samples: pd.DataFrame | str | Path) -> None:
        table = load_samples(samples) if isinstance(samples, str | Path) else samples
        if not isinstance(table, pd.DataFrame) or not {"id", "phrases"} <= set(table.columns):
            raise ValueError(
                "samples are the path of a file, or a DataFrame with the columns 'id' and 'phrases', "
                "as kpgen.generate returns."
            )
        self.table, self._groups = table, Groups(table)
        self._rows = table.groupby(self._groups.of_rows).indices

    def of(self, docs: pd.DataFrame) -> pd.DataFrame:
        """The samples of these documents, under the ids that the documents have now."""
        rows = [self._rows[group] for group in self.check(docs)]
        own = self.table.iloc[np.concatenate(rows)].drop(columns=HASH, errors="ignore")
        return own.assign(id=docs["id"].array.repeat(list(map(len, rows))))

    def check(self, docs: pd.DataFrame) -> np.ndarray:
        """Each document's group of samples, or an error."""
        found = self._groups.of(docs)
        if missing := docs["id"][found < 0].tolist():
            raise ValueError(
                f"the samples have nothing for the id {missing[0]!r}; theirs look like "
                f"{next(iter(self._groups.ids), '')!r}. {self._groups.mismatch(missing)}"
            )
        return found


def without_phrases(samples: pd.DataFrame, docs: pd.DataFrame) -> np.ndarray:
    """For each document, whether all of its samples are empty."""
    pairs = zip(samples["id"].tolist(), samples["phrases"].tolist(), strict=True)
    answered = {id_ for id_, cell in pairs if any(map(str.strip, phrase_list(cell, id_)))}
    return ~docs["id"].isin(answered).to_numpy()


def generated(docs: pd.DataFrame, model: str | Path, options: Mapping[str, Any]) -> pd.DataFrame:
    """`generate`, but a long document is read in windows, whose samples are joined by their number."""
    from kpgen.generation.generate import generate

    windows = [_WINDOW.findall(abstract) or [""] for abstract in docs["abstract"].tolist()]
    if all(len(own) == 1 for own in windows):
        return generate(docs, model, **options)
    parts = docs.iloc[np.repeat(np.arange(len(docs)), list(map(len, windows)))]
    ids = {f"{id_}, part {at + 1}": id_ for at, id_ in enumerate(parts["id"].tolist())}
    samples = generate(
        parts.assign(id=list(ids), abstract=list(chain.from_iterable(windows))), model, **options
    )
    joined = samples.assign(id=samples["id"].map(ids)).groupby(["id", "sample"], sort=False)
    return joined.agg(
        phrases=("phrases", lambda lists: list(chain.from_iterable(lists))),
        logprob=("logprob", lambda values: values.sum(skipna=False)),
        tokens=("tokens", lambda values: values.sum(skipna=False)),
        finish=("finish", "last"),
    ).reset_index()
