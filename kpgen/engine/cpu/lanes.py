"""Run the two halves of a step side by side, each on half of a CPU's threads.

A step is thousands of small operations. When all threads share each one, all but one wait while it is set up.
"""

import ctypes
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

import torch

WORTHWHILE = 96  # each lane reads all the weights, so a step that costs fewer rows is not halved
# M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD. A thread's memory comes in heaps of 64 MB, and by
# default glibc maps and unmaps one for every tensor that does not fit the last: thousands a second.
MALLOC = {-1: 128, -2: 64, -3: 32}

Part = TypeVar("Part")
Result = TypeVar("Result")


class Lanes:
    def __init__(self, device: torch.device) -> None:
        self.threads = torch.get_num_threads()
        # Only under OpenMP does each thread have a setting of its own.
        self.halved = device.type == "cpu" and self.threads % 2 == 0 and torch.backends.openmp.is_available()
        self.executor = ThreadPoolExecutor(2, initializer=self._take_half)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.shutdown()
        if self.halved:
            torch.set_num_threads(self.threads)  # else threads started later inherit the lanes' setting

    def map(
        self, run: Callable[[Sequence[Part]], list[Result]], parts: Sequence[Part], costs: Sequence[float]
    ) -> Iterator[list[Result]]:
        """Run all the parts at once, or in two halves of equal cost."""
        if not self.halved or sum(costs) < max(WORTHWHILE, 2 * max(costs)):
            return iter([run(parts)])
        halves: list[list[Part]] = [[], []]
        lead = 0.0
        for i in sorted(range(len(parts)), key=costs.__getitem__, reverse=True):
            halves[lead > 0].append(parts[i])
            lead += -costs[i] if lead > 0 else costs[i]
        return self.executor.map(run, halves)

    def _take_half(self) -> None:
        torch.init_num_threads()
        torch.set_num_threads(self.threads // 2)
        if platform.libc_ver()[0] == "glibc":
            for option, megabytes in MALLOC.items():
                ctypes.CDLL(None).mallopt(option, megabytes << 20)
