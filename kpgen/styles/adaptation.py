"""Train a style's head further on labelled documents, whose states are computed once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pandas as pd
import torch

from kpgen.styles.encoder import loaded_encoder
from kpgen.styles.head import Head
from kpgen.styles.labels import prepared
from kpgen.styles.style import Style
from kpgen.styles.training import Schedule, seeded, train

_BATCH, _MOST_STEPS = 8, 1000
# Epochs and rate. A whole head needs only a nudge, but one on a new encoder has yet to learn to read it.
NUDGE, AFRESH = (3, 1.5e-3), (10, 3e-3)


class Adaptation:
    def __init__(self, base: Style, docs: pd.DataFrame, device: torch.device, seed: int) -> None:
        self.base, self.seed = base, seed
        self.encoder = loaded_encoder(base, device)
        self.documents = prepared(docs, self.encoder.tokenizer)
        states = iter(self.encoder.states([part for one in self.documents for part in one.passages]))
        self._states = [list(islice(states, len(one.passages))) for one in self.documents]

    def trained(self, numbers: Sequence[int]) -> Style:
        """The base style after learning from some of the documents. It is not yet calibrated."""
        documents = [self.documents[number] for number in numbers]
        own, other = self.base.memories
        memories = own.learning(one.memory for one in documents), other
        described = [item for one in documents for item in one.described(memories)]
        labels = [flags for one in documents for flags in one.labels()]
        states = list(chain.from_iterable(self._states[number] for number in numbers))
        with seeded(self.seed):
            head = Head(self.encoder.width).to(self.encoder.device)
            weights = {name: torch.tensor(array) for name, array in self.base.head.items()}
            epochs, rate = AFRESH if head.load_state_dict(weights, strict=False).missing_keys else NUDGE
            schedule = Schedule(min(epochs * -(-len(labels) // _BATCH), _MOST_STEPS), _BATCH, rate)
            train(head, described, labels, lambda rows: torch.cat([states[row] for row in rows]), schedule)
        return replace(self.base, head=head.weights(), memories=memories)

    def logits(self, style: Style, numbers: Sequence[int]) -> dict[int, list[np.ndarray]]:
        """The logits of each passage of some of the documents."""
        head = Head.of(style.head).to(self.encoder.device)
        return {
            number: head.logits(self._states[number], self.documents[number].described(style.memories))
            for number in numbers
        }
