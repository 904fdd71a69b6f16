"""The learning curve: styles fitted on ever more documents, each set within the next."""

import warnings
from dataclasses import replace

import pandas as pd
from tqdm import tqdm

from kpgen.corpus.documents import readable, subset
from kpgen.engine.devices import choose_device
from kpgen.studies.selection import FEWEST
from kpgen.styles import SHIPPED
from kpgen.styles.encoder import loaded_encoder
from kpgen.styles.fit import fit
from kpgen.styles.labels import prepared
from kpgen.styles.style import Style, load_style


def sizes(documents: int) -> list[int]:
    """All the documents, half of them, and so on. Together these cost twice the largest fit."""
    return [documents >> halvings for halvings in range((documents // FEWEST).bit_length())]


def fitted_styles(train: pd.DataFrame, style: str | None, seed: int) -> dict[int, Style]:
    """The style after each number of documents, from 0 up. The largest fit decides what all start from."""
    styles: dict[int, Style] = {}
    for size in tqdm(sizes(len(train)), desc="Fitting", unit=" styles"):
        styles[size] = fitted = fit(subset(train, size, seed), style, seed=seed, progress=False)
        if style is None and fitted.validation:
            style = fitted.validation.start_name
    start = load_style(str(style))
    # A file may be called `fitted` or `reader`, and so would share its label with another style.
    styles[0] = start if str(style).lower() in SHIPPED else replace(start, name="starting")
    return dict(sorted(styles.items()))


def taint(start: Style, train: pd.DataFrame, test: pd.DataFrame) -> str:
    """What a caption must add if the starting style already knows some documents. It is also a warning."""
    effects = {
        "training": (train, "so the curve does not start from nothing, and understates what fitting gives"),
        "test": (test, "so every style's score is too high"),
    }
    note = "".join(
        f" The {start.name} style was fitted on {count:,} of the {len(docs):,} {kind} documents, {effect}."
        for kind, (docs, effect) in effects.items()
        if (count := _seen(start, docs))
    )
    if note:
        warnings.warn(note.strip(), stacklevel=2)
    return note


def _seen(style: Style, docs: pd.DataFrame) -> int:
    documents = prepared(readable(docs), loaded_encoder(style, choose_device("auto")).tokenizer)
    return sum(style.knows(one.memory) for one in documents)
