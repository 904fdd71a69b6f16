"""What every study's parameters share: how they are read, checked and turned into a folder."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import repeat
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Self, Union, get_args, get_origin

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from kpgen import paths
from kpgen.corpus.listing import list_files
from kpgen.corpus.loading import check_source, is_name
from kpgen.generation.fingerprint import fingerprint
from kpgen.generation.generate import MAX_SAMPLES
from kpgen.names import named, unknown

# These decide which documents a benchmark's name stands for, and which server a model's name.
_SETTINGS = ("KPGEN_DATA", "OPENAI_BASE_URL")
_DOCUMENTS = ("dataset", "train", "examples_from")  # these may name a folder, or one file of a pair


def _existing(file: str) -> str:
    if not Path(file).expanduser().is_file():
        raise ValueError(f"there is no file {Path(file).absolute()}.")
    return file


Count = Annotated[int, Field(ge=1, le=MAX_SAMPLES)]
Dataset = Annotated[str, AfterValidator(lambda source: check_source(source))]
File = Annotated[str, AfterValidator(_existing)]


def one_of(what: str, choices: Iterable[str]) -> AfterValidator:
    """The check in `Annotated[str, one_of("convention", CONVENTIONS)]`."""
    names = {name: name for name in choices}
    return AfterValidator(lambda name: named(what, name, names))


class StudyParameters(BaseModel):
    """The base of `Parameters` in each module of `kpgen.studies`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    study: ClassVar[str]
    out: str | None = None

    @classmethod
    def check(cls, values: Mapping[str, Any]) -> Self:
        """Validated parameters, or a ValueError of one line that says what is wrong with each."""
        for name in values:
            if name not in cls.model_fields:
                raise unknown("parameter", name, cls.model_fields)
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise ValueError(" ".join(dict.fromkeys(map(_explain, error.errors())))) from None

    @field_validator("*", mode="before")
    @classmethod
    def _read(cls, value: Any, info: ValidationInfo) -> Any:
        """Read a value as the field's type asks, since a command line gives only text."""
        kinds = set(_kinds(cls.model_fields[str(info.field_name)].annotation))
        if isinstance(value, bool) and bool not in kinds:
            raise ValueError(f"{value} is not a number or a name.")
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if isinstance(value, str):
            if NoneType in kinds and value.lower() in ("none", "null"):
                return None
            if int in kinds and value.isdecimal():
                return int(value)
            if kinds & {list, tuple, dict} and value.startswith(("[", "{")):
                try:
                    return yaml.load(value, yaml.BaseLoader)  # leaves `007` and `no` as text
                except yaml.YAMLError:
                    raise ValueError(f"cannot read {value!r}. Write a list as a,b or [a, b].") from None
        if kinds & {list, tuple} and isinstance(value, str | int | float) and type(value) not in kinds:
            return [item.strip() for item in value.split(",")] if isinstance(value, str) else [value]
        return value

    def steps(self, notebooks: list[Path]) -> list[Path]:
        """Those of the study's notebooks that `kpgen run` executes."""
        return notebooks

    def identity(self) -> dict[str, Any]:
        """What tells this run from another. Extend it where a named file names further files."""
        return self.model_dump(mode="json", exclude={"out"})

    @cached_property
    def folder(self) -> Path:
        """Where the run's notebooks, tables and figures go: the changed parameters, then a hash of all."""
        identity = self.identity()
        parent = (Path(self.out).expanduser() if self.out else paths.runs()).absolute()
        contents = [
            _documents_fingerprint(text, parent) if name in _DOCUMENTS else _fingerprint(text)
            for name, text in _texts(identity)
        ]
        settings = [os.environ.get(name, "") for name in _SETTINGS]
        digest = hashlib.sha256(json.dumps([identity, contents, settings], sort_keys=True).encode())
        changed = self.model_dump(mode="json", exclude={"out"}, exclude_defaults=True)
        words = "_".join([self.study, *(f"{name}-{_slug(value)}" for name, value in changed.items())])
        return parent / f"{words[:64]}_{digest.hexdigest()[:10]}"


def _kinds(annotation: Any) -> Iterator[Any]:
    """The outermost types that an annotation admits: `list` and `NoneType` for `list[int] | None`."""
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _kinds(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _kinds(member)
    else:
        yield origin or annotation


def _explain(error: Any) -> str:
    where = f"parameter {error['loc'][0]}: " if error["loc"] else ""
    if error["type"] == "value_error":
        return f"{where}{error['ctx']['error']}"
    problem = f"{where}{error['msg'].removeprefix('Input ')}, not {error['input']!r:.80}."
    if error["type"] == "string_type" and isinstance(error["input"], int | float):
        return f"{problem} Quote it, or give it to papermill with -r, since -p turns 007 into 7."
    return problem


def _texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text within `value`, and the name of its setting."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, list | dict):
        for own, item in value.items() if isinstance(value, dict) else zip(repeat(name), value):
            yield from _texts(item, own)


def _documents_fingerprint(source: str, results: Path) -> list[tuple[str, str | None]]:
    """The name and hash of each file that `load` would read. A benchmark's name has none."""
    path = Path(source).expanduser().resolve()
    if is_name(source) or not path.exists():
        return []
    if results.resolve().is_relative_to(path):
        raise ValueError(f"results in {results} would be read as part of {path}. Put `out` elsewhere.")
    return [(os.path.relpath(file, path), _fingerprint(str(file))) for file in list_files(path)]


def _fingerprint(text: str) -> str | None:
    """A hash of the file or the model's folder that `text` names."""
    try:
        path = Path(text).expanduser()
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        if text and (path / "config.json").is_file():
            return fingerprint(path)
    except (OSError, RuntimeError):  # not every text can be a path: too long, or `~` and no user's name
        pass
    return None


def _slug(value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    last_parts = "+".join(re.split(r"[/\\]", str(item).rstrip("/\\"))[-1] for item in items)
    return re.sub(r"[^A-Za-z0-9.+]+", "-", last_parts).strip("-.")[:28]
