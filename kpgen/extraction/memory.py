"""Remember work on documents between calls, within a fixed budget."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from threading import Lock
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Memory(Generic[K, V]):
    """The most recently used values, as many as fit in `budget` by their `size`."""

    def __init__(self, budget: int, size: Callable[[V], int]) -> None:
        self._budget, self._size, self._used = budget, size, 0
        self._values: OrderedDict[K, V] = OrderedDict()
        self._lock = Lock()

    def recall(self, keys: Sequence[K], compute: Callable[[list[K]], Iterable[V]]) -> list[V]:
        """The value of each key. One call of `compute` supplies those that are not remembered.

        Everything is looked up before anything is forgotten, so a loop over a collection larger than the
        budget still finds the part that fits.
        """
        with self._lock:
            found = {key: self._values[key] for key in keys if key in self._values}
            if missing := [key for key in dict.fromkeys(keys) if key not in found]:
                found.update(zip(missing, compute(missing), strict=True))
            for key, value in found.items():
                self._used += 0 if key in self._values else self._size(value)
                self._values[key] = value
                self._values.move_to_end(key)
            while self._used > self._budget:
                self._used -= self._size(self._values.popitem(last=False)[1])
            return [found[key] for key in keys]

    def clear(self) -> None:
        with self._lock:
            self._values.clear()
            self._used = 0
