"""NLTK's Porter stemmer without the rest of NLTK, whose import takes a second: a third of a short job."""

import builtins
from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace
from typing import Any


def porter_stemmer() -> Any:
    return _alone("nltk.stem.porter").PorterStemmer()


@cache
def _alone(name: str) -> Any:
    """A private copy of one of NLTK's files. Nothing enters `sys.modules`, so a caller's NLTK is whole."""
    package: Any = find_spec("nltk")
    path = Path(package.origin).parents[1].joinpath(*name.split(".")).with_suffix(".py")
    spec: Any = spec_from_file_location(name, path)
    module = module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import}
    spec.loader.exec_module(module)
    return module


def _import(name: str, scope: Any = None, local: Any = None, members: Any = (), level: int = 0) -> Any:
    if name == "nltk":
        return SimpleNamespace({member: _alone(f"nltk.{member}") for member in members})
    return _alone(name) if name.startswith("nltk.") else __import__(name, scope, local, members, level)
