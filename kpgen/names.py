"""Look things up by the short names that users type."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def named(what: str, name: str, choices: Mapping[str, T]) -> T:
    """The choice called `name`, or an error that lists the valid names."""
    if name not in choices:
        raise ValueError(f"no {what} called {name!r}. Choose from: {', '.join(choices)}.")
    return choices[name]
