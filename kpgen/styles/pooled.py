"""Train several styles together: one adapter for the encoder, and one head that is told the style."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from kpgen.styles.encoder import Encoder
from kpgen.styles.head import Head
from kpgen.styles.labels import Labelled
from kpgen.styles.memory import EMPTY
from kpgen.styles.style import Description, Source, Style
from kpgen.styles.training import Schedule, seeded, train


class Recipe(NamedTuple):
    rank: int = 16
    epochs: int = 3
    batch: int = 8
    rate: float = 2e-3
    masked: float = 0.12  # so few documents are otherwise soon learned by heart
    seed: int = 0


def train_styles(
    collections: dict[str, Sequence[Labelled]], source: Source, recipe: Recipe, device: torch.device
) -> list[Style]:
    """An English style for each collection, not yet calibrated and without fusion."""
    described, labels, memories = [], [], []
    for number, (name, documents) in enumerate(collections.items()):
        others = [document for other in collections if other != name for document in collections[other]]
        own, other = (EMPTY.learning(document.memory for document in group) for group in (documents, others))
        memories.append((own, other))
        for document in documents:
            described += document.described((own, other), number)
            labels += document.labels()

    schedule = Schedule(recipe.epochs * int(np.ceil(len(labels) / recipe.batch)), recipe.batch, recipe.rate)
    with seeded(recipe.seed), tqdm(total=schedule.steps, desc="Training", mininterval=5) as bar:
        encoder = Encoder(source, device)
        adapter = encoder.loosen(recipe.rank)
        head = Head(encoder.width, len(collections)).to(device)

        def states_of(rows: list[int]) -> torch.Tensor:
            return encoder([described[row].passage for row in rows], recipe.masked)

        train(head, described, labels, states_of, schedule, adapter, bar.update)
    description = Description(encoder=source, languages=("en",), calibration=(1, 0))
    return [
        Style(name, description, encoder.adapter(), head.weights(number), memories[number], {})
        for number, name in enumerate(collections)
    ]
