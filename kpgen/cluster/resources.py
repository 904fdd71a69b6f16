"""Share a cluster's GPUs and cores out among its workers."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kpgen.names import check_count


class Share(NamedTuple):
    """The number of workers, and what each gets."""

    workers: int
    gpus: float
    cpus: int


def share_out(
    nodes: Sequence[Mapping[str, float]], workers: int | None, gpus: float | None, cpus: int | None
) -> Share:
    """Fill in what is None. What does not fit is refused, since Ray would wait for it for ever."""
    check_count("workers", workers)
    check_count("cpus", cpus)
    gpus = int(any(node.get("GPU") for node in nodes)) if gpus is None else gpus
    if not 0 <= gpus <= 1:
        raise ValueError(f"gpus is each worker's share of one GPU, from 0 to 1, not {gpus!r}.")

    def room(cores: int) -> list[int]:
        by_gpus = [node.get("GPU", 0) * int(1 / gpus) if gpus else math.inf for node in nodes]
        return [
            int(min(node.get("CPU", 0) // cores, most)) for node, most in zip(nodes, by_gpus, strict=True)
        ]

    fitting = room(cpus or 1)
    # Each worker holds a copy of the model, so one for each core is no safe default.
    workers = workers or max(1, sum(fitting) if gpus or cpus else sum(map(bool, fitting)))
    if workers > sum(fitting):
        raise ValueError(
            f"the cluster has room for {sum(fitting)} worker(s) of {cpus or 1} core(s) and {gpus:g} GPU(s), "
            f"not {workers}. Ask for less, or add nodes."
        )
    if cpus is None:
        cpus = 1
        while sum(room(cpus + 1)) >= workers:
            cpus += 1
    return Share(workers, gpus, cpus)
