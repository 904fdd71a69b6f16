"""The documents that the selection study fits on, kept apart from those that it scores on."""

import warnings

import pandas as pd

from kpgen.corpus.documents import readable, subset
from kpgen.generation.examples import among
from kpgen.studies.selection import FEWEST
from kpgen.styles.encoder import loaded_tokenizer
from kpgen.styles.labelled import prepared
from kpgen.styles.style import Style
from kpgen.text.spelling import letters


def halves(docs: pd.DataFrame, most: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Half of the different texts, but no more than `most`, to fit on; and the rest."""
    docs = docs[~_letters(docs).duplicated()]
    train = subset(docs, min(max(len(docs) // 2, 1), most), seed)
    test = docs[~docs["id"].isin(train["id"])].reset_index(drop=True)
    test.attrs["name"] = f"{docs.attrs['name']} (held-out part)"
    return train, test


def apart(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """The different texts of `train` that are not in `test`, if they are enough to fit on."""
    tested = among(train, test)
    if tested.any():
        warnings.warn(f"Left out {tested.sum():,} training record(s) that are test documents.", stacklevel=2)
    train = train[~tested & ~_letters(train).duplicated()]
    if len(train) < FEWEST:
        raise ValueError(
            f"fitting needs {FEWEST} labelled records that are not among the test documents, and there are "
            f"{len(train)}. Give a dataset of {2 * FEWEST} or more, or other records as the parameter train."
        )
    return train


def sizes(documents: int) -> list[int]:
    """All the documents, half of them, and so on. Together these cost twice the largest fit."""
    return [documents >> halvings for halvings in range((documents // FEWEST).bit_length())]


def leakage(start: Style, train: pd.DataFrame, test: pd.DataFrame) -> str:
    """What a caption must add if the starting style already knows some documents. It is also a warning."""
    effects = {
        "training": (train, "so the curve does not start from nothing"),
        "test": (test, "so every style's score is too high"),
    }
    note = "".join(
        f" The {start.name} style was trained with {count:,} of the {len(docs):,} {kind} documents, {effect}."
        for kind, (docs, effect) in effects.items()
        if (count := _seen(start, docs))
    )
    if note:
        warnings.warn(note.strip(), stacklevel=2)
    return note


def _seen(style: Style, docs: pd.DataFrame) -> int:
    documents = prepared(readable(docs), loaded_tokenizer(style.description.encoder), style.description)
    return sum(style.knows(one.memory) for one in documents)


def _letters(docs: pd.DataFrame) -> pd.Series:
    """Each text in a form that two exports of it share."""
    return (docs["title"] + docs["abstract"]).map(letters)
