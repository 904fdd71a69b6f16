"""Check the names and counts that users type."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral
from types import ModuleType


def named[T](what: str, name: str, choices: Mapping[str, T]) -> T:
    """The choice called `name`, or an error that lists the valid names."""
    return choices[check_name(what, name, choices)]


def check_name(what: str, name: str, choices: Collection[str]) -> str:
    """`name`, if it is one of `choices`."""
    if name not in choices:
        raise unknown(what, name, choices)
    return name


def unknown(what: str, name: str, choices: Collection[str]) -> ValueError:
    """The error for a name that is none of `choices`, with the nearest if one is near."""
    near = get_close_matches(str(name).lower(), list(choices), n=1, cutoff=0.7)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return ValueError(f"no {what} called {name!r}. Choose from: {', '.join(choices)}.{hint}")


def submodule(package: str, name: str) -> ModuleType:
    """A package's `__getattr__`, so that `kpgen.text.cleaning.clean` works after a plain `import kpgen`."""
    if name.startswith("_") or not name.isidentifier() or not find_spec(f"{package}.{name}"):
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return import_module(f"{package}.{name}")


def check_count(name: str, count: int | None, least: int = 1) -> None:
    """Refuse an option that is neither None nor a count of at least `least`."""
    if count is not None and (isinstance(count, bool) or not isinstance(count, Integral) or count < least):
        raise ValueError(f"{name} must be a whole number from {least} up, not {count!r}.")
