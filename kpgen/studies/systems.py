"""Systems that a user adds to a study: functions in a file, or stored predictions."""

import re
import sys
from collections.abc import Callable, Mapping
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import pandas as pd

from kpgen.aggregation import AGGREGATIONS
from kpgen.evaluation.predictions import load_predictions
from kpgen.names import named

_FUNCTION = re.compile(r"(.+\.py):(\w+)", re.IGNORECASE)


def parse(given: Any) -> Any:
    """`{label: source}` from `RRF=mine.py:rrf,Theirs=outputs.jsonl`. Without a label, the source names it."""
    if given is None or (isinstance(given, str) and given.lower() in ("none", "null")):
        return {}
    if not isinstance(given, str | list | tuple):
        return given
    systems: dict[str, str] = {}
    for entry in map(str, given.split(",") if isinstance(given, str) else given):
        label, _, source = (part.strip() for part in entry.partition("="))
        if label and "=" not in entry:
            source, function = label, _FUNCTION.fullmatch(label)
            label = function[2] if function else Path(source).name.partition(".")[0]
        if label in systems:
            raise ValueError(f"two systems are called {label!r}. Give each its own label, as in A=a.jsonl.")
        if label or source:
            systems[label] = source
    return systems


def checked(systems: dict[str, str]) -> dict[str, str]:
    """`systems`, if all of them load and none would take a built-in system's row."""
    if not systems:
        return systems
    from kpgen.extraction.rankers import PAPER_RANKERS  # slow to import

    taken = {"", "greedy", *(one.label.lower() for one in AGGREGATIONS.values())}
    taken |= {one.label.lower() for one in PAPER_RANKERS.values()}
    for label in systems:
        if label.lower() in taken:
            raise ValueError(f"{systems[label]} needs a label of its own, not {label!r}.")
    load(systems)
    return systems


def load(systems: Mapping[str, str]) -> tuple[dict[str, Callable[..., Any]], dict[str, pd.DataFrame]]:
    """The functions and the stored predictions among `systems`, each by its label."""
    functions, stored = {}, {}
    for label, source in systems.items():
        path = Path(file_of(source)).expanduser()
        if not source or not path.is_file():
            raise ValueError(f"there is no file {path.absolute()} for the system {label!r}.")
        if path.suffix.lower() != ".py":
            stored[label] = load_predictions(path)
        elif function := _FUNCTION.fullmatch(source):
            functions[label] = named(f"function in {path.name}", function[2], _functions_in(path))
        else:
            raise ValueError(f"name the function too, as in {label}={source}:my_function.")
    return functions, stored


def file_of(source: str) -> str:
    """The file that a system's source names."""
    function = _FUNCTION.fullmatch(source)
    return function[1] if function else source


def _functions_in(path: Path) -> dict[str, Callable[..., Any]]:
    spec: Any = spec_from_file_location(f"kpgen_systems_{path.stem}", path)
    module = sys.modules[spec.name] = module_from_spec(spec)  # a dataclass looks its module up
    try:
        # Compiled afresh, since cached bytecode can miss an edit made within a second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise ValueError(f"cannot import {path}: {type(error).__name__}: {error}") from error
    return {name: value for name, value in vars(module).items() if callable(value)}
