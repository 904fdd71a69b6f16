"""The parameters of `kpgen run records`, and the job that they describe."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import PositiveInt, model_validator

from kpgen.corpus.loading import check_source, is_name, load
from kpgen.readers.listing import list_files
from kpgen.studies.dataset import DatasetParameters
from kpgen.studies.parameters import File
from kpgen.tagging.tag import Tagger
from kpgen.tagging.tag_files import Summary, tag_files
from kpgen.tagging.term_lists import file_or_terms

_CONTROLS = {
    *("style", "method", "model", "samples", "device", "any_language"),
    *("top", "min_words", "max_words", "present_only", "vocabulary", "keep_unlisted"),
}


class Parameters(DatasetParameters):
    study = "records"

    id_column: str | None = None
    title_column: str | None = None
    abstract_column: str | None = None
    style: str | None = None
    method: str | None = None
    device: str = "auto"
    any_language: bool = False
    top: PositiveInt | None = None
    min_words: PositiveInt = 1
    max_words: PositiveInt | None = None
    present_only: bool = False
    exclude: tuple[str, ...] = ()
    vocabulary: File | None = None
    keep_unlisted: bool = False
    table_format: Literal["xlsx", "csv", "tsv", "jsonl"] = "xlsx"

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if isinstance(self.dataset, str):
            check_source(self.dataset, self.split)
        else:
            list_files(self.dataset)
        Tagger(**self._options())
        return self

    def tag(self) -> Summary:
        """Write the tagged table, the table of phrases and the report into the run's folder."""
        columns: dict[str, Any] = {
            "id": self.id_column,
            "title": self.title_column,
            "abstract": self.abstract_column,
        }
        source: str | list[str] | Path = self.dataset
        if self.limit or (isinstance(self.dataset, str) and is_name(self.dataset)):
            # The job reads files, so a benchmark or a subset becomes one.
            docs = load(self.dataset, self.split, self.limit, self.seed, **columns)
            source, columns = self.folder / f"{docs.attrs['name']}.jsonl", {}
            docs.drop(columns="source_id").to_json(source, orient="records", lines=True, date_format="iso")
        return tag_files(
            source,
            self.folder / f"tagged.{self.table_format}",
            long=self.folder / f"phrases.{self.table_format}",
            report=self.folder / "report.html",
            **columns,
            **self._options(),
        )

    def _options(self) -> dict[str, Any]:
        """The keywords of `kpgen.tag`."""
        return self.model_dump(include=_CONTROLS) | {
            "exclude": [item for value in self.exclude for item in file_or_terms(value)],
            "generation": self.model_dump(include={"backend", "mode", "n", "seed"}) if self.model else None,
        }
