"""What every study's parameters share: how they are read and checked."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, ClassVar, Self, Union, get_args, get_origin

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from kpgen import paths
from kpgen.corpus.loading import check_source
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.generation.plan import MAX_SAMPLES
from kpgen.names import check_name
from kpgen.studies.folder import RunFolder
from kpgen.studies.systems import checked, parse


def _existing(file: str) -> str:
    if not Path(file).expanduser().is_file():
        raise ValueError(f"there is no file {Path(file).absolute()}.")
    return file


def _style(name: str) -> str:
    from kpgen.styles.style import load_style

    load_style(name)  # now, and not after the stages before it
    return name


def _ranker(name: str) -> str:
    from kpgen.extraction.rankers import RANKERS  # slow to import

    return check_name("ranker", name.lower(), RANKERS)


StyleName = Annotated[str, AfterValidator(_style)]
RankerName = Annotated[str, AfterValidator(_ranker)]
Count = Annotated[int, Field(ge=1, le=MAX_SAMPLES)]
Dataset = Annotated[str, AfterValidator(lambda source: check_source(source))]
File = Annotated[str, AfterValidator(_existing)]
ConventionName = Annotated[str, AfterValidator(lambda name: check_name("convention", name, CONVENTIONS))]


class StudyParameters(BaseModel):
    """The base of `Parameters` in each module of `kpgen.studies`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    study: ClassVar[str]
    # Runs that differ only in these, or in a notebook's own parameters, share their earlier stages.
    late: ClassVar[tuple[str, ...]] = ("convention", "rounding", "systems")

    out: str | None = None
    systems: Annotated[dict[str, str], BeforeValidator(parse), AfterValidator(checked)] = {}
    _own: dict[str, Any] = PrivateAttr(default_factory=dict)

    @classmethod
    def check(cls, values: Mapping[str, Any], own: Collection[str] = ()) -> Self:
        """Validated parameters, or a ValueError of one line that says what is wrong with each.

        `own` names parameters that only a notebook knows. They are not checked, but tell runs apart.
        """
        for name in values:
            check_name("parameter", name, dict.fromkeys([*cls.model_fields, *own]))
        try:
            run = cls.model_validate({name: values[name] for name in values if name in cls.model_fields})
        except ValidationError as error:
            raise ValueError(" ".join(dict.fromkeys(map(_about_parameter, error.errors())))) from None
        run._own = {name: values[name] for name in values if name not in cls.model_fields}
        return run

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

    def values(self) -> dict[str, Any]:
        """Every parameter but `out`, as JSON holds it."""
        return self.model_dump(mode="json", exclude={"out"}) | self._own

    def identity(self) -> dict[str, Any]:
        """What tells this run from another. Extend it where a named file names further files."""
        return self.values()

    @cached_property
    def files(self) -> RunFolder:
        changed = self.model_dump(mode="json", exclude={"out"}, exclude_defaults=True) | self._own
        return RunFolder(out_folder(self.out), self.study, changed, self.identity(), [*self.late, *self._own])

    @property
    def folder(self) -> Path:
        """Where the run's notebooks, tables and figures go."""
        return self.files.path

    def save(self) -> None:
        """Make the run's folder, with its parameters in it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        text = json.dumps(self.values(), indent=2, default=str, ensure_ascii=False)
        (self.folder / "parameters.json").write_text(text + "\n", encoding="utf-8")

    def write(self, name: str) -> Path:
        """The path in the run's folder for a file that this notebook leaves."""
        return self.files.write(name)

    def read(self, name: str) -> Path:
        """The path of a file that an earlier notebook left, or an error that says what to run."""
        return self.files.read(name)


def out_folder(out: str | os.PathLike[str] | None) -> Path:
    """The folder in which each run has a subfolder."""
    return (Path(out).expanduser() if out else paths.runs()).absolute()


def saved_values(folder: Path) -> dict[str, Any]:
    """The parameters of the run in `folder`."""
    return json.loads((folder / "parameters.json").read_bytes())


def explained(fault: Any, where: str) -> str:
    """One of pydantic's errors as a sentence about the setting `where`."""
    opening = f"{where}: " if where else ""
    if fault["type"] == "value_error":
        return f"{opening}{fault['ctx']['error']}"
    given = "" if fault["type"] == "missing" else f", not {fault['input']!r:.80}"
    return f"{opening}{fault['msg'].removeprefix('Input ')}{given}."


def _kinds(annotation: Any) -> Iterator[Any]:
    """The outermost types that an annotation admits: `list` and `NoneType` for `list[int] | None`."""
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _kinds(get_args(annotation)[0])
    elif origin is Union:
        for member in get_args(annotation):
            yield from _kinds(member)
    else:
        yield origin or annotation


def _about_parameter(fault: Any) -> str:
    problem = explained(fault, f"parameter {fault['loc'][0]}" if fault["loc"] else "")
    if fault["type"] == "string_type" and isinstance(fault["input"], int | float):
        return f"{problem} Quote it, or give it to papermill with -r, since -p turns 007 into 7."
    return problem
