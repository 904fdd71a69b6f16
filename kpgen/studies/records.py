"""The parameters of `kpgen run records`."""

import os
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import NonNegativeInt, PositiveInt, field_validator, model_validator

from kpgen.corpus.loading import check_source, is_name
from kpgen.readers.listing import list_files
from kpgen.studies.dataset import DatasetParameters
from kpgen.studies.parameters import File
from kpgen.tagging import phrase_map
from kpgen.tagging.tag import Tagger, settings_among
from kpgen.tagging.term_lists import file_or_terms


class Parameters(DatasetParameters):
    study = "records"

    id_column: str | None = None
    title_column: str | None = None
    abstract_column: str | None = None
    gold: str | None = None
    encoding: str | None = None
    style: str | None = None
    method: str | None = None
    learn: bool = False
    fill: bool = False
    device: str = Tagger.device
    any_language: bool = False
    top: PositiveInt | None = None
    absent: NonNegativeInt | None = None
    min_words: PositiveInt = Tagger.min_words
    max_words: PositiveInt | None = None
    present_only: bool = False
    exclude: tuple[str, ...] = ()
    vocabulary: File | None = None
    keep_unlisted: bool = False
    label_language: str | None = None
    map_size: int = phrase_map.SIZE
    table_format: Literal["xlsx", "csv", "tsv", "jsonl", "ris", "bib"] = "xlsx"

    @field_validator("dataset")
    @classmethod
    def _several(cls, dataset: str | list[str]) -> str | list[str]:
        """`a.csv,b.csv` is two files, unless one has that name."""
        if isinstance(dataset, str) and "," in dataset and not os.path.exists(os.path.expanduser(dataset)):  # noqa: PTH110, PTH111 (Path fails on a long list)
            return [name.strip() for name in dataset.split(",") if name.strip()]
        return dataset

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if isinstance(self.dataset, str):
            check_source(self.dataset, self.split)
        else:
            list_files(self.dataset)
        phrase_map.check_size(self.map_size)
        Tagger(**self.settings)
        return self

    def steps(self, notebooks: list[Path]) -> list[Path]:
        return notebooks if self.systems else notebooks[:1]

    @property
    def is_whole_files(self) -> bool:
        """Whether `tag_files` can read the dataset as it is, unlike a benchmark or a subset."""
        return not (self.limit or (isinstance(self.dataset, str) and is_name(self.dataset)))

    @property
    def long_format(self) -> str:
        return "csv" if self.table_format in ("ris", "bib") else self.table_format

    @property
    def columns(self) -> dict[str, Any]:
        """The keywords that tell `kpgen.load` and `kpgen.tag_files` how to read the records."""
        names = {"id": self.id_column, "title": self.title_column, "abstract": self.abstract_column}
        return names | {"gold": self.gold, "encoding": self.encoding}

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of `kpgen.tag`."""
        return settings_among(self.model_dump()) | {
            "exclude": [item for value in self.exclude for item in file_or_terms(value)],
            "generation": self.model_dump(include={"backend", "mode", "n", "seed"}) if self.model else None,
        }
