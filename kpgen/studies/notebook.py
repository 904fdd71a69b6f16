"""What a notebook calls: to take its parameters, to find its run, and to say what a result shows."""

import ast
import html
import json
import linecache
import os
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from IPython.display import display

from kpgen import paths
from kpgen.engine.cpu import tune_malloc
from kpgen.studies.folder import record_of, runs
from kpgen.studies.parameters import StudyParameters, out_folder, saved_values

RUN_FOLDER = "KPGEN_RUN_FOLDER"  # how `kpgen run` tells its kernels which run they belong to
COMPUTED = object()  # the value of a parameter that is no literal
_INJECTED = "_kpgen_injected"


@dataclass(frozen=True, repr=False)
class ParametersCell:
    listed: dict[str, Any]
    namespace: dict[str, Any]
    names_before: frozenset[str]

    @cached_property  # by a second start, later cells have set names of their own
    def injected(self) -> dict[str, Any]:
        """What papermill set after this cell. It injects unknown names without complaint."""
        # When an executed notebook runs again, its injected names are no longer new.
        old = (self.names_before - self.namespace.get(_INJECTED, set())).union(self.listed)
        return {
            name: value
            for name, value in self.namespace.items()
            if name not in old
            and name[0] != "_"
            and isinstance(value, str | int | float | list | dict | None)
        }


def parameters() -> ParametersCell:
    """The parameters that the calling cell lists. Call it in that cell, and pass the result to `start`."""
    caller = sys._getframe(1)
    listed = _assigned("".join(linecache.getlines(caller.f_code.co_filename)))
    return ParametersCell(listed, caller.f_globals, frozenset(caller.f_globals))


def start(study: str, cell: ParametersCell, continues: bool = False) -> Any:
    """The study's checked `Parameters` for this notebook. Their `folder` exists.

    A later stage `continues` a run, and has from it the settings that it does not list.
    """
    model, injected = parameter_model(study), cell.injected
    stated = {name: cell.namespace[name] for name in cell.listed} | injected
    own = {*cell.listed, *(name for path in notebooks(study) for name in listed_in(path))}
    injected = injected | {name: stated[name] for name, value in cell.listed.items() if stated[name] != value}
    injected = {name: value for name, value in injected.items() if cell.listed.get(name) is not COMPUTED}
    # A notebook's own parameter is part of its code, unless it was injected.
    stated = {name: stated[name] for name in stated if name in model.model_fields or name in injected}
    injected.pop("out", None)

    listed = dict.fromkeys(cell.listed)
    if folder := os.environ.get(RUN_FOLDER):
        values = saved_values(Path(folder))
        run = model.check(values | {"out": str(Path(folder).parent)}, own=values)
        run.files.path = earlier = Path(folder)  # even if a file that it names has changed since
        run.files.borrows = False  # the command has put every earlier stage here
        # This kernel is the command's own, and on a terminal a notice needs no source line.
        warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
        tune_malloc()
    elif continues:
        run, earlier = _continued(model, cell, stated, own, injected)
    else:
        run = model.check(stated, own)
        earlier = run.folder
    run.save()
    if not folder:
        print(f"This {'continues the run in' if continues else 'run goes to'} {run.folder}")
        # These cells may have unsaved edits, so the command must not reuse what they leave.
        run.files.note("stages", {}, replace=True)
    # Other libraries' progress bars fall back to text without ipywidgets, and need not say so.
    with warnings.catch_warnings(action="ignore"):
        import_module("tqdm.auto")
    cell.namespace[_INJECTED] = set(cell.injected)
    listed |= record_of(earlier)["listed"] if continues else {}
    run.files.listed = set(listed)
    run.files.note("listed", listed)
    if not continues or earlier != run.folder:
        run.files.note("injected", injected, replace=True)
    # So that no later cell meets the truthy string "false".
    cell.namespace.update({name: getattr(run, name) for name in stated if name in model.model_fields})
    return run


def say(text: str) -> None:
    """Show a sentence that was computed from a result, as prose. Markup in it stays text."""
    lines = "<br>".join(map(html.escape, text.splitlines()))
    shown = f'<p class="tex2jax_ignore mathjax_ignore">{lines}</p>'
    display({"text/plain": text, "text/html": shown}, raw=True)


def parameter_model(study: str) -> type[StudyParameters]:
    return import_module(f"kpgen.studies.{study}").Parameters


def notebooks(study: str) -> list[Path]:
    return sorted((paths.NOTEBOOKS / study).glob("[0-9]*.ipynb"))


def listed_in(notebook: Path) -> dict[str, Any]:
    """The names and values in a saved notebook's parameters cell."""
    cells = json.loads(notebook.read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
    try:
        return _assigned("\n".join(sources))
    except SyntaxError as error:
        raise ValueError(f"cannot read the parameters cell of {notebook}: {error}") from None


def _assigned(source: str) -> dict[str, Any]:
    found = {}
    for node in ast.parse(source).body:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), value=ast.expr() as value
            ):
                found[name] = COMPUTED
                with suppress(ValueError):
                    found[name] = ast.literal_eval(value)
    found.pop("parameters", None)
    return found


def _continued(
    model: type[StudyParameters],
    cell: ParametersCell,
    stated: Mapping[str, Any],
    own: set[str],
    injected: Mapping[str, Any],
) -> tuple[StudyParameters, Path]:
    """The parameters of a later stage, and the folder of the run that it continues.

    That is the newest run which agrees with the stated settings, and if possible had the same ones injected.
    """

    def early(values: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: values[name] for name in values if name in model.model_fields and name not in model.late
        }

    def distance(run: tuple[Path, dict[str, Any]]) -> tuple[bool, bool]:
        return early(run[1]["injected"]) != early(injected), run[1]["injected"] != injected

    for folder, _ in sorted(runs(out_folder(stated.get("out")), model.study), key=distance):
        with suppress(ValueError, OSError):  # the run's files may be gone
            saved = saved_values(folder)
            kept = {name: saved[name] for name in saved if name not in cell.listed}
            run = model.check(kept | dict(stated), own | saved.keys())
            if early(run.values()) == early(saved):
                return run, folder
    run = model.check(stated, own)
    return run, run.folder
