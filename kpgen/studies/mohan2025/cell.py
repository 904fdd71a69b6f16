"""One cell of a study: a model prompted in one way on one dataset."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from kpgen.corpus.loading import check_source, is_name
from kpgen.generation.backend import BackendName, Mode
from kpgen.generation.examples import draw_examples
from kpgen.generation.prompts import user_template
from kpgen.names import check_name
from kpgen.studies.documents import load_labelled
from kpgen.studies.mohan2025 import labels

Temperature = Annotated[float, Field(ge=0)]
Dtype = Literal["auto", "float32", "bfloat16", "float16"]
_PASSED_ON = ("prompt", "n", "temperature", "seed", "search", "max_tokens", "stop_loops")  # to `generate`


class Strict(BaseModel):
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


class Model(Strict):
    name: str = Field(min_length=1)
    label: str = ""
    backend: BackendName = "local"
    mode: Mode = "exact"
    prefill: str | None = None
    revision: str | None = None
    dtype: Dtype = "auto"
    device: str = "auto"
    limit: PositiveInt | None = None  # for a costly model: at most this many documents of any dataset

    @property
    def title(self) -> str:
        return self.label or Path(self.name).name + " (fast)" * (self.mode == "fast")


@dataclass(frozen=True)
class Cell:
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

    @property
    def title(self) -> str:
        return f"{self.model_label} | {self.dataset_label} | {self.row('single')} | seed {self.seed}"

    @property
    def name(self) -> str:
        """The model, with whatever departs from the zero-shot baseline."""
        departures = self.row("single").removeprefix(labels.BASELINE).removeprefix(", ")
        return ", ".join(filter(None, [self.model_label, departures]))

    @property
    def benchmark(self) -> str:
        return labels.benchmark_of(self.dataset, self.split)

    @property
    def shots(self) -> str:
        """The examples as a row's label names them, or "" for none."""
        sources = {"builtin": "built-in", "train": "training"}
        source = sources.get(self.examples_from, Path(self.examples_from).name)
        return f"{self.examples} {source} example{'s' * (self.examples > 1)}" if self.examples else ""

    def row(self, method: str) -> str:
        return labels.row_label(method, self.prompt, self.search, self.shots)

    def drawn_at(self, temperature: float) -> "Cell":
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
        if self._pool != "builtin":
            check_source(self._pool, "train")

    def documents(self) -> pd.DataFrame:
        return load_labelled(self.dataset, self.split, self.limit, gold=self.gold)

    def arguments(self, docs: pd.DataFrame) -> dict[str, Any]:
        """The cell's call of `generate`."""
        return self.model.model_dump(exclude={"name", "label", "limit"}) | {
            "docs": docs,
            "model": self.model.name,
            "examples": self.examples and draw_examples(self._pool, self.examples, docs),
            **{name: getattr(self, name) for name in _PASSED_ON},
        }

    @property
    def _pool(self) -> str:
        return self.dataset if self.examples_from == "train" else self.examples_from
