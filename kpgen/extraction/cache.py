"""Remember work on documents between calls."""

from collections.abc import Callable, Iterable, MutableMapping, Sequence
from threading import Lock
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
_LOCK = Lock()


def recall(
    cache: MutableMapping[K, V], keys: Sequence[K], compute: Callable[[list[K]], Iterable[V]]
) -> list[V]:
    """The value of each key. One call of `compute` supplies those that `cache` lacks.

    Everything is looked up before anything is added, so a loop over a collection larger than the cache
    still finds the part that fits.
    """
    with _LOCK:
        found = {key: cache[key] for key in keys if key in cache}
        if missing := [key for key in dict.fromkeys(keys) if key not in found]:
            found.update(zip(missing, compute(missing), strict=True))
        cache.update(found)
    return [found[key] for key in keys]
