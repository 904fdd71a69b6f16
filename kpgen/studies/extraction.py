"""The parameters of `kpgen run extraction`."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import NonNegativeInt, PositiveInt, field_validator, model_validator

from kpgen.corpus.loading import check_source
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.extraction.stop_words import added_words
from kpgen.extraction.tagger import DEFAULT_PIPELINE
from kpgen.generation.backend import BackendName, Mode
from kpgen.generation.generate import DEFAULT_MODEL
from kpgen.studies.paper_b.datasets import ALL
from kpgen.studies.parameters import Count, File, StudyParameters, one_of


class Parameters(StudyParameters):
    study = "extraction"

    dataset: str = "sample"
    split: str = "test"
    limit: PositiveInt | None = None
    seed: NonNegativeInt = 0
    gold: str | None = None
    stop_words: str = "extended"
    pipeline: str = DEFAULT_PIPELINE
    # The rest concerns only the comparison with a language model.
    model: str | None = DEFAULT_MODEL
    backend: BackendName = "local"
    mode: Mode = "exact"
    n: Count = 10
    model_limit: PositiveInt | None = 100
    samples: File | None = None
    convention: Annotated[str, one_of("convention", CONVENTIONS)] = "standard"

    @field_validator("stop_words")
    @classmethod
    def _readable(cls, stop_words: str) -> str:
        added_words(stop_words)
        return stop_words

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.dataset != ALL:
            check_source(self.dataset, self.split)
        elif self.split != "test":
            raise ValueError(
                f"paper B's six sets are test splits. Name one dataset for split {self.split!r}."
            )
        elif self.samples or self.gold:
            raise ValueError(
                "a file of samples or a gold column belongs to one dataset. Name it instead of 'all'."
            )
        return self

    @property
    def source(self) -> str:
        """Whose the samples are, for a caption."""
        return (
            f"those of {Path(self.samples).name}"
            if self.samples
            else f"{self.n} from {self.model}, {self.mode} mode"
        )

    def steps(self, notebooks: list[Path]) -> list[Path]:
        """The last notebook is the comparison with a language model."""
        return notebooks if self.model or self.samples else notebooks[:-1]
