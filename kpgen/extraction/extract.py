"""Rank the noun phrases of documents."""

from functools import cache
from itertools import islice
from pathlib import Path

import pandas as pd
from threadpoolctl import ThreadpoolController

from kpgen.corpus.documents import as_documents, readable
from kpgen.corpus.loading import load, splits, training_split
from kpgen.evaluation.predictions import predictions_table
from kpgen.extraction.background import Background
from kpgen.extraction.candidates import Rules, prepare
from kpgen.extraction.grammar import DEFAULT_GRAMMAR, compile_grammar
from kpgen.extraction.pos.collection import tokens_of
from kpgen.extraction.pos.pipeline import DEFAULT_PIPELINE
from kpgen.extraction.rankers import RANKERS
from kpgen.extraction.stop_words import StopWords, stop_list
from kpgen.names import check_count, named

# Enough for steady statistics, where a training split may have half a million documents.
MAX_NAMED_BACKGROUND = 5_000


def extract(
    docs: pd.DataFrame | str | list[str],
    ranker: str = "positionrank",
    *,
    min_words: int = 1,
    top: int | None = 10,
    stop_words: StopWords = "default",
    background: pd.DataFrame | str | Path | None = None,
    grammar: str = DEFAULT_GRAMMAR,
    pipeline: str = DEFAULT_PIPELINE,
    processes: int | None = None,
) -> pd.DataFrame:
    """The predictions table of each document's `top` candidates, or of all with `top=None`.

    A higher `score` is better, and scores compare only within a document.

    min_words: shorter candidates are deleted before ranking. 2 is paper B's ban on single words.
    stop_words: "default", "extended", "none", or a file or list of words to add to the default ones.
    background: where document frequencies and topics come from: `docs` themselves, other documents,
        a file, or a benchmark's name for its training split.
    grammar: a regular expression over Universal Dependencies tags.
    pipeline: the name or folder of a spaCy pipeline.
    processes: how many processes tag. By default a large collection uses all cores.
    """
    rank = named("ranker", str(ranker).lower(), RANKERS)
    for name, count in {"min_words": min_words, "top": top, "processes": processes}.items():
        check_count(name, count)
    docs = readable(as_documents(docs))
    others = None if background is None else readable(_background_documents(background))
    rules = Rules(compile_grammar(grammar), stop_list(stop_words, pipeline), min_words)

    texts = tokens_of(docs, pipeline, processes)
    documents = prepare(texts, rules)
    statistics = Background(texts if others is None else tokens_of(others, pipeline, processes), documents)
    rankings = []
    # On matrices this small, threads only wait for each other, and their number would change the last digits.
    with _thread_pools().limit(limits=1, user_api="blas"):
        for id_, document in zip(docs["id"].tolist(), documents, strict=True):
            try:
                rankings.append(list(islice(rank(document, statistics), top)) if document.candidates else [])
            except ValueError as error:
                raise ValueError(f"cannot rank document {id_!r}: {error}") from error
    return predictions_table(
        docs,
        phrases=[[candidate.phrase for candidate, _ in ranking] for ranking in rankings],
        scores=[[score for _, score in ranking] for ranking in rankings],
    )


def _background_documents(background: pd.DataFrame | str | Path) -> pd.DataFrame:
    if not isinstance(background, str | Path):
        others = as_documents(background)
    elif splits(background):
        others = load(background, training_split(background) or "test", limit=MAX_NAMED_BACKGROUND)
    else:
        others = load(background)
    if others.empty:
        raise ValueError("the background has no documents. Leave it out to use the documents being ranked.")
    return others


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
