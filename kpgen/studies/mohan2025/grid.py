"""A grid file, checked and expanded into cells. docs/paper-a.md describes the format."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, ValidationError

from kpgen import paths
from kpgen.corpus.loading import is_name
from kpgen.names import named
from kpgen.studies.mohan2025 import labels
from kpgen.studies.mohan2025.cell import Cell, Model, Strict, Temperature
from kpgen.studies.parameters import ConventionName, Count, explained

_Several = (BeforeValidator(lambda value: value if isinstance(value, list) else [value]), Field(min_length=1))


class Data(Strict):
    name: str
    split: str = "test"
    gold: str | None = None
    limit: PositiveInt | None = None
    label: str = ""


class Block(Strict):
    """One cell for every combination of its models, datasets, prompts, temperatures and seeds."""

    models: Annotated[list[Model], *_Several]
    datasets: Annotated[list[Data], *_Several]
    prompts: Annotated[list[str], *_Several] = Field(["baseline"])
    temperatures: Annotated[list[Temperature], *_Several] = Field([0.8])
    seeds: Annotated[list[int], *_Several] = Field([0])
    limit: PositiveInt | None = None
    n: Count = 10
    search: Literal["sample", "beam"] = "sample"
    max_tokens: PositiveInt = 500
    stop_loops: bool = True
    examples: NonNegativeInt = 0
    examples_from: str = "builtin"


class _File(Block):
    convention: ConventionName = "standard"
    subset: PositiveInt = 2000
    also: list[dict[str, Any]] = Field(default_factory=list)


@dataclass(frozen=True)
class Grid:
    """The cells of a grid file, with each model's together so that it is loaded once."""

    cells: list[Cell]
    convention: str
    subset: int  # the number of documents in Table 8


def read_grid(name_or_path: str | Path) -> Grid:
    """A shipped grid by its name, or a YAML file. Nothing is downloaded or loaded."""
    shipped = {path.stem: path for path in sorted((paths.BUNDLED / "grids").glob("*.yaml"))}
    path = Path(name_or_path).expanduser()
    if str(name_or_path) in shipped or not (path.suffix or path.is_file()):
        path = named("grid", str(name_or_path), shipped)
    try:
        with path.open("rb") as file:
            top = _File.model_validate(yaml.load(file, _NoRepeats))
        blocks = [top, *(_overridden(top, changes) for changes in top.also)]
        return Grid(_cells(blocks, path.parent), top.convention, top.subset)
    except ValidationError as error:
        faults = (explained(fault, ".".join(map(str, fault["loc"]))) for fault in error.errors())
        raise ValueError(f"in {path}: {' '.join(faults)}") from None
    except (ValueError, yaml.YAMLError) as error:
        raise ValueError(f"in {path}: {error}") from None


class _NoRepeats(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, which would drop part of a grid unseen."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"{name!r} is set twice. Keep one.")
        return super().construct_mapping(node, deep)


def _overridden(top: _File, changes: dict[str, Any]) -> Block:
    """An entry of `also`. A model or dataset that it only names keeps its settings from the top."""
    block = Block.model_validate({name: getattr(top, name) for name in Block.model_fields} | changes)
    update = {}
    for axis in ("models", "datasets"):
        known = {name: entry for entry in reversed(getattr(top, axis)) for name in (entry.name, entry.label)}
        update[axis] = [
            known.get(entry.name, entry) if entry.model_fields_set == {"name"} else entry
            for entry in getattr(block, axis)
        ]
    return block.model_copy(update=update)


def _cells(blocks: list[Block], folder: Path) -> list[Cell]:
    def beside(name: str, is_data: bool = False) -> str:
        """A file or folder is looked for beside the grid file, and then in the working folder."""
        path = folder / Path(name).expanduser()
        found = (path.suffix and path.is_file()) or (path / "config.json").is_file()
        found = found or (is_data and path.is_dir() and not is_name(name))
        return str(path.absolute()) if found else name

    several = len({temperature for block in blocks for temperature in block.temperatures}) > 1
    cells: dict[tuple[Any, ...], Cell] = {}
    for block in blocks:
        axes = block.models, block.datasets, block.prompts, block.temperatures, block.seeds
        for model, data, prompt, temperature, seed in product(*axes):
            cell = Cell(
                model=model.model_copy(update={"name": beside(model.name)}),
                model_label=f"{model.title}, T={temperature:g}" if several else model.title,
                dataset=beside(data.name, is_data=True),
                dataset_label=data.label or labels.dataset_label(data.name, data.split),
                split=data.split,
                gold=data.gold,
                limit=min(filter(None, [data.limit or block.limit, model.limit]), default=None),
                prompt=beside(prompt),
                temperature=temperature,
                seed=seed,
                n=block.n,
                search=block.search,
                max_tokens=block.max_tokens,
                stop_loops=block.stop_loops,
                examples=block.examples,
                examples_from=beside(block.examples_from),
            )
            cell.check()
            place = (cell.model_label, cell.dataset_label, cell.row("single"), seed)
            cells[place] = _one_of_two(cells.get(place, cell), cell)
    _check_pairs(cells.values())
    order = list(dict.fromkeys(cell.model.name for cell in cells.values()))
    return sorted(cells.values(), key=lambda cell: order.index(cell.model.name))


def _one_of_two(first: Cell, second: Cell) -> Cell:
    """Cells that would fill one place in the tables may differ only in `n`: more samples include fewer."""
    if (first if first.search == "beam" else replace(first, n=second.n)) != second:
        raise ValueError(
            f"two different cells are both called {first.title!r}. "
            "Give the models or datasets each their own `label`."
        )
    return max(first, second, key=lambda cell: cell.n)


def _check_pairs(cells: Iterable[Cell]) -> None:
    """One label means one model or one dataset, and a model's rows are compared on the same documents."""
    seen: dict[str, Any] = {}
    for cell in cells:
        meanings = {
            f"the model {cell.model_label!r}": (cell.model.name, cell.model.backend, cell.model.mode),
            f"the dataset {cell.dataset_label!r}": (cell.dataset, cell.split, cell.gold),
            f"the limit of {cell.dataset_label!r} for {cell.model_label!r}": cell.limit,
        }
        for what, meaning in meanings.items():
            if seen.setdefault(what, meaning) != meaning:
                raise ValueError(f"{what} is both {seen[what]} and {meaning}. Give each its own `label`.")
