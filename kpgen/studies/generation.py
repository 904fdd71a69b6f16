"""The parameters of `kpgen run generation`: one model and one prompt on one dataset, stage by stage."""

from typing import Annotated, Self

from pydantic import AfterValidator, NonNegativeInt, PositiveInt, model_validator

from kpgen.aggregation import ROUNDINGS
from kpgen.generation.plan import DEFAULT_MODEL
from kpgen.generation.prompts import DEFAULT_PROMPT
from kpgen.names import check_name
from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.mohan2025 import labels
from kpgen.studies.mohan2025.grid import Dtype, GridCell, Model, Temperature, TopP
from kpgen.studies.mohan2025.rankers import RankerName
from kpgen.studies.parameters import ConventionName

Rounding = Annotated[str, AfterValidator(lambda name: check_name("rounding", name, ROUNDINGS))]


class Parameters(LabelledParameters):
    study = "generation"
    late = (*LabelledParameters.late, "ranker")

    convention: ConventionName = "standard"
    rounding: Rounding = "half-up"
    ranker: RankerName | None = None
    model: str = DEFAULT_MODEL
    revision: str | None = None
    dtype: Dtype = "auto"
    device: str = "auto"
    prompt: str | None = None
    system: str | None = None
    prefill: str | None = None
    examples: NonNegativeInt = 0
    examples_from: str = "builtin"
    temperature: Temperature = 0.8
    top_p: TopP = 1.0
    max_tokens: PositiveInt = 500
    stop_loops: bool = True
    greedy: bool = True

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        self.cell.check()
        labels.check_systems(self.systems, [self.cell.name, self.cell.model.title])
        return self

    @property
    def ignored(self) -> list[str]:
        """The settings that were changed in vain, since the samples are stored."""
        used = {"out", "dataset", "split", "limit", "gold", "samples", "seed", *self.late}
        return list(self.model_dump(exclude=used, exclude_defaults=True)) if self.samples else []

    @property
    def cell(self) -> GridCell:
        """This run as a grid would describe it."""
        shared = self.model_dump(include=set(GridCell.__dataclass_fields__) - {"model"})
        shared["prompt"] = prompt = self.prompt or DEFAULT_PROMPT
        model = Model(
            name=self.model, **self.model_dump(include=set(Model.model_fields) - {"limit", "samples"})
        )
        return GridCell(
            model=model,
            model_label=self.source if self.samples else labels.model_label(model.title, prompt),
            dataset_label=labels.dataset_label(self.dataset, self.split),
            search="sample",
            **shared,
        )
