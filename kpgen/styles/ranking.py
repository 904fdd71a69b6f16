"""Rank each document's candidates by a style, alone or fused with a language model's samples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from kpgen.corpus.documents import as_documents, readable
from kpgen.engine.cpu.lanes import Lanes
from kpgen.engine.devices import choose_device
from kpgen.evaluation.predictions import predictions_table
from kpgen.styles.chances import NONE, Chances, of_passages
from kpgen.styles.cut import expected_f1_cut
from kpgen.styles.encoder import Encoder, loaded_encoder
from kpgen.styles.features import features_of
from kpgen.styles.fusion import fused, votes_of
from kpgen.styles.head import Described, Head
from kpgen.styles.logistic import sigmoid
from kpgen.styles.passages import Passage, passages
from kpgen.styles.style import Style

_DOCUMENTS_AT_ONCE = _PASSAGES_AT_ONCE = 256
_CHARACTERS_IN_ROW = 50  # that cost as much as one of the rows in which lanes count
# A phrase like `effect of salt` is nearly always a fragment, so it must not fill up a list.
_LEAST_IF_LOOSE = 0.2


class Ranking(NamedTuple):
    """A document's phrases, best first."""

    phrases: list[str]
    probabilities: list[float]
    present: list[bool]


def rank(
    docs: pd.DataFrame, style: Style, samples: pd.DataFrame | None = None, *, device: str = "auto"
) -> list[Ranking]:
    """The uncut ranking of each document."""
    docs = readable(as_documents(docs))
    votes = None if samples is None else votes_of(samples, docs)
    found = chances(docs, style, device)
    if votes is not None:
        found = (fused(own, voted, style) for own, voted in zip(found, votes, strict=True))
    return list(map(ranked, found))


def ranked(found: Chances) -> Ranking:
    order = np.argsort(-found.probabilities, kind="stable")
    order = order[~found.loose[order] | (found.probabilities[order] >= _LEAST_IF_LOOSE)]
    return Ranking(
        found.phrases[order].tolist(), found.probabilities[order].tolist(), found.present[order].tolist()
    )


def predictions(docs: pd.DataFrame, rankings: Sequence[Ranking]) -> pd.DataFrame:
    """The table to score: whole rankings, cut where expected F1 peaks."""
    phrases, probabilities, present = zip(*rankings, strict=True)
    return predictions_table(
        docs, phrases, probabilities, [*map(expected_f1_cut, probabilities, present)], present
    )


def chances(docs: pd.DataFrame, style: Style, device: str = "auto") -> Iterator[Chances]:
    """What the style alone makes of each readable document."""
    encoder = loaded_encoder(style, choose_device(device))
    read = partial(_read, style=style, encoder=encoder, head=Head.of(style.head).to(encoder.device))
    texts = list(zip(range(len(docs)), docs["title"].tolist(), docs["abstract"].tolist(), strict=True))
    with Lanes(encoder.device) as lanes:
        for start in range(0, len(texts), _DOCUMENTS_AT_ONCE):
            some = texts[start : start + _DOCUMENTS_AT_ONCE]
            costs = [len(title + abstract) / _CHARACTERS_IN_ROW for _, title, abstract in some]
            found = dict(chain.from_iterable(lanes.map(read, some, costs)))
            yield from (found.get(row, NONE) for row, *_ in some)


def _read(
    texts: Sequence[tuple[int, str, str]], style: Style, encoder: Encoder, head: Head
) -> list[tuple[int, Chances]]:
    """The row and chances of each document that has a candidate."""
    stream = ((row, part) for row, title, text in texts for part in passages(title, text, encoder.tokenizer))
    parts: defaultdict[int, list[Chances]] = defaultdict(list)
    while batch := list(islice(stream, _PASSAGES_AT_ONCE)):
        rows, chosen = zip(*batch, strict=True)
        for row, found in zip(rows, _of_each(chosen, style, encoder, head), strict=True):
            parts[row].append(found)
    return [(row, of_passages(own)) for row, own in parts.items()]


def _of_each(chosen: Sequence[Passage], style: Style, encoder: Encoder, head: Head) -> Iterator[Chances]:
    described = [Described(part, features_of(part.words, part.candidates, style.memories)) for part in chosen]
    slope, shift = style.description.calibration
    for part, logits in zip(chosen, head.logits(encoder.states(chosen), described), strict=True):
        yield Chances.of(part, sigmoid(slope * logits.astype(float) + shift))
