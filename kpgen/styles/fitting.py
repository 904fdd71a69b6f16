"""Adapt a style to labelled records, and measure whether that helped."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from kpgen.corpus.documents import as_documents, labelled, readable, subset
from kpgen.engine.devices import has_bfloat16
from kpgen.evaluation.metrics import Report, evaluate
from kpgen.evaluation.significance import difference
from kpgen.styles import ENGLISH_STYLES, MULTILINGUAL
from kpgen.styles.bank import Neighbours
from kpgen.styles.encoder import loaded_encoder, loaded_tokenizer
from kpgen.styles.features import EMPTY
from kpgen.styles.head import Head, rate_at, seeded
from kpgen.styles.labelled import prepared
from kpgen.styles.learning import neighbours_of
from kpgen.styles.probabilities import calibration, expected_f1_cut
from kpgen.styles.ranking import Networks, predictions, present_chances, rank
from kpgen.styles.redundancy import Chances, Ranking, chosen, nested_share
from kpgen.styles.style import Description, Style, Validation, load_style
from kpgen.styles.wording import NEVER
from kpgen.text.language import main_languages
from kpgen.text.stemming import ENGLISH

FOLDS = 5
# About 5,000 abstracts, whose states take 1 GB. More would add time, and little to so small a head.
MAX_CHARACTERS = 6_000_000
_TRIAL_DOCUMENTS = 200  # enough to tell which shipped style suits a collection
_METRIC = "present/f1@m"
_BATCH, _MOST_STEPS = 8, 1000
# Epochs and rate. A whole head needs only a nudge, but one on a new encoder has yet to learn to read it.
NUDGE, AFRESH = (3, 1.5e-3), (10, 3e-3)
_NESTINGS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6)


def fit(
    docs: pd.DataFrame,
    style: str | Path | Style | None = None,
    *,
    encoder: str | Path | None = None,
    keep_keywords: bool = False,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> Style:
    """A style fitted to the documents' `keyphrases`. Printing it shows whether fitting helped.

    style: the one to start from; by default, the shipped one that scores better on these documents.
    encoder: another encoder than that style's, by its name or folder.
    keep_keywords: offer the documents' keywords as absent phrases. The style's file then holds them as text.
    """
    docs = _within_limit(readable(labelled(as_documents(docs))), seed)
    languages = main_languages((docs["title"] + " " + docs["abstract"]).tolist())
    if style is None and encoder is None and languages[:1] not in ((), (ENGLISH,)):
        style = MULTILINGUAL
    start = (
        _best_shipped(subset(docs, _TRIAL_DOCUMENTS, seed), device) if style is None else load_style(style)
    )
    base = _base(start, encoder, languages)
    if keep_keywords and not base.bank:
        raise ValueError(
            "only a style that starts from a shipped English one, on its encoder, offers absent phrases."
        )
    adaptation = Adaptation(base, docs, device, seed)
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

    fitted = fitted.described(calibration=(slope, shift))
    found = adaptation.chances(fitted, logits)
    used = docs.iloc[[document.row for document in documents]]
    nesting = _nesting(found, used)
    after = _scores(used, [chosen(own, nesting or NEVER) for own in found])
    before = _scores(used, rank(used, start, device=device))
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
    fitted = fitted.described(nesting=nesting, keeps_keywords=keep_keywords, validation=validation)
    neighbours = Neighbours(neighbours_of(docs, documents).arrays) if keep_keywords else None
    return replace(fitted, name="fitted", neighbours=neighbours)


class Adaptation:
    """Trains a style's head further on labelled documents, whose states are computed once."""

    def __init__(self, base: Style, docs: pd.DataFrame, device: str, seed: int) -> None:
        self.base, self.seed = base, seed
        self.encoder = loaded_encoder(base, device)
        self.documents = prepared(docs, loaded_tokenizer(base.description.encoder), base.description)
        states = iter(self.encoder.states([part for one in self.documents for part in one.passages]))
        self._states = [list(islice(states, len(one.passages))) for one in self.documents]

    def trained(self, numbers: Sequence[int]) -> Style:
        """The base style after learning from some of the documents. It is not yet calibrated."""
        documents, device = [self.documents[number] for number in numbers], self.encoder.device
        own, other = self.base.memories
        memories = own.learning(one.memory for one in documents), other
        described = [item for one in documents for item in one.described(memories)]
        labels = [flags for one in documents for flags in one.labels()]
        states = list(chain.from_iterable(self._states[number] for number in numbers))
        with seeded(self.seed, device):
            weights = self.base.head
            head = Head(self.encoder.width, *weights["topic.bias"].shape if "topic.bias" in weights else ())
            loaded = head.load_state_dict(
                {name: torch.tensor(array) for name, array in weights.items()}, strict=False
            )
            epochs, rate = AFRESH if loaded.missing_keys else NUDGE
            steps = min(epochs * -(-len(labels) // _BATCH), _MOST_STEPS)
            optimiser = torch.optim.AdamW(head.to(device).parameters(), rate, fused=True)
            for step, rows in enumerate(islice(_batches(len(labels)), steps)):
                optimiser.param_groups[0]["lr"] = rate * rate_at(step, steps)
                with torch.autocast(device.type, torch.bfloat16) if has_bfloat16(device) else nullcontext():
                    logits = head(torch.cat([states[row] for row in rows]), [described[row] for row in rows])
                gold = torch.from_numpy(np.concatenate([labels[row] for row in rows])).to(logits)
                (binary_cross_entropy_with_logits(logits, gold, reduction="sum") / len(rows)).backward()
                torch.nn.utils.clip_grad_norm_(head.parameters(), 5.0, foreach=True)
                optimiser.step()
                optimiser.zero_grad()
        return replace(self.base, head=head.weights(), memories=memories)

    def logits(self, style: Style, numbers: Sequence[int]) -> dict[int, list[np.ndarray]]:
        """The logits of each passage of some of the documents."""
        head = Head.of(style.head).to(self.encoder.device)
        return {
            number: head.logits(self._states[number], self.documents[number].described(style.memories))
            for number in numbers
        }

    def chances(self, style: Style, logits: dict[int, list[np.ndarray]]) -> list[Chances]:
        """Each document's present phrases, from the logits that it had when it was held out."""
        networks = Networks(style, self.encoder.device)
        return [
            present_chances(networks.readings(self._states[number], one.passages, logits[number]))
            for number, one in enumerate(self.documents)
        ]


def _batches(count: int) -> Iterator[list[int]]:
    """Endless shuffled passes."""
    while True:
        yield from (rows.tolist() for rows in torch.randperm(count).tensor_split(-(-count // _BATCH)))


def _nesting(found: Sequence[Chances], docs: pd.DataFrame) -> float | None:
    """The lowest threshold at which lists nest no more often than their gold does."""
    gold, some = nested_share(docs["keyphrases"].tolist()), found[:_TRIAL_DOCUMENTS]
    for nesting in _NESTINGS:
        rankings = [chosen(own, nesting) for own in some]
        if nested_share([one.phrases[: expected_f1_cut(one.probabilities)] for one in rankings]) <= gold:
            return nesting
    return None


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
    styles = map(load_style, ENGLISH_STYLES)
    return max(styles, key=lambda style: _scores(docs, rank(docs, style, device=device))[_METRIC])


def _base(start: Style, encoder: str | Path | None, languages: tuple[str, ...]) -> Style:
    """What carries over from the starting style to these languages and this encoder."""
    foreign = bool(languages) and languages[0] not in start.languages
    source = start.description.encoder
    if encoder is None or str(encoder) == source.name:
        if start.description.function_words or not start.adapter:  # any but the English styles
            languages = tuple(dict.fromkeys(start.languages + languages))
            return start.described(languages=languages)
        if foreign:
            raise ValueError(
                f"these records are mostly in {languages[0]!r}, and the {start.name} style reads English. "
                f"Start from the {MULTILINGUAL} style, or give an encoder."
            )
        return start
    from kpgen.styles.any_encoder import pretrained  # slow to import

    description = Description(
        encoder=pretrained(encoder),
        languages=languages or start.languages,
        calibration=(1, 0),
        function_words=start.description.function_words,
    )
    memories = (EMPTY, EMPTY) if foreign else start.memories
    head = {name: weights for name, weights in start.head.items() if name.startswith("direct.")}
    return Style(start.name, description, {}, head, memories, start.fusion)


def _scores(docs: pd.DataFrame, rankings: Sequence[Ranking]) -> Report:
    return evaluate(predictions(docs, rankings), docs)
