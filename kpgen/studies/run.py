"""Run a study's notebooks in order with papermill."""

import sys
import warnings
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from kpgen import paths
from kpgen.names import check_name
from kpgen.studies.parameters import StudyParameters

# Extraction comes last, since it alone needs a spaCy model.
STUDIES = ("generation", "experiments", "records", "selection", "extraction")


def plan(study: str, values: Mapping[str, Any]) -> list[StudyParameters]:
    """The checked parameters of `study`, or of every study for "all", each taking the names it knows."""
    check_name("study", study, (*STUDIES, "all"))
    models = [parameter_model(name) for name in STUDIES if study in (name, "all")]
    known = dict.fromkeys(name for model in models for name in model.model_fields)
    for name in values:
        check_name("parameter", name, known)
    plans = []
    for model in models:
        plans.append(model.check({name: values[name] for name in values if name in model.model_fields}))
        if others := ", ".join(name for name in values if name not in model.model_fields):
            warnings.warn(f"{model.study} has no parameter {others}, and runs without.", stacklevel=2)
    return plans


def parameter_model(study: str) -> type[StudyParameters]:
    return import_module(f"kpgen.studies.{study}").Parameters


def notebooks(study: str) -> list[Path]:
    return sorted((paths.NOTEBOOKS / study).glob("[0-9]*.ipynb"))


def execute(parameters: StudyParameters) -> None:
    """Run the study's notebooks into its folder. A failing cell is a ChildProcessError of a line or two."""
    parameters.folder.mkdir(parents=True, exist_ok=True)
    steps = parameters.steps(notebooks(parameters.study))
    # Started in a checkout, a kernel imports that copy of kpgen, whose default folder is another.
    values = parameters.model_dump(mode="json") | {"out": str(parameters.folder.parent)}
    for number, notebook in enumerate(steps, start=1):
        print(f"[{number}/{len(steps)}] {parameters.study}/{notebook.name}", file=sys.stderr, flush=True)
        _execute(notebook, parameters.folder / notebook.name, values)


class _ThisPython(AsyncKernelManager):
    """With no folders to search, `python3` is this interpreter and not a kernel that the user registered."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def _execute(source: Path, target: Path, values: dict[str, Any]) -> None:
    try:
        papermill.execute_notebook(
            _without_fields(source),
            _without_fields(target),
            values,
            kernel_name="python3",
            kernel_manager_class=_ThisPython,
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


def _without_fields(path: Path) -> str:
    """papermill passes paths through `str.format`."""
    return str(path).replace("{", "{{").replace("}", "}}")
