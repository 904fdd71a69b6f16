"""The parameters of `kpgen run selection`."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from kpgen.corpus.loading import check_source
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.generation.backend import BackendName, Mode
from kpgen.generation.generate import DEFAULT_MODEL
from kpgen.report.paper_a.labels import CONVENTION, benchmark_of
from kpgen.selection.learned.style import load_style
from kpgen.studies.parameters import Count, Dataset, File, StudyParameters, one_of

FEWEST = 6  # documents to fit on: one for each fold of `fit`, and one to spare


class Parameters(StudyParameters):
    study = "selection"

    dataset: Dataset = "sample"
    split: str = "test"
    limit: PositiveInt | None = None
    train: Dataset | None = None
    train_limit: Annotated[int, Field(ge=FEWEST)] = 500
    gold: str | None = None
    style: str | None = None
    samples: File | None = None
    model: str | None = DEFAULT_MODEL
    backend: BackendName = "local"
    mode: Mode = "exact"
    n: Count = 10
    convention: Annotated[str, one_of("convention", CONVENTIONS)] | None = None
    seed: NonNegativeInt = 0

    @field_validator("style")
    @classmethod
    def _loads(cls, style: str | None) -> str | None:
        if style is not None:
            load_style(style)
        return style

    @model_validator(mode="after")
    def _has_split(self) -> Self:
        check_source(self.dataset, self.split)
        return self

    @property
    def benchmark(self) -> str:
        """Paper A's name for the dataset, or "" if it has no results on it."""
        return benchmark_of(self.dataset, self.split)

    @property
    def rules(self) -> str:
        """The convention: by default paper A's on its benchmarks, so that its results compare."""
        return self.convention or (CONVENTION if self.benchmark else "standard")

    @property
    def generation(self) -> dict[str, Any] | None:
        """The keywords of `generate`, unless the run has a file of samples or no model."""
        if self.samples or not self.model:
            return None
        return self.model_dump(include={"model", "backend", "mode", "n", "seed"})

    @property
    def source(self) -> str:
        """Whose the samples are, for a caption."""
        return Path(self.samples).name if self.samples else f"{Path(str(self.model)).name}, n = {self.n}"
