"""Split a collection into batches, have workers run what one machine would, and join their tables."""

import logging
from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

import pandas as pd
from tqdm import tqdm

from kpgen.cluster.resources import share_out
from kpgen.corpus.documents import as_documents
from kpgen.generation.generate import generate
from kpgen.names import check_count
from kpgen.tagging.tag import Tagger
from kpgen.tagging.tag_files import Summary, tag_files

log = logging.getLogger(__name__)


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

    def generate(
        self, docs: pd.DataFrame, *args: Any, progress: bool = True, **settings: Any
    ) -> pd.DataFrame:
        """`kpgen.generate`. `attrs["usage"]` adds up what the finished batches spent."""
        signature(generate).bind(docs, *args, **settings)  # a misspelt name fails before any worker starts
        parts = self._tables(lambda part: generate(part, *args, progress=False, **settings), docs, progress)
        if len(models := {str(part.attrs["model"]) for part in parts}) > 1:
            log.warning(f"The workers' models differ. Pin revision and dtype: {'; '.join(sorted(models))}")
        usage = {name: sum(part.attrs["usage"][name] for part in parts) for name in parts[0].attrs["usage"]}
        return _joined(parts, usage=usage)

    def tag(self, docs: pd.DataFrame, *args: Any, progress: bool = True, **options: Any) -> pd.DataFrame:
        """`kpgen.tag`. Styles, samples and lists of terms are read here, and travel to the workers."""
        docs, tagger = as_documents(docs), Tagger(*args, **options)
        tagger.survey([docs])
        parts = self._tables(tagger, docs, progress)
        unreadable = {id_: language for part in parts for id_, language in part.attrs["unreadable"].items()}
        return _joined(parts, unreadable=unreadable)

    def tag_files(self, *args: Any, **options: Any) -> Summary:
        """`kpgen.tag_files`. Reading, resuming and writing stay here, so each phrase has one spelling."""
        return tag_files(*args, spread=self._spread, **options)

    def _tables(
        self, function: Callable[[pd.DataFrame], pd.DataFrame], docs: pd.DataFrame, progress: bool
    ) -> list[pd.DataFrame]:
        """`function` of each batch, in the documents' order."""
        docs = as_documents(docs)  # before the split, so that ids are unique over all batches
        size = max(1, min(self.batch, -(-len(docs) // self.share.workers)))
        starts = range(0, max(1, len(docs)), size)
        batches = ((start, docs.iloc[start : start + size]) for start in starts)
        done = self._spread(lambda batch: (batch[0], function(batch[1])), batches)
        tables = dict(tqdm(done, total=len(starts), unit=" batches", smoothing=0, disable=not progress))
        return [tables[start] for start in starts]


def _joined(parts: list[pd.DataFrame], **attrs: Any) -> pd.DataFrame:
    table = pd.concat(parts, ignore_index=True).infer_objects()
    table.attrs = parts[0].attrs | attrs
    return table
