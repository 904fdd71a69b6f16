"""A grid file, checked and expanded into cells. docs/paper-a.md describes the format."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from kpgen import paths
from kpgen.corpus.documents import labelled, subset
from kpgen.corpus.loading import check_source, is_name, load
from kpgen.generation.backend import BackendName, Mode
from kpgen.generation.examples import draw_examples
from kpgen.generation.plan import is_random
from kpgen.generation.prompts import role, user_template
from kpgen.names import check_name, named
from kpgen.studies.mohan2025 import labels
from kpgen.studies.parameters import ConventionName, Count, explained

Temperature = Annotated[float, Field(ge=0)]
TopP = Annotated[float, Field(gt=0, le=1)]
Dtype = Literal["auto", "float32", "bfloat16", "float16"]
_Several = (BeforeValidator(lambda value: value if isinstance(value, list) else [value]), Field(min_length=1))


class _Strict(BaseModel):
    """Part of a grid file. An unknown name is an error, and a bare name stands for `{name: ...}`."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_names(cls, values: Any) -> Any:
        if isinstance(values, str) and "name" in cls.model_fields:
            return {"name": values}
        if not isinstance(values, dict):
            raise ValueError(
                f"expected settings such as `{next(iter(cls.model_fields))}: ...`, not {values!r:.60}."
            )
        for name in values:
            check_name("setting", name, cls.model_fields)
        return values


class Model(_Strict):
    name: str = Field(min_length=1)
    label: str = ""
    backend: BackendName = "local"
    mode: Mode = "exact"
    top_p: TopP = 1.0
    system: str | None = None
    prefill: str | None = None
    revision: str | None = None
    dtype: Dtype = "auto"
    device: str = "auto"
    limit: PositiveInt | None = None  # for a costly model: at most this many documents of any dataset
    samples: str | None = None  # a file of its stored samples, so that nothing is generated

    @property
    def title(self) -> str:
        return self.label or Path(self.name).name + " (fast)" * (self.mode == "fast")


class _Dataset(_Strict):
    name: str
    split: str = "test"
    gold: str | None = None
    limit: PositiveInt | None = None
    label: str = ""


class _Block(_Strict):
    """One cell for every combination of its models, datasets, prompts, temperatures and seeds."""

    models: Annotated[list[Model], *_Several]
    datasets: Annotated[list[_Dataset], *_Several]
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


class _File(_Block):
    convention: ConventionName = "standard"
    subset: PositiveInt = 2000
    also: list[dict[str, Any]] = Field(default_factory=list)


@dataclass(frozen=True)
class GridCell:
    """One model, prompted in one way, on one dataset with one seed."""

    model: Model
    model_label: str
    dataset: str
    dataset_label: str
    split: str
    gold: str | None
    limit: int | None
    prompt: str
    temperature: float
    seed: int
    n: int
    search: str
    max_tokens: int
    stop_loops: bool
    examples: int
    examples_from: str  # "builtin", "train" for the dataset's own training split, a benchmark or a file
    stem: str = ""  # of its files in a run's folder

    @property
    def key(self) -> tuple[str, str, str, int]:
        """Its place in the tables: model, dataset, prompt and seed."""
        return self.model_label, self.dataset_label, self.row(labels.BASELINE), self.seed

    @property
    def title(self) -> str:
        return "{} | {} | {} | seed {}".format(*self.key)

    @property
    def setting(self) -> str:
        """What the cells share whose rows can be tested against each other."""
        return f"{self.model_label} on {self.dataset_label}, seed {self.seed}"

    @property
    def name(self) -> str:
        """The model, with whatever departs from the zero-shot baseline."""
        return ", ".join(filter(None, [self.model_label, self.variant]))

    @property
    def benchmark(self) -> str:
        return labels.benchmark_of(self.dataset, self.split)

    @property
    def source(self) -> tuple[str, str, str | None, int | None]:
        """Equal in cells that have the same documents."""
        return self.dataset, self.split, self.gold, self.limit

    @property
    def request(self) -> GridCell:
        """Equal in cells that share their samples in the store."""
        same = replace(self, model_label="", stem="")
        return same if is_random(self.search, self.temperature) else replace(same, temperature=0, seed=0)

    @property
    def example_pool(self) -> str:
        return self.dataset if self.examples_from == "train" else self.examples_from

    @property
    def variant(self) -> str:
        """Whatever departs from sampling the zero-shot baseline prompt, or ""."""
        prompt = labels.PROMPTS.get(role(self.prompt), f"Prompt {Path(self.prompt).name}")
        sources = {"builtin": "built-in", "train": "training"}
        source = sources.get(self.examples_from, Path(self.examples_from).name)
        departures = {
            prompt: role(self.prompt) != "baseline",
            f"{self.examples} {source} example{'s' * (self.examples > 1)}": self.examples > 0,
            labels.BEAMS: self.search == "beam",
        }
        return ", ".join(words for words, applies in departures.items() if applies)

    def row(self, method: str) -> str:
        """The label of a method's row. As in the paper, one sample of a prompt goes by the prompt's name."""
        is_implied = method == labels.BASELINE and role(self.prompt) != "baseline"
        return ", ".join(filter(None, ["" if is_implied else method, self.variant]))

    def columns(self) -> dict[str, Any]:
        """What describes the cell in a table of scores."""
        same = ("benchmark", "variant", "search", "temperature", "examples", "seed")
        own = {"model": self.model_label, "dataset": self.dataset_label, "prompt": Path(self.prompt).name}
        return own | {name: getattr(self, name) for name in same}

    def documents(self) -> pd.DataFrame:
        return subset(labelled(load(self.dataset, self.split, gold=self.gold)), self.limit)

    def settings(self, docs: pd.DataFrame) -> dict[str, Any]:
        """The cell's keywords of `generate`. No worked example is among `docs`."""
        same = ("prompt", "n", "temperature", "seed", "search", "max_tokens", "stop_loops")
        return self.model.model_dump(exclude={"name", "label", "limit", "samples"}) | {
            "model": self.model.name,
            "examples": self.examples and draw_examples(self.example_pool, self.examples, docs),
            **{name: getattr(self, name) for name in same},
        }

    def drawn_at(self, temperature: float) -> GridCell:
        """The cell as it was really run. A reasoning model may refuse every temperature but its own."""
        if self.search == "beam" or temperature == self.temperature:
            return self
        return replace(
            self, temperature=temperature, model_label=f"{self.model_label} (at T={temperature:g})"
        )

    def check(self) -> None:
        """Refuse whatever can be refused without downloading or loading anything."""
        check_source(self.dataset, self.split)
        user_template(self.prompt)
        if self.model.backend != "local" and (self.search == "beam" or self.model.mode == "fast"):
            what = "beam search" if self.search == "beam" else "fast mode"
            raise ValueError(f"{what} needs the local back end, and {self.model_label} has another.")
        if self.examples_from == "train" and not is_name(self.dataset):
            raise ValueError(f"{self.dataset} is a path, so has no training split. Name a file of examples.")
        if self.example_pool != "builtin":
            check_source(self.example_pool, "train")
        if self.model.samples and not Path(self.model.samples).is_file():
            raise ValueError(f"there is no file {Path(self.model.samples).absolute()}.")


@dataclass(frozen=True)
class Grid:
    """The cells of a grid file, with each model's together so that it is loaded once."""

    cells: list[GridCell]
    convention: str
    subset: int  # the number of documents in Table 8

    def finished(self, outcomes: Mapping[str, Mapping[str, Any]]) -> list[GridCell]:
        """The cells that a run's cells.json has samples for, each as it was really run."""
        done = (cell for cell in self.cells if "samples" in outcomes[cell.title])
        return [cell.drawn_at(outcomes[cell.title]["temperature"]) for cell in done]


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


def raise_failures(outcomes: Mapping[str, Mapping[str, Any]], folder: Path) -> None:
    """Raise the cause of each cell that failed, given a run's cells.json."""
    if causes := [
        f"  {title}: {found['failure']}\n" for title, found in outcomes.items() if "failure" in found
    ]:
        raise RuntimeError(
            f"{len(causes)} of {len(outcomes)} cells failed:\n{''.join(causes)}"
            f"Whatever the others gave is in {folder}. Run again to do only what is missing."
        )


def fullest(cells: list[GridCell], rows: Collection[str]) -> list[GridCell]:
    """The cells that give `rows`, for the one model, dataset and seed that has most of them."""
    settings: dict[str, list[GridCell]] = {}
    for cell in cells:
        if any(cell.row(method) in rows for method in labels.METHODS):
            settings.setdefault(cell.setting, []).append(cell)
    return max(settings.values(), key=len, default=[])


def plainest(cells: list[GridCell]) -> dict[str, list[GridCell]]:
    """For each dataset, one cell of each model: the zero-shot baseline where the grid has it."""
    found: dict[str, dict[str, GridCell]] = {cell.dataset_label: {} for cell in cells}
    for cell in sorted(cells, key=lambda cell: bool(cell.variant)):
        found[cell.dataset_label].setdefault(cell.model_label, cell)
    return {dataset: list(own.values()) for dataset, own in found.items()}


class _NoRepeats(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, which would drop part of a grid unseen."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"{name!r} is set twice. Keep one.")
        return super().construct_mapping(node, deep)


def _overridden(top: _File, changes: dict[str, Any]) -> _Block:
    """An entry of `also`. A model or dataset that it only names keeps its settings from the top."""
    block = _Block.model_validate({name: getattr(top, name) for name in _Block.model_fields} | changes)
    update = {}
    for axis in ("models", "datasets"):
        known = {name: entry for entry in reversed(getattr(top, axis)) for name in (entry.name, entry.label)}
        update[axis] = [
            known.get(entry.name, entry) if entry.model_fields_set == {"name"} else entry
            for entry in getattr(block, axis)
        ]
    return block.model_copy(update=update)


def _cells(blocks: list[_Block], folder: Path) -> list[GridCell]:
    def beside(name: str, is_data: bool = False) -> str:
        """A file or folder is looked for beside the grid file, and then in the working folder."""
        path = folder / Path(name).expanduser()
        found = (path.suffix and path.is_file()) or (path / "config.json").is_file()
        found = found or (is_data and path.is_dir() and not is_name(name))
        return str(path.absolute()) if found else name

    several = len({temperature for block in blocks for temperature in block.temperatures}) > 1
    cells: dict[tuple[Any, ...], GridCell] = {}
    for block in blocks:
        axes = block.models, block.datasets, block.prompts, block.temperatures, block.seeds
        for model, data, prompt, temperature, seed in product(*axes):
            files = {"name": beside(model.name), "samples": model.samples and beside(model.samples)}
            title = labels.model_label(model.title, prompt)
            cell = GridCell(
                model=model.model_copy(update=files),
                model_label=f"{title}, T={temperature:g}" if several else title,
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
            cells[cell.key] = _one_of_two(cells.get(cell.key, cell), cell)
    _check_pairs(cells.values())
    order = list(dict.fromkeys(cell.model.name for cell in cells.values()))
    ordered = sorted(cells.values(), key=lambda cell: order.index(cell.model.name))
    return [
        replace(cell, stem=f"{number:03}-{re.sub(r'[^A-Za-z0-9.]+', '-', cell.title)[:100]}")
        for number, cell in enumerate(ordered, 1)
    ]


def _one_of_two(first: GridCell, second: GridCell) -> GridCell:
    """Cells that would fill one place in the tables may differ only in `n`: more samples include fewer."""
    if (first if first.search == "beam" else replace(first, n=second.n)) != second:
        raise ValueError(
            f"two different cells are both called {first.title!r}. "
            "Give the models or datasets each their own `label`."
        )
    return max(first, second, key=lambda cell: cell.n)


def _check_pairs(cells: Iterable[GridCell]) -> None:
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
        if (file := cell.model.samples) and seen.setdefault(file, cell.title) != cell.title:
            raise ValueError(
                f"{file} cannot hold the samples of both {seen[file]!r} and {cell.title!r}. "
                "List its model in an entry of `also` that has one dataset, prompt, temperature and seed."
            )
