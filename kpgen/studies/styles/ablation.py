"""Take one kind of evidence from a style at a time, without retraining what is left."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from kpgen.corpus.documents import readable, subset
from kpgen.styles.encoder import loaded_encoder, loaded_tokenizer
from kpgen.styles.features import COLUMNS, features_of
from kpgen.styles.passages import passages
from kpgen.styles.style import Arrays, Style

_DOCUMENTS_FOR_MEANS = 100
# The layers of the head that read an input, each with the bias that follows it.
_READ_STATES = {"tokens.weight": "tokens.bias", "topic.weight": "topic.bias"}
_READ_FEATURES = {"features.weight": "features.bias", "direct.weight": "out.bias"}


def knocked_out(style: Style, docs: pd.DataFrame) -> dict[str, Style]:
    """The style without each kind of evidence. An input is held at its mean over `docs`."""
    state, features = _means(style, readable(subset(docs, _DOCUMENTS_FOR_MEANS)))
    heads = {"encoder's states": held(style.head, _READ_STATES, slice(None), state)}
    heads |= {kind: held(style.head, _READ_FEATURES, columns, features) for kind, columns in COLUMNS.items()}
    styles = {f"Without {kind}": replace(style, head=head) for kind, head in heads.items()}
    return styles | ({"Without encoder's adapter": replace(style, adapter={})} if style.adapter else {})


def held(head: Arrays, layers: dict[str, str], columns: slice, means: np.ndarray) -> Arrays:
    """Weights under which some columns of the layers' input act as if they always had their means."""
    head = {name: array.astype(np.float32) for name, array in head.items()}
    for weight, bias in layers.items():
        head[bias] += head[weight][:, columns] @ means[columns]
        head[weight][:, columns] = 0
    return head


def _means(style: Style, docs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    encoder, tokenizer = loaded_encoder(style, "auto"), loaded_tokenizer(style.description.encoder)
    texts = zip(docs["title"].tolist(), docs["abstract"].tolist(), strict=True)
    parts = [part for text in texts for part in passages(*text, tokenizer)]
    features = np.concatenate([features_of(part.words, part.candidates, style.memories) for part in parts])
    return torch.cat(encoder.states(parts)).float().mean(0).cpu().numpy(), features.mean(axis=0)
