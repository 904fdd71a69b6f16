"""The parameters of `kpgen run errors`."""

from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.parameters import ConventionName, RankerName, StyleName


class Parameters(LabelledParameters):
    study = "errors"

    model: str | None = None
    style: StyleName | None = "author"
    ranker: RankerName | None = "multipartiterank"
    by: str | None = None
    convention: ConventionName = "standard"
