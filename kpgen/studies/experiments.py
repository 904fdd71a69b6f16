"""The parameters of `kpgen run experiments`: a grid of models, prompts and datasets."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from kpgen.studies.generation import Rounding
from kpgen.studies.mohan2025 import labels
from kpgen.studies.mohan2025.grid import read_grid
from kpgen.studies.mohan2025.rankers import RankerName
from kpgen.studies.parameters import ConventionName, StudyParameters


class Parameters(StudyParameters):
    study = "experiments"
    late = (*StudyParameters.late, "encoder", "ranker")

    grid: str = "sample"
    dry_run: bool = False
    convention: ConventionName | None = None
    rounding: Rounding = "half-up"
    encoder: str | None = None
    ranker: RankerName | None = None

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        labels.check_systems(self.systems, [cell.name for cell in read_grid(self.grid).cells])
        return self

    @property
    def scoring(self) -> str:
        """The convention in force: the parameter's, or else the grid's."""
        return self.convention or read_grid(self.grid).convention

    def identity(self) -> dict[str, Any]:
        grid = read_grid(self.grid)
        cells = [asdict(cell) | {"model": cell.model.model_dump()} for cell in grid.cells]
        return super().identity() | {"cells": cells, "convention": self.scoring, "subset": grid.subset}

    def steps(self, notebooks: list[Path]) -> list[Path]:
        return notebooks[:1] if self.dry_run else notebooks
