"""The parameters of `kpgen run experiments`: a grid of models, prompts and datasets."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import field_validator

from kpgen.studies.mohan2025.grid import read_grid
from kpgen.studies.parameters import StudyParameters


class Parameters(StudyParameters):
    study = "experiments"

    grid: str = "sample"
    dry_run: bool = False
    encoder: str | None = None

    @field_validator("grid")
    @classmethod
    def _readable(cls, grid: str) -> str:
        read_grid(grid)
        return grid

    def identity(self) -> dict[str, Any]:
        grid = read_grid(self.grid)
        cells = [asdict(cell) | {"model": cell.model.model_dump()} for cell in grid.cells]
        return super().identity() | {"cells": cells, "convention": grid.convention, "subset": grid.subset}

    def steps(self, notebooks: list[Path]) -> list[Path]:
        return notebooks[:1] if self.dry_run else notebooks
