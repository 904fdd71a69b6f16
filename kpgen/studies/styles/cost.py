"""Every method's predictions, with the seconds that a document took on this machine."""

import os
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from math import nan
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple
from unittest.mock import patch

import pandas as pd

from kpgen.aggregation import LABELS, aggregate
from kpgen.corpus.documents import subset
from kpgen.extraction import rankers as ten
from kpgen.extraction.extract import extract
from kpgen.extraction.noun_phrases import PREPARED
from kpgen.extraction.part_of_speech import DEFAULT_PIPELINE, TAGGED, load_pipeline
from kpgen.generation.generate import generate
from kpgen.studies.selection import Parameters
from kpgen.studies.styles.labels import AGGREGATIONS, FUSIONS, RANKERS, STYLES, fused_label, style_label
from kpgen.styles import SHIPPED
from kpgen.styles.style import Style, load_style
from kpgen.tagging.tag import tag

_MOST_DRAWN = 10  # documents on which the model is timed


class Timed(NamedTuple):
    predictions: pd.DataFrame
    seconds: float  # for a document; NaN where a part could not be timed


Systems = dict[tuple[str, str], Timed]  # by family and name


def timed(method: Callable[[pd.DataFrame], pd.DataFrame], docs: pd.DataFrame, before: float = 0) -> Timed:
    """Without loading, and without the part-of-speech tags that an earlier ranker left.

    `before` is what a document cost until the method could start.
    """
    method(docs.head(1))
    TAGGED.clear()
    PREPARED.clear()
    start = perf_counter()
    predictions = method(docs)
    return Timed(predictions, before + (perf_counter() - start) / len(docs))


def rankers(docs: pd.DataFrame) -> Systems:
    try:
        load_pipeline(DEFAULT_PIPELINE)
    except OSError as error:
        warnings.warn(f"The ten rankers are left out: {error}", stacklevel=2)
        return {}
    return {
        (RANKERS, one.label): timed(partial(extract, ranker=name), docs) for name, one in ten.RANKERS.items()
    }


def styles(docs: pd.DataFrame, start: Style, fitted: Style) -> Systems:
    every = dict.fromkeys([*map(load_style, SHIPPED), start, fitted])
    return {(STYLES, style_label(style.name)): timed(partial(tag, style=style), docs) for style in every}


def sampled(docs: pd.DataFrame, samples: pd.DataFrame, fused: list[Style], run: Parameters) -> Systems:
    """The aggregations and fusions. Each bears the cost of the samples that it reads."""
    one, every = (drawing_seconds(docs, run.generation, n) if run.generation else nan for n in (1, run.n))

    def merged(method: str, docs: pd.DataFrame) -> pd.DataFrame:
        return aggregate(samples[samples["id"].isin(docs["id"])], docs, method, run.rules, run.seed)

    return {
        (AGGREGATIONS, label): timed(partial(merged, method), docs, one if method == "single" else every)
        for method, label in LABELS.items()
    } | {
        (FUSIONS, fused_label(style.name)): timed(partial(tag, style=style, samples=samples), docs, every)
        for style in fused
    }


def drawn_documents(docs: pd.DataFrame) -> pd.DataFrame:
    return subset(docs, min(-(-len(docs) // 10), _MOST_DRAWN))


def drawing_seconds(docs: pd.DataFrame, generation: Mapping[str, Any], n: int) -> float:
    """What `n` samples of a document take. They are drawn into an empty store, since stored ones are free."""
    few = drawn_documents(docs)
    with TemporaryDirectory() as store, patch.dict(os.environ, KPGEN_CACHE=store):
        options: dict[str, Any] = {**generation, "n": n, "progress": False}
        loading: dict[str, Any] = {**options, "n": 1, "max_tokens": 1}
        generate(few.head(1), **loading)
        start = perf_counter()
        generate(few, **options)
        return (perf_counter() - start) / len(few)


def how_timed(docs: pd.DataFrame, run: Parameters) -> str:
    """For a caption."""
    note = "Seconds are wall-clock time for a document, without loading or fitting."
    if run.samples:
        return f"{note} The samples are those of {run.source}, whose cost is unknown."
    if run.model:
        count = len(drawn_documents(docs))
        return f"{note} The model ({run.source}) was timed by drawing afresh for {count} document(s)."
    return note
