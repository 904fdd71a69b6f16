"""The parameters of `kpgen run extending`."""

from typing import Self

from pydantic import model_validator

from kpgen.corpus.loading import check_source
from kpgen.generation.generate import DEFAULT_MODEL
from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.parameters import ConventionName


class Parameters(LabelledParameters):
    study = "extending"

    model: str = DEFAULT_MODEL
    convention: ConventionName = "standard"

    @model_validator(mode="after")
    def _has_split(self) -> Self:
        check_source(self.dataset, self.split)
        return self
