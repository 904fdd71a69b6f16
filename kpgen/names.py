"""Look things up by the short names that users type."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import TypeVar

T = TypeVar("T")


def named(what: str, name: str, choices: Mapping[str, T]) -> T:
    """The choice called `name`, or an error that lists the valid names."""
    if name not in choices:
        raise unknown(what, name, choices)
    return choices[name]


def unknown(what: str, name: str, choices: Collection[str]) -> ValueError:
    """The error for a name that is none of `choices`, with the nearest if one is near."""
    near = get_close_matches(str(name).lower(), list(choices), n=1, cutoff=0.7)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return ValueError(f"no {what} called {name!r}. Choose from: {', '.join(choices)}.{hint}")
