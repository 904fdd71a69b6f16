"""Run a study's notebooks in order with papermill."""

import asyncio
import logging
import os
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import papermill
import yaml
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

import kpgen
from kpgen.names import check_name
from kpgen.studies.folder import runs
from kpgen.studies.notebook import COMPUTED, RUN_FOLDER, listed_in, notebooks, parameter_model
from kpgen.studies.parameters import StudyParameters

# The last four need a spaCy model, so its absence stops nothing else.
STUDIES = (
    "generation",
    "experiments",
    "records",
    "selection",
    "extraction",
    "extending",
    "errors",
    "finetuning",
)
LAST_WAIT = 35  # seconds for an interrupted cell, a little more than `generate` waits for a server


@dataclass(frozen=True)
class Plan:
    """A study's checked parameters, and those of them that the user gave."""

    parameters: StudyParameters
    given: dict[str, Any]


def plan(study: str, values: Mapping[str, Any]) -> list[Plan]:
    """The plan for `study`, or for every study under "all", each taking the names that it knows."""
    check_name("study", study, (*STUDIES, "all"))
    cells = {name: list(map(listed_in, notebooks(name))) for name in STUDIES if study in (name, "all")}
    known = {
        name: [*parameter_model(name).model_fields, *(n for c in cells[name] for n in c)] for name in cells
    }
    for name in values:
        check_name("parameter", name, dict.fromkeys(name for names in known.values() for name in names))
    plans = []
    for name, names in known.items():
        plans.append(_plan(name, cells[name], {key: values[key] for key in values if key in names}))
        if others := ", ".join(key for key in values if key not in names):
            warnings.warn(f"{name} has no parameter {others}, and runs without.", stacklevel=2)
    return plans


def _plan(study: str, cells: list[dict[str, Any]], given: dict[str, Any]) -> Plan:
    """What the user gave, over what the notebooks' parameters cells say."""
    model = parameter_model(study)
    edited: dict[str, Any] = {}
    for name, value in (pair for cell in cells for pair in cell.items()):
        if name not in model.model_fields:
            if isinstance(given.get(name), str) and not isinstance(value, str):
                given = given | {name: _typed(name, given[name])}
        elif name not in given and value != model.model_fields[name].default:
            edited.setdefault(name, value)
            if value is COMPUTED or edited[name] != value:
                raise ValueError(
                    f"the notebooks of {study} compute {name}, or differ on it. "
                    f"Write one plain value in a parameters cell, or give -p {name} VALUE."
                )
    parameters = model.check(edited | given, own=given)
    checked = parameters.values() | {"out": parameters.out}
    return Plan(parameters, {name: checked[name] for name in given})


def _typed(name: str, text: str) -> Any:
    """The value of a notebook's own parameter, where its cell has something other than text."""
    try:
        return None if text.lower() == "none" else yaml.safe_load(text)
    except yaml.YAMLError:
        raise ValueError(f"parameter {name}: cannot read {text!r}. Write a list as [a, b].") from None


def execute(plan: Plan) -> None:
    """Run the study's notebooks into its folder. A failing cell is a ChildProcessError of a line or two."""
    run, files = plan.parameters, plan.parameters.files
    finished = [] if run.folder.exists() else runs(run.folder.parent, run.study)
    run.save()
    files.note("stages", {}, replace=True)
    steps, stages = run.steps(notebooks(run.study)), {}
    listed: dict[str, None] = {}
    # An edit to a notebook, or to kpgen itself, may change what a stage gives.
    code = [max(path.stat().st_mtime_ns for path in Path(kpgen.__file__).parent.rglob("*.py"))]
    for number, notebook in enumerate(steps, start=1):
        listed |= dict.fromkeys(listed_in(notebook))
        key = files.key(listed, code := [*code, notebook.stat().st_mtime_ns])
        progress = f"[{number}/{len(steps)}] {run.study}/{notebook.name}"
        finished = [
            (folder, record) for folder, record in finished if _has(folder, record["stages"].get(key))
        ]
        if finished:
            other, record = finished[0]
            print(f"{progress}: reused from {other.name}", file=sys.stderr, flush=True)
            stages[key] = record["stages"][key]
            files.copy(other, stages[key])
            files.note("listed", listed)
            continue
        print(progress, file=sys.stderr, flush=True)
        before = _times(run.folder)
        _execute(notebook, run.folder, plan.given)
        stages[key] = [name for name, time in _times(run.folder).items() if before.get(name) != time]
    files.note("stages", stages)  # only now, since the last notebook may report an earlier one's failure


def _has(folder: Path, names: list[str] | None) -> bool:
    return names is not None and all((folder / name).is_file() for name in names)


def _times(folder: Path) -> dict[str, int]:
    """When each of a run's results was last written."""
    results = (path for path in folder.rglob("[!.]*") if path.is_file() and path.name != "parameters.json")
    return {path.relative_to(folder).as_posix(): path.stat().st_mtime_ns for path in results}


def _execute(source: Path, folder: Path, values: dict[str, Any]) -> None:
    class ThisPython(AsyncKernelManager):
        """With no folders to search, `python3` is this interpreter and not a kernel of the user's."""

        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # tqdm asks for ipywidgets when it is imported, but plain bars are what a terminal can show.
            quiet = {"PYTHONWARNINGS": "ignore:IProgress not found"}
            await super().start_kernel(**options, env={**quiet, **os.environ, RUN_FOLDER: str(folder)})

        async def shutdown_kernel(self, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
            if isinstance(sys.exception(), KeyboardInterrupt):
                await _interrupt(self)
            await super().shutdown_kernel(now, restart)

    # papermill warns of each value that a later stage accepts without listing it.
    logging.getLogger("papermill").setLevel(logging.ERROR)
    target = folder / source.name
    try:
        papermill.execute_notebook(
            _without_fields(source),
            _without_fields(target),
            values,
            kernel_name="python3",
            kernel_manager_class=ThisPython,
            # Keeps the kernel's notices of starting and stopping off the terminal.
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            # A graceful exit waits three seconds now and then, and a finished notebook has nothing to save.
            shutdown_kernel="immediate",
            progress_bar=False,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        raise ChildProcessError(f"{error.ename}: {error.evalue}\nThe failing cell is in {target}") from None
    except DeadKernelError:
        raise ChildProcessError(
            f"Python died while running {target}. It may have run out of memory."
        ) from None


async def _interrupt(kernel: AsyncKernelManager) -> None:
    """Pass Ctrl-C on, since a kernel does not hear the terminal, and let the cell store what is paid for."""
    # nbclient's tasks for that cell are left behind, and would report its end or the kernel's as an error.
    others = asyncio.all_tasks() - {asyncio.current_task()}
    left = [task for task in others if "NotebookClient." in repr(task.get_coro())]
    await kernel.interrupt_kernel()
    client = kernel.client()
    with suppress(TimeoutError):  # a kernel answers only once its cell has ended
        await client.execute("", silent=True, reply=True, timeout=LAST_WAIT)
    client.stop_channels()
    for task in left:
        task.cancel()
    await asyncio.gather(*left, return_exceptions=True)


def _without_fields(path: Path) -> str:
    """papermill passes paths through `str.format`."""
    return str(path).replace("{", "{{").replace("}", "}}")
