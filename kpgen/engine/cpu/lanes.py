"""Run the two halves of a step side by side, each on half of a CPU's threads.

A step is thousands of small operations. When all threads share each one, all but one wait while it is set up.
So two threads, the lanes, each take half of the step and half of the cores.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import torch

WORTHWHILE = 96  # each lane reads all the weights, so a step that costs fewer rows is not halved

_starting = threading.Lock()


class Lanes:
    def __init__(self, device: torch.device) -> None:
        self.threads = torch.get_num_threads()
        # Only under OpenMP does each thread have a setting of its own.
        self.halved = device.type == "cpu" and self.threads % 2 == 0 and torch.backends.openmp.is_available()
        self.executor: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.executor:
            self.executor.shutdown()

    def map[Part, Result](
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
        self.executor = self.executor or self._start()
        return self.executor.map(run, halves)

    def _start(self) -> ThreadPoolExecutor:
        """Setting a thread's count also sets that of threads yet to start, so the latter is put back."""
        executor, both = ThreadPoolExecutor(2), threading.Barrier(2)

        def take_half(_: int) -> None:
            torch.get_num_threads()  # a thread's first call takes the process's count, and later ones do not
            both.wait()
            torch.set_num_threads(self.threads // 2)

        with _starting:
            list(executor.map(take_half, range(2)))
            torch.set_num_threads(self.threads)
        return executor
