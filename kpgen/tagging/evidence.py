"""A language model's samples for the documents at hand: looked up in a table, or generated."""

import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kpgen.generation.samples import load_samples
from kpgen.readers.cells import as_id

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
        self.table = table.assign(id=list(map(as_id, table["id"].tolist())))
        self._rows = self.table.groupby("id", sort=False).indices

    def check(self, docs: pd.DataFrame) -> None:
        if missing := [id_ for id_ in docs["id"].tolist() if id_ not in self._rows]:
            raise ValueError(
                f"the samples have nothing for the id {missing[0]!r}; theirs look like "
                f"{next(iter(self._rows), '')!r}. Check that they were drawn for the same documents."
            )

    def of(self, docs: pd.DataFrame) -> pd.DataFrame:
        self.check(docs)
        return self.table.iloc[np.concatenate([self._rows[id_] for id_ in docs["id"].tolist()])]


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
