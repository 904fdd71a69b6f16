"""The parameters of `kpgen run selection`."""

from typing import Annotated

from pydantic import Field

from kpgen.corpus.loading import training_split
from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.mohan2025.labels import CONVENTION, benchmark_of
from kpgen.studies.parameters import ConventionName, Dataset, StyleName

FEWEST = 6  # documents to fit on: one for each fold of `fit`, and one to spare


class Parameters(LabelledParameters):
    study = "selection"

    train: Dataset | None = None
    train_limit: Annotated[int, Field(ge=FEWEST)] = 500
    style: StyleName | None = None
    convention: ConventionName | None = None

    @property
    def training_source(self) -> tuple[str, str] | None:
        """The dataset and split to fit on, or None if half of the dataset must serve."""
        if self.train:
            return self.train, training_split(self.train) or "test"
        split = training_split(self.dataset)
        return (self.dataset, split) if split and split != self.split else None

    @property
    def benchmark(self) -> str:
        """Paper A's name for the dataset, or "" if it has no results on it."""
        return benchmark_of(self.dataset, self.split)

    @property
    def rules(self) -> str:
        """The convention: by default paper A's on its benchmarks, so that its results compare."""
        return self.convention or (CONVENTION if self.benchmark else "standard")
