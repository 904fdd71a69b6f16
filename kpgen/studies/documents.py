"""The documents that a study scores, and a language model's samples of them."""

import pandas as pd

from kpgen.corpus.documents import labelled, readable, subset
from kpgen.corpus.loading import load
from kpgen.evaluation.joining import Groups, restricted
from kpgen.generation.generate import generate
from kpgen.generation.samples import load_samples
from kpgen.studies.dataset import LabelledParameters


def load_labelled(
    dataset: str, split: str, limit: int | None = None, seed: int = 0, gold: str | None = None
) -> pd.DataFrame:
    """`limit` of the documents that have gold. The others would score 0 and water every difference down."""
    return subset(labelled(load(dataset, split, gold=gold)), limit, seed)


def followed(docs: pd.DataFrame) -> pd.DataFrame:
    """The document that a notebook follows, as a table of one row: the first with an abstract."""
    return docs.loc[[(readable(docs)["abstract"].str.strip() != "").idxmax()]]


def with_samples(
    docs: pd.DataFrame, run: LabelledParameters, limit: int | None
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """`limit` of the documents, and their samples, if any. With a file of samples, only those it covers."""
    if run.samples:
        samples = load_samples(run.samples)
        docs = subset(docs[Groups(samples).of(docs) >= 0], limit, run.seed)
        if docs.empty:
            raise ValueError(f"no id in {run.samples} names a document to score in {run.dataset}.")
        return docs, restricted(samples, docs)
    docs = subset(docs, limit, run.seed)
    try:
        return docs, run.generation and generate(docs, **run.generation)
    except OSError as error:
        raise OSError(
            f"{error}\nTo go on without a language model, set the parameter model to none."
        ) from error
