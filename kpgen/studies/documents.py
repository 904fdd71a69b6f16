"""The documents that a study scores."""

import pandas as pd

from kpgen.corpus.documents import labelled, subset
from kpgen.corpus.loading import load


def load_labelled(
    dataset: str, split: str, limit: int | None = None, seed: int = 0, gold: str | None = None
) -> pd.DataFrame:
    """`limit` of the documents that have gold. The others would score 0 and water every difference down."""
    return subset(labelled(load(dataset, split, gold=gold)), limit, seed)
