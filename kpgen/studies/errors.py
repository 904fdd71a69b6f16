"""The parameters of `kpgen run errors`."""

from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.parameters import ConventionName


class Parameters(LabelledParameters):
    study = "errors"

    model: str | None = None
    style: str | None = "author"
    ranker: str | None = "multipartiterank"
    by: str | None = None
    convention: ConventionName = "standard"
