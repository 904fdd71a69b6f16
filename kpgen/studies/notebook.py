"""The first call of every notebook: check the parameters and make the run's folder."""

import ast
import warnings
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from kpgen.studies.parameters import StudyParameters

P = TypeVar("P", bound=StudyParameters)


def start(model: type[P], namespace: dict[str, Any]) -> P:
    """The checked parameters of the notebook whose `globals()` are given. Their `folder` exists."""
    names = {*model.model_fields, *_names_set(namespace.get("In", []), model.model_fields)}
    parameters = model.check({name: value for name, value in namespace.items() if name in names})
    namespace.update(parameters)  # so that no later cell meets the truthy string "false"
    # tqdm asks for ipywidgets when transformers imports it, but plain bars are what a terminal can show.
    warnings.filterwarnings("ignore", "IProgress not found")
    # `kpgen run` shows a notebook's warnings, and a notice to the user needs no file name or source line.
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    parameters.folder.mkdir(parents=True, exist_ok=True)
    record = parameters.model_dump_json(indent=2, exclude={"out"})
    (parameters.folder / "parameters.json").write_text(record + "\n", encoding="utf-8")
    return parameters


def _names_set(history: Sequence[str], known: Collection[str]) -> set[str]:
    """The names that were last set as parameters, misspelt ones included.

    papermill injects unknown names without complaint, and in JupyterLab the namespace also holds all that
    earlier cells left behind. So the names come from the cells' source: the last cell that set a known
    parameter, and the cells of nothing but assignments that ran straight after it.
    """
    names: set[str] = set()
    following = False
    for source in history:
        try:
            statements = ast.parse(source).body
        except SyntaxError:
            continue
        assignments = [node for node in statements if isinstance(node, ast.Assign | ast.AnnAssign)]
        targets = [node.targets[0] if isinstance(node, ast.Assign) else node.target for node in assignments]
        assigned = {target.id for target in targets if isinstance(target, ast.Name)}
        if not assigned.isdisjoint(known):
            names, following = assigned, True
        elif following and len(assignments) == len(statements):
            names |= assigned
        else:
            following = False
    return names
