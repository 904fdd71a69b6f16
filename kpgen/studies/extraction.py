"""The parameters of `kpgen run extraction`."""

from pathlib import Path
from typing import Any, Self

from pydantic import PositiveInt, field_validator, model_validator

from kpgen.corpus.loading import check_source
from kpgen.extraction.part_of_speech import DEFAULT_PIPELINE
from kpgen.extraction.stop_words import added_words
from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.parameters import ConventionName
from kpgen.studies.popova2024.datasets import ALL
from kpgen.studies.systems import load


class Parameters(LabelledParameters):
    study = "extraction"
    late = (*LabelledParameters.late, "model", "backend", "mode", "n")

    stop_words: str = "extended"
    pipeline: str = DEFAULT_PIPELINE
    embedrank: bool = False
    # These two concern only the comparison with a language model.
    model_limit: PositiveInt | None = 100
    convention: ConventionName = "standard"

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
        elif self.samples or self.gold or load(self.systems)[1]:
            raise ValueError(
                "a file of samples or predictions, or a gold column, belongs to one dataset. "
                "Name it instead of 'all'."
            )
        return self

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `extract`."""
        return self.model_dump(include={"stop_words", "pipeline"})

    def steps(self, notebooks: list[Path]) -> list[Path]:
        """The last notebook is the comparison with a language model."""
        return notebooks if self.model or self.samples else notebooks[:-1]
