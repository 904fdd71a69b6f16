"""The parameters of `kpgen run extending`."""

from kpgen.generation.plan import DEFAULT_MODEL
from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.parameters import ConventionName


class Parameters(LabelledParameters):
    study = "extending"

    model: str = DEFAULT_MODEL
    convention: ConventionName = "standard"
