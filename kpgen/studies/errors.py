"""The parameters of `kpgen run errors`."""

from typing import Self

from pydantic import model_validator

from kpgen.corpus.loading import check_source
from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.parameters import ConventionName


class Parameters(LabelledParameters):
    study = "errors"

    model: str | None = None
    style: str | None = "author"
    ranker: str | None = "multipartiterank"
    by: str | None = None
    convention: ConventionName = "standard"

    @model_validator(mode="after")
    def _has_split(self) -> Self:
        check_source(self.dataset, self.split)
        return self
