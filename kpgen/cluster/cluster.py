"""Split a collection into batches, have workers run what one machine would, and join their tables."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple
from functools import partial, wraps
from inspect import Parameter, signature
from itertools import chain
from typing import Any, NamedTuple

import pandas as pd
from tqdm import tqdm

from kpgen.corpus.documents import as_documents, with_hashes
from kpgen.generation.backend import Usage
from kpgen.generation.generate import generate
from kpgen.generation.store import store_root
from kpgen.names import check_count
from kpgen.tagging.tag import Tagger, settings_among, tag
from kpgen.tagging.tag_files import Summary, tag_files

log = logging.getLogger(__name__)

type Arguments = dict[str, Any]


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


def _with_signature_of[R](
    function: Callable[..., R], without: str = ""
) -> Callable[[Callable[[Any, Arguments], R]], Callable[..., R]]:
    """Give a method the parameters of `function`, `without` one, and hand it their values."""
    own = signature(function)
    public = own.replace(
        parameters=[
            Parameter("self", Parameter.POSITIONAL_ONLY),
            *(parameter for name, parameter in own.parameters.items() if name != without),
        ]
    )

    def decorate(method: Callable[[Any, Arguments], R]) -> Callable[..., R]:
        @wraps(method)
        def call(*args: Any, **kwargs: Any) -> R:
            bound = public.bind(*args, **kwargs)  # a misspelt name fails before any worker starts
            bound.apply_defaults()
            return method(bound.arguments.pop("self"), bound.arguments)

        call.__dict__["__signature__"] = public
        return call

    return decorate


class Cluster:
    """`generate`, `tag` and `tag_files`, with their usual arguments and results, spread over Ray's workers.

    workers: by default one for each GPU or, without GPUs, for each node.
    gpus: each worker's share of one GPU; by default 1 if the cluster has any.
    cpus: each worker's cores; by default as many as there is room for.
    batch: the most documents that `generate` and `tag` give a worker at once.
    """

    def __init__(
        self,
        workers: int | None = None,
        *,
        gpus: float | None = None,
        cpus: int | None = None,
        batch: int = 500,
    ) -> None:
        from kpgen.cluster.workers import nodes, spread  # needs Ray, which is optional

        check_count("batch", batch)
        self.share, self.batch = share_out(nodes(), workers, gpus, cpus), batch
        self._spread = partial(spread, self.share)

    @_with_signature_of(generate)
    def generate(self, arguments: Arguments) -> pd.DataFrame:
        """`kpgen.generate`. `attrs["usage"]` adds up what the finished batches spent."""
        docs = as_documents(arguments.pop("docs"))
        settings: Arguments = arguments | {"store": store_root(arguments["store"]), "progress": False}

        def draw(part: pd.DataFrame) -> tuple[pd.DataFrame, Usage, dict[str, Any]]:
            samples = generate(part, **settings)
            return samples, Usage(**samples.attrs["usage"]), samples.attrs["model"]

        parts, usages, models = zip(*self._batches(draw, docs, arguments["progress"]), strict=True)
        if len(names := set(map(str, models))) > 1:
            log.warning(f"The workers' models differ. Pin revision and dtype: {'; '.join(sorted(names))}")
        # A batch has hashes only if one of its own ids is made up.
        table = with_hashes(pd.concat(parts, ignore_index=True).infer_objects(), docs)
        total = Usage(*map(sum, zip(*map(astuple, usages), strict=True)))
        table.attrs = parts[0].attrs | {"usage": asdict(total)}
        return table

    @_with_signature_of(tag)
    def tag(self, arguments: Arguments) -> pd.DataFrame:
        """`kpgen.tag`. Styles, samples and lists of terms are read here, and travel to the workers."""
        docs, tagger = as_documents(arguments["docs"]), Tagger(**settings_among(_with_store(arguments)))
        tagger.survey([docs])
        results = list(chain.from_iterable(self._batches(tagger.results, docs, arguments["progress"])))
        return tagger.table(docs, results, only_cut=isinstance(arguments["docs"], str))

    @_with_signature_of(tag_files, without="spread")
    def tag_files(self, arguments: Arguments) -> Summary:
        """`kpgen.tag_files`. Reading, resuming and writing stay here, so each phrase has one spelling."""
        return tag_files(**_with_store(arguments), spread=self._spread)

    def _batches[R](
        self, function: Callable[[pd.DataFrame], R], docs: pd.DataFrame, progress: bool
    ) -> list[R]:
        """`function` of each batch, in order. `docs` is a documents table, so its ids are unique."""
        size = max(1, min(self.batch, -(-len(docs) // self.share.workers)))
        starts = range(0, max(1, len(docs)), size)
        batches = ((start, docs.iloc[start : start + size]) for start in starts)
        done = self._spread(lambda batch: (batch[0], function(batch[1])), batches)
        results = dict(tqdm(done, total=len(starts), unit=" batches", smoothing=0, disable=not progress))
        return [results[start] for start in starts]


def _with_store(options: Arguments) -> Arguments:
    """The options of `tag` with the caller's sample store, since a worker's own default may be another."""
    if options.get("model") is None:
        return options
    generation = dict(options.get("generation") or {})
    return options | {"generation": generation | {"store": store_root(generation.get("store"))}}
