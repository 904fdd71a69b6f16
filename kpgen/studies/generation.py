"""The parameters of the generation study: one model and one prompt on one dataset, stage by stage."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.generation.backend import BackendName, Mode
from kpgen.generation.generate import DEFAULT_MODEL
from kpgen.report.paper_a import labels
from kpgen.studies.paper_a.cell import Cell, Dtype, Model, Temperature
from kpgen.studies.parameters import Count, Dataset, File, StudyParameters, one_of


class Parameters(StudyParameters):
    study = "generation"

    dataset: Dataset = "sample"
    split: str = "test"
    limit: PositiveInt | None = None
    gold: str | None = None
    convention: Annotated[str, one_of("convention", CONVENTIONS)] = "standard"
    samples: File | None = None
    model: str = DEFAULT_MODEL
    backend: BackendName = "local"
    mode: Mode = "exact"
    revision: str | None = None
    dtype: Dtype = "auto"
    device: str = "auto"
    prompt: str = "baseline"
    prefill: str | None = None
    examples: NonNegativeInt = 0
    examples_from: str = "builtin"
    n: Count = 10
    temperature: Temperature = 0.8
    seed: int = 0
    max_tokens: PositiveInt = 500
    stop_loops: bool = True
    greedy: bool = True

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        self.cell.check()
        return self

    @property
    def cell(self) -> Cell:
        """This run as a grid would describe it."""
        shared = self.model_dump(include=set(Cell.__dataclass_fields__) - {"model"})
        model = Model(name=self.model, **self.model_dump(include=set(Model.model_fields) - {"limit"}))
        return Cell(
            model=model,
            model_label=Path(self.samples).name if self.samples else model.title,
            dataset_label=labels.dataset_label(self.dataset, self.split),
            search="sample",
            **shared,
        )
