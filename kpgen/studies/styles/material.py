"""The documents to fit on, those to score on, and a language model's samples of the latter."""

import warnings
from typing import NamedTuple

import pandas as pd

from kpgen.corpus.documents import subset
from kpgen.corpus.loading import training_split
from kpgen.studies.documents import load_labelled, with_samples
from kpgen.studies.selection import FEWEST, Parameters
from kpgen.text.spelling import letters


class Material(NamedTuple):
    train: pd.DataFrame
    test: pd.DataFrame
    samples: pd.DataFrame | None


def material(run: Parameters) -> Material:
    """No text is in both collections, and every test document has samples if any has."""
    test = load_labelled(run.dataset, run.split, gold=run.gold)
    if run.train:
        train = load_labelled(run.train, training_split(run.train) or "test", gold=run.gold)
    elif (split := training_split(run.dataset)) and split != run.split:
        train = load_labelled(run.dataset, split, gold=run.gold)
    else:
        train, test = _halves(test, run.train_limit, run.seed)
    train = subset(_apart(train, test), run.train_limit, run.seed)
    if len(train) < FEWEST:
        raise ValueError(
            f"fitting needs {FEWEST} labelled records that are not among the test documents, and there are "
            f"{len(train)}. Give a dataset of {2 * FEWEST} or more, or other records as the parameter train."
        )
    return Material(train, *with_samples(test, run, run.limit))


def _halves(docs: pd.DataFrame, most: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Half of the different texts, but no more than `most`, to fit on; and the rest."""
    docs = docs[~_letters(docs).duplicated()]
    train = subset(docs, min(max(len(docs) // 2, 1), most), seed)
    test = docs[~docs["id"].isin(train["id"])].reset_index(drop=True)
    test.attrs["name"] = f"{docs.attrs['name']} (held-out part)"
    return train, test


def _apart(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    texts = _letters(train)
    tested = texts.isin(_letters(test))
    if tested.any():
        warnings.warn(f"Left out {tested.sum():,} training record(s) that are test documents.", stacklevel=2)
    return train[~tested & ~texts.duplicated()]


def _letters(docs: pd.DataFrame) -> pd.Series:
    """Each text in a form that two exports of it share."""
    return (docs["title"] + docs["abstract"]).map(letters)
