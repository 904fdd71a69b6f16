"""The documents that a study scores, and a language model's samples of them."""

import pandas as pd

from kpgen.corpus.documents import readable, subset
from kpgen.evaluation.joining import Groups, positions, restricted, with_ids
from kpgen.generation.generate import generate
from kpgen.generation.samples import load_samples
from kpgen.studies.dataset import LabelledParameters


def rows_for(docs: pd.DataFrame, table: pd.DataFrame, records: pd.DataFrame, name: str) -> pd.DataFrame:
    """Someone's stored samples or predictions for `docs`, which are some of a dataset's `records`.

    A file without ids has a line for each of `docs`, of the records, or of those that have gold.
    Benchmarks share ids such as `7`, so a file that also names other records was made for another dataset.
    """
    table = with_ids(table, docs, records, records[records["keyphrases"].map(len) > 0])
    others = table.drop(restricted(table, records).index)
    kept = pd.concat([restricted(table, docs), others])
    positions(kept, docs, name)  # refuses both missing and unknown ids, by name
    return kept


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
