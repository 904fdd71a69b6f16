"""The parameters that every study of one dataset has."""

from pathlib import Path
from typing import Any, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from kpgen.corpus.loading import check_source
from kpgen.generation.backend import BackendName, Mode
from kpgen.generation.plan import DEFAULT_MODEL
from kpgen.studies.parameters import Count, File, StudyParameters


class DatasetParameters(StudyParameters):
    """Which documents, and where a language model's samples of them come from."""

    dataset: str | list[str] = "sample"
    split: str = "test"
    limit: PositiveInt | None = None
    seed: NonNegativeInt = 0
    samples: File | None = None
    model: str | None = None
    backend: BackendName = "local"
    mode: Mode = "exact"
    n: Count = 10


class LabelledParameters(DatasetParameters):
    """Those of a study that scores against the documents' gold."""

    dataset: str = "sample"
    gold: str | None = None
    model: str | None = DEFAULT_MODEL

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        check_source(self.dataset, self.split)
        return self

    @property
    def generation(self) -> dict[str, Any] | None:
        """The keywords of `generate`, unless the run has a file of samples or no model."""
        if self.samples or not self.model:
            return None
        return self.model_dump(include={"model", "backend", "mode", "n", "seed"})

    @property
    def source(self) -> str:
        """Whose the samples are, for a caption."""
        if self.samples:
            return Path(self.samples).name
        return f"{Path(str(self.model)).name}, n = {self.n}" + ", fast mode" * (self.mode == "fast")
