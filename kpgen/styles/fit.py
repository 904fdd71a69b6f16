"""Adapt a style to labelled records, and measure whether that helped."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from kpgen.corpus.documents import as_documents, labelled, readable, subset
from kpgen.engine.devices import choose_device
from kpgen.evaluation.metrics import Report, evaluate
from kpgen.evaluation.significance import difference
from kpgen.styles import MULTILINGUAL_ENCODER, SHIPPED
from kpgen.styles.adaptation import Adaptation
from kpgen.styles.chances import Chances, of_passages
from kpgen.styles.encoder import source_of
from kpgen.styles.logistic import calibration, sigmoid
from kpgen.styles.memory import EMPTY
from kpgen.styles.ranking import Ranking, predictions, rank, ranked
from kpgen.styles.style import Description, Style, Validation, load_style
from kpgen.text.language import main_languages

FOLDS = 5
# About 5,000 abstracts, whose states take 1 GB. More would add time, and little to so small a head.
MAX_CHARACTERS = 6_000_000
_TRIAL_DOCUMENTS = 200  # enough to tell which shipped style suits a collection
_METRIC = "present/f1@m"


def fit(
    docs: pd.DataFrame,
    style: str | Path | Style | None = None,
    *,
    encoder: str | Path | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> Style:
    """A style fitted to the documents' `keyphrases`. Printing it shows whether fitting helped.

    style: the one to start from; by default, the shipped one that scores better on these documents.
    encoder: another encoder than that style's, such as a multilingual one, by its name or folder.
    """
    docs = _within_limit(readable(labelled(as_documents(docs))), seed)
    languages = main_languages((docs["title"] + " " + docs["abstract"]).tolist())
    start = (
        _best_shipped(subset(docs, _TRIAL_DOCUMENTS, seed), device) if style is None else load_style(style)
    )
    base = _base(start, encoder, languages)
    adaptation = Adaptation(base, docs, choose_device(device), seed)
    documents = adaptation.documents
    labels = [flags for document in documents for flags in document.labels()]
    if len(documents) < FOLDS or not any(flags.any() for flags in labels):
        raise ValueError(
            f"fitting needs at least {FOLDS} different records, with gold that occurs in their text. "
            f"There are {len(documents)}, in which {sum(flags.sum() for flags in labels)} occur."
        )

    folds = np.random.default_rng(abs(seed)).permutation(len(documents)) % FOLDS
    logits: dict[int, list[np.ndarray]] = {}
    with tqdm(total=FOLDS + 1, desc="Fitting", disable=not progress) as bar:
        for fold in range(FOLDS):
            trained = adaptation.trained(np.flatnonzero(folds != fold).tolist())
            logits |= adaptation.logits(trained, np.flatnonzero(folds == fold).tolist())
            bar.update()
        fitted = adaptation.trained(range(len(documents)))
        bar.update()
    unseen = [part for number in range(len(documents)) for part in logits[number]]
    slope, shift = calibration(np.concatenate(unseen), np.concatenate(labels))

    def ranking(number: int) -> Ranking:
        parts = zip(documents[number].passages, logits[number], strict=True)
        return ranked(of_passages([Chances.of(part, sigmoid(slope * z + shift)) for part, z in parts]))

    used = docs.iloc[[document.row for document in documents]]
    after, before = (
        _scores(used, [*map(ranking, range(len(used)))]),
        _scores(used, rank(used, start, device=device)),
    )
    gain = difference(after, before, _METRIC)
    validation = Validation(
        documents=len(used),
        folds=FOLDS,
        fitted=after[_METRIC],
        start=before[_METRIC],
        start_name=start.name,
        difference=(gain.low, gain.high),
        seen=sum(start.knows(one.memory) for one in documents),
    )
    description = base.description.model_copy(
        update={"calibration": (slope, shift), "validation": validation}
    )
    return replace(fitted, name="fitted", description=description)


def _within_limit(docs: pd.DataFrame, seed: int) -> pd.DataFrame:
    characters = int(docs["title"].str.len().sum() + docs["abstract"].str.len().sum())
    if characters <= MAX_CHARACTERS:
        return docs
    count = len(docs) * MAX_CHARACTERS // characters
    if count < FOLDS:
        raise ValueError(
            f"these documents are too long to fit on: {FOLDS} may have {MAX_CHARACTERS:,} characters."
        )
    warnings.warn(
        f"Fitting on {count:,} of the {len(docs):,} labelled records, drawn by the seed.", stacklevel=3
    )
    return subset(docs, count, seed)


def _best_shipped(docs: pd.DataFrame, device: str) -> Style:
    styles = map(load_style, SHIPPED)
    return max(styles, key=lambda style: _scores(docs, rank(docs, style, device=device))[_METRIC])


def _base(start: Style, encoder: str | Path | None, languages: tuple[str, ...]) -> Style:
    """What carries over from the starting style to these languages and this encoder."""
    foreign = bool(languages) and languages[0] not in start.languages
    source = start.description.encoder
    if encoder is None or str(encoder) == source.name:
        if not start.adapter:  # only the English styles have one
            languages = tuple(dict.fromkeys(start.languages + languages))
            return replace(start, description=start.description.model_copy(update={"languages": languages}))
        if foreign:
            raise ValueError(
                f"these records are mostly in {languages[0]!r}, and the {start.name} style reads English. "
                f"Give an encoder, such as {MULTILINGUAL_ENCODER}."
            )
        return start
    description = Description(
        encoder=source_of(encoder), languages=languages or start.languages, calibration=(1, 0)
    )
    memories = (EMPTY, EMPTY) if foreign else start.memories
    head = {name: weights for name, weights in start.head.items() if name.startswith("direct.")}
    return Style(start.name, description, {}, head, memories, start.fusion)


def _scores(docs: pd.DataFrame, rankings: Sequence[Ranking]) -> Report:
    return evaluate(predictions(docs, rankings), docs)
