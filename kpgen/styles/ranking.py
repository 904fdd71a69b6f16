"""Rank each document's phrases by a style, alone or fused with a language model's samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice, repeat
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from tokenizers import Tokenizer

from kpgen.corpus.documents import as_documents, readable
from kpgen.engine.cpu.lanes import Lanes
from kpgen.evaluation.predictions import predictions_table
from kpgen.styles.bank import Proposals, logits_of, proposals
from kpgen.styles.encoder import Encoder, loaded_encoder, loaded_tokenizer
from kpgen.styles.features import Memory, features_of
from kpgen.styles.fusion import fused, votes_of
from kpgen.styles.head import Described, Head, Probes
from kpgen.styles.ngrams import Language
from kpgen.styles.passages import Passage, passages
from kpgen.styles.probabilities import expected_f1_cut, logit, sigmoid
from kpgen.styles.redundancy import DEPTH, NONE, PLAUSIBLE, Chances, Ranking, chosen, everything
from kpgen.styles.style import Style
from kpgen.styles.wording import NEVER, Given, Written

_DOCUMENTS_AT_ONCE = _PASSAGES_AT_ONCE = 256
_CHARACTERS_IN_ROW = 50  # that cost as much as one of the rows in which lanes count
# The weights of a long document's opening among its passages, and of a phrase's best passage against all.
_OPENING, _BEST = 0.5, 0.25
_LONG_SHIFT = 0.25  # of a logit. A mean is too doubtful, since no phrase is in every passage
_MOST_ABSENT = 20
_SHORT_TEXT, _TRUST_IN_NAMES, _TRUST_IN_BANK = 100, 0.5, 0.5


class Reading(NamedTuple):
    """What a style's networks make of one passage. Without probes, it has no `words` or `topic`."""

    passage: Passage
    probabilities: np.ndarray
    words: np.ndarray | None = None
    topic: np.ndarray | None = None


def rank(
    docs: pd.DataFrame,
    style: Style,
    samples: pd.DataFrame | None = None,
    *,
    allowed: Callable[[str], bool] | None = None,
    depth: int = DEPTH,
    fragments: bool = False,
    present_only: bool = False,
    unlikely: bool = False,
    device: str = "auto",
) -> list[Ranking]:
    """The uncut ranking of each document, in which each concept takes one place.

    allowed: which phrases may be listed.
    depth: how many present phrases to rank, if a document has so many.
    fragments: list every candidate instead, for a vocabulary to look its terms up in.
    unlikely: rank every absent phrase that the bank proposes, and not only the likeliest.
    """
    docs = readable(as_documents(docs))
    found = chances(docs, replace(style, ranker={}) if present_only else style, device)
    if not unlikely:  # a vocabulary selects whatever it lists, however unlikely
        found = (_without_unlikely(own, _MOST_ABSENT, PLAUSIBLE * fragments) for own in found)
    if samples is not None:
        found = (
            fused(own, votes, style) for own, votes in zip(found, votes_of(samples, docs, style), strict=True)
        )
    if present_only:
        found = (own.at(own.present) for own in found)
    if fragments:
        return list(map(everything, found))
    return [chosen(own, style.description.nesting or NEVER, allowed, depth) for own in found]


def predictions(docs: pd.DataFrame, rankings: Sequence[Ranking]) -> pd.DataFrame:
    """The table to score: whole rankings, cut where expected F1 peaks."""
    phrases, probabilities, present = zip(*rankings, strict=True)
    selected = [(np.arange(len(own)) < expected_f1_cut(own)).tolist() for own in probabilities]
    return predictions_table(docs, phrases, probabilities, selected, present)


def chances(docs: pd.DataFrame, style: Style, device: str = "auto") -> Iterator[Chances]:
    """What the style alone makes of each readable document."""
    encoder = loaded_encoder(style, device)
    tokenizer, networks = loaded_tokenizer(style.description.encoder), Networks(style, encoder.device)
    read = partial(_read, style=style, tokenizer=tokenizer, encoder=encoder, networks=networks)
    columns = docs["title"].tolist(), docs["abstract"].tolist(), style.description.languages_of(docs)
    texts = list(zip(range(len(docs)), *columns, strict=True))
    with Lanes(encoder.device) as lanes:
        for start in range(0, len(texts), _DOCUMENTS_AT_ONCE):
            some = texts[start : start + _DOCUMENTS_AT_ONCE]
            costs = [len(title + abstract) / _CHARACTERS_IN_ROW for _, title, abstract, _ in some]
            found = dict(chain.from_iterable(lanes.map(read, some, costs)))
            yield from (found.get(row, NONE) for row, *_ in some)


class Networks:
    """A style's head and probes, ready on a device."""

    def __init__(self, style: Style, device: torch.device) -> None:
        self.head, self.bank = Head.of(style.head).to(device), style.opened_bank
        self.probes = Probes.of(style.probes).to(device) if style.probes else None
        self.slope, self.shift = style.description.calibration

    def __call__(self, states: Sequence[torch.Tensor], described: Sequence[Described]) -> list[Reading]:
        return self.readings(states, [one.passage for one in described], self.head.logits(states, described))

    @torch.no_grad()
    def readings(
        self, states: Sequence[torch.Tensor], parts: Sequence[Passage], logits: Sequence[np.ndarray]
    ) -> list[Reading]:
        found = [
            Reading(part, sigmoid(self.slope * own.astype(float) + self.shift))
            for part, own in zip(parts, logits, strict=True)
        ]
        if self.probes is None or self.bank is None:
            return found
        for start in range(0, len(found), 8):
            some = found[start : start + 8]
            keywords = [
                self.bank.mean_vector(one.passage.candidates.hashes, one.probabilities) for one in some
            ]
            joined = torch.cat(list(states[start : start + 8]))
            words, topics = self.probes(
                joined, [one.passage for one in some], torch.tensor(np.array(keywords), device=joined.device)
            )
            each = words.softmax(2).cpu().split([len(one.passage.words.stems) for one in some])
            for at, (own, topic) in enumerate(zip(each, topics.cpu().numpy(), strict=True), start):
                found[at] = found[at]._replace(words=own.numpy(), topic=topic)
        return found


def present_chances(readings: Sequence[Reading]) -> Chances:
    """Over several passages, what opens the text or recurs is favoured, and one strong section counts too."""
    parts = [
        Chances.of(Written(one.passage, one.words), one.passage.candidates.hashes, one.probabilities)
        for one in readings
    ]
    if len(parts) < 2:
        return parts[0] if parts else NONE
    every = Chances.joined(parts)
    weights = np.full(len(every.hashes), (1 - _OPENING) / (len(parts) - 1))
    weights[: len(parts[0].hashes)] = _OPENING
    # Each phrase is worded as in the passage where it reads best.
    order = np.lexsort((-every.probabilities, every.least))
    every = every.at(order)
    _, first, phrase = np.unique(every.hashes, return_index=True, return_inverse=True)
    mean, best = np.bincount(phrase, weights[order] * every.probabilities), np.zeros(len(first))
    np.maximum.at(best, phrase, every.probabilities)
    combined = sigmoid((1 - _BEST) * logit(mean) + _BEST * logit(best) + _LONG_SHIFT)
    return every.at(first)._replace(probabilities=combined)


def proposed(
    documents: Sequence[Sequence[Reading]], style: Style, copies: Sequence[np.ndarray]
) -> Iterator[Proposals]:
    """The absent phrases to consider for each document. `copies` are its rows among the neighbours."""
    bank = style.opened_bank
    assert bank is not None
    topics = np.array([np.mean(np.array([one.topic for one in readings]), axis=0) for readings in documents])
    for readings, likelihoods, own in zip(documents, bank.log_probabilities(topics), copies, strict=True):
        parts, probabilities = [one.passage for one in readings], [one.probabilities for one in readings]
        yield proposals(parts, probabilities, likelihoods, bank, style.memories, style.neighbours, own)


def absent_chances(found: Proposals, style: Style, words: int) -> Chances:
    """The ranker knows only abstracts, and is too sure of a text of fewer `words`."""
    probabilities = sigmoid(logits_of(found.evidence, style.ranker).astype(float)) * min(
        words / _SHORT_TEXT, 1
    )
    # A name that the text does not have is a claim of fact, and a wrong one costs more than F1 counts.
    probabilities *= np.where([phrase.islower() for phrase in found.phrases], 1, _TRUST_IN_NAMES)
    if style.neighbours is None:  # in fields that the bank has not seen, the ranker proved too sure
        probabilities *= _TRUST_IN_BANK
    return Chances.of(Given(found.phrases), found.hashes, probabilities, False)


def _without_unlikely(found: Chances, most: int, least: float = 0) -> Chances:
    absent = np.flatnonzero(~found.present & (found.probabilities >= least))
    absent = absent[np.argsort(-found.probabilities[absent], kind="stable")[:most]]
    return found.at(np.r_[np.flatnonzero(found.present), absent])


def _read(
    texts: Sequence[tuple[int, str, str, Language]],
    style: Style,
    tokenizer: Tokenizer,
    encoder: Encoder,
    networks: Networks,
) -> list[tuple[int, Chances]]:
    """The row and chances of each document that has a candidate."""
    known = style.neighbours
    copies = {row: known.copies(title, text) if known else np.zeros(0, int) for row, title, text, _ in texts}

    def itself(row: int) -> list[Memory]:
        return known.memories_of(copies[row]) if known else []

    def readings() -> Iterator[tuple[int, Reading]]:
        stream = (
            (row, part)
            for row, title, text, language in texts
            for part in passages(title, text, tokenizer, language)
        )
        while batch := list(islice(stream, _PASSAGES_AT_ONCE)):
            described = [
                Described(part, features_of(part.words, part.candidates, style.memories, itself(row)))
                for row, part in batch
            ]
            rows, parts = zip(*batch, strict=True)
            yield from zip(rows, networks(encoder.states(parts), described), strict=True)

    documents = {row: [one for _, one in own] for row, own in groupby(readings(), lambda pair: pair[0])}
    found = list(map(present_chances, documents.values()))
    if style.ranker and documents:
        more = proposed(list(documents.values()), style, [copies[row] for row in documents])
        sizes = (sum(len(one.passage.words.stems) for one in own) for own in documents.values())
        absent = map(absent_chances, more, repeat(style), sizes)
        found = list(map(Chances.joined, zip(found, absent, strict=True)))
    return list(zip(documents, found, strict=True))
