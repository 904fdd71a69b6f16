"""Rank the noun phrases of documents."""

import warnings
from contextlib import nullcontext
from functools import cache, partial
from itertools import islice
from pathlib import Path

import pandas as pd
from threadpoolctl import ThreadpoolController

from kpgen.corpus.documents import as_documents, readable
from kpgen.corpus.loading import load, splits, training_split
from kpgen.evaluation.predictions import predictions_table
from kpgen.evaluation.semantic import Encoder
from kpgen.extraction.background import Background
from kpgen.extraction.embedrank import DEFAULT_ENCODER
from kpgen.extraction.masking import foreign_scripts
from kpgen.extraction.noun_phrases import DEFAULT_GRAMMAR, ChunkedText, Rules, compile_grammar, prepare
from kpgen.extraction.part_of_speech import DEFAULT_PIPELINE, load_pipeline, tokens_of
from kpgen.extraction.rankers import RANKERS, CandidateList, Scorer, rank_with
from kpgen.extraction.stop_words import StopWords, stop_list
from kpgen.names import check_count, named

# Enough for steady statistics, where a training split may have half a million documents.
MAX_NAMED_BACKGROUND = 5_000


def extract(
    docs: pd.DataFrame | str | list[str],
    ranker: str | Scorer = "positionrank",
    *,
    min_words: int = 1,
    top: int | None = 10,
    stop_words: StopWords = "default",
    background: pd.DataFrame | str | Path | None = None,
    grammar: str = DEFAULT_GRAMMAR,
    pipeline: str = DEFAULT_PIPELINE,
    processes: int | None = None,
    encoder: Encoder = DEFAULT_ENCODER,
) -> pd.DataFrame:
    """The predictions table of each document's `top` candidates, or of all with `top=None`.

    A higher `score` is better, and scores compare only within a document.

    ranker: a name, or a function that takes one document's candidates and returns a score for each, as a
        sequence or a dict. A candidate is a string with `words`, `stems`, `positions` and `frequency`, and
        their list has the document's `id` and `text`.
    min_words: shorter candidates are deleted before ranking. 2 is paper B's ban on single words.
    stop_words: "default", "extended", "none", or a file or list of words to add to the default ones.
    background: where document frequencies and topics come from: `docs` themselves, other documents,
        a file, or a benchmark's name for its training split.
    grammar: a regular expression over Universal Dependencies tags.
    pipeline: the name or folder of a spaCy pipeline.
    processes: how many processes tag. By default a large collection uses all cores.
    encoder: EmbedRank's: a sentence-transformers name, folder or model, or a function from texts to vectors.
    """
    if not callable(ranker):
        chosen = named("ranker", str(ranker).lower(), RANKERS)
        built_in = partial(chosen.function, encoder=encoder) if chosen.needs_encoder else chosen.function
    for name, count in {"min_words": min_words, "top": top, "processes": processes}.items():
        check_count(name, count)
    docs = readable(as_documents(docs))
    others = None if background is None else readable(_background_documents(background))
    rules = Rules(compile_grammar(grammar), stop_list(stop_words, pipeline), min_words)

    texts = tokens_of(docs, pipeline, processes)
    documents = prepare(texts, rules)
    statistics = Background(texts if others is None else tokens_of(others, pipeline, processes), documents)
    _warn_of_foreign_scripts(docs["id"].tolist(), documents, pipeline)

    def rank(id_: str, document: ChunkedText) -> list[tuple[str, float]]:
        if not document.candidates:
            return []
        try:
            if callable(ranker):
                return rank_with(ranker, CandidateList(id_, document))[:top]
            return [(found.phrase, score) for found, score in islice(built_in(document, statistics), top)]
        except ValueError as error:
            raise ValueError(f"cannot rank document {id_!r}: {error}") from error

    # On our small matrices, threads only wait for each other, and their number would change the last digits.
    with nullcontext() if callable(ranker) else _thread_pools().limit(limits=1, user_api="blas"):
        rankings = list(map(rank, docs["id"].tolist(), documents, strict=True))
    return predictions_table(
        docs,
        phrases=[[phrase for phrase, _ in ranking] for ranking in rankings],
        scores=[[score for _, score in ranking] for ranking in rankings],
    )


def _warn_of_foreign_scripts(ids: list[str], documents: list[ChunkedText], pipeline: str) -> None:
    unread = [
        id_
        for id_, document in zip(ids, documents, strict=True)
        if not document.candidates
        and foreign_scripts(" ".join(document.tokens.words), load_pipeline(pipeline).lang)
    ]
    if unread:
        warnings.warn(
            f"No phrases for {len(unread):,} of {len(ids):,} documents, such as {unread[0]!r}: {pipeline} "
            "cannot read their script. Name a spaCy pipeline for their language with pipeline=.",
            stacklevel=3,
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
