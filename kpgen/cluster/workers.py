"""All that kpgen asks of Ray: which nodes there are, and a function's results from a pool of workers."""

import os
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from kpgen.cluster.cluster import Share

try:
    import ray
except ImportError:
    raise ImportError("a cluster needs Ray. In kpgen's folder, run: pip install '.[ray]'") from None

MOST_DEATHS = 4


def nodes() -> list[dict[str, float]]:
    """The resources of each node. Without an earlier `ray.init`, Ray joins a cluster or starts its own."""
    if not ray.is_initialized():
        ray.init(include_dashboard=False)
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def spread(share: Share, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`function` of each item, once each, in the order in which they end."""
    # Pickled, since Ray's columns would keep neither ragged lists nor a table's types and `attrs`.
    rows = [{"number": number, "item": pickle.dumps(item)} for number, item in enumerate(items)]
    if not rows:
        return
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
    dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
    dataset.context.execution_no_progress_timeout_s = -1  # a large model's batch can take an hour
    environment = {
        # Or a node without this setting would send the documents to OpenAI. The key never travels.
        "OPENAI_BASE_URL": os.environ.get("OPENAI_BASE_URL", ""),
        "RAYON_NUM_THREADS": str(share.cpus),  # the tokenizer's threads; Ray itself limits torch's
    }
    attempts = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_Attempts).remote(MOST_DEATHS)
    pool = ray.data.ActorPoolStrategy(size=min(share.workers, len(rows)), max_tasks_in_flight_per_actor=1)
    results = dataset.map(
        _Worker,
        fn_constructor_args=(ray.cloudpickle.dumps(function), share.gpus, environment, Path.cwd(), attempts),
        compute=pool,
        num_cpus=share.cpus,
        num_gpus=share.gpus,
    )
    for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
        for result in map(pickle.loads, batch["result"]):
            if isinstance(result, Exception):
                raise result
            yield result


class _Attempts:
    """Ray gives a dead worker's item to the next for ever, even if that item is what kills them."""

    def __init__(self, most: int) -> None:
        self._most, self._counts = most, Counter[int]()

    def allow(self, number: int) -> bool:
        self._counts[number] += 1
        return self._counts[number] <= self._most


class _Worker:
    def __init__(
        self, function: bytes, gpus: float, environment: dict[str, str], folder: Path, attempts: Any
    ) -> None:
        os.environ.update(environment)
        with suppress(OSError):  # where the nodes share it, relative paths mean what they meant to the caller
            os.chdir(folder)
        # Imports wait for the first item, since Ray does not replace a worker that dies while it starts.
        self._function, self._attempts = cache(lambda: _prepared(function, gpus)), attempts

    def __call__(self, row: dict[str, Any]) -> dict[str, bytes]:
        try:
            if not ray.get(self._attempts.allow.remote(int(row["number"]))):
                raise ChildProcessError("workers keep dying on one batch, perhaps for memory. Use fewer.")
            result = self._function()(pickle.loads(row["item"]))
        except (ValueError, OSError) as error:  # the user's to mend, so not to be buried in Ray's tracebacks
            result = error
        return {"result": pickle.dumps(result)}


def _prepared(function: bytes, gpus: float) -> Callable[[Any], Any]:
    """The function, in a process set up for it. A worker is kpgen's own, so these settings harm no caller."""
    from kpgen.engine.cpu import tune_malloc

    tune_malloc()
    if 0 < gpus < 1:  # Ray counts the shares of a GPU, but does not enforce them
        from kpgen.engine.devices import limit_gpu

        limit_gpu(gpus)
    return pickle.loads(function)
