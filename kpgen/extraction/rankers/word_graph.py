"""Rankers that score words by PageRank, and a candidate by the sum over its words."""

from typing import NamedTuple

import numpy as np

from kpgen.extraction.background import Background
from kpgen.extraction.candidates import Document
from kpgen.extraction.graphs import Graph, pagerank, undirected_graph
from kpgen.extraction.rankers.ranking import Ranking, best_first
from kpgen.extraction.tokens import CONTENT_TAGS, Tokens

WINDOW = 10


class Words(NamedTuple):
    """The nouns and adjectives of a document. Each stem is a node."""

    node_of: dict[str, int]
    nodes: np.ndarray  # of each occurrence
    offsets: np.ndarray  # of each occurrence


def text_rank(document: Document, background: Background) -> Ranking:
    """Mihalcea and Tarau (2004): unweighted edges between adjacent words."""
    words = _words(document.tokens)
    return _rank(document, words, _cooccurrences(words, window=2) > 0)


def single_rank(document: Document, background: Background) -> Ranking:
    """Wan and Xiao (2008): edges count how often two words share a window."""
    words = _words(document.tokens)
    return _rank(document, words, _cooccurrences(words, WINDOW))


def position_rank(document: Document, background: Background) -> Ranking:
    """Florescu and Caragea (2017): SingleRank, with a walk that restarts at early and frequent words."""
    words = _words(document.tokens)
    teleport = np.bincount(words.nodes, weights=1 / (words.offsets + 1))
    return _rank(document, words, _cooccurrences(words, WINDOW), teleport)


def topical_page_rank(document: Document, background: Background) -> Ranking:
    """Sterckx et al. (2015): SingleRank, with one walk that restarts at words of the document's topics."""
    words = _words(document.tokens)
    importance = background.topical_importance(document)
    unknown = min(importance.values(), default=1.0)
    teleport = np.array([importance.get(stem, unknown) for stem in words.node_of])
    return _rank(document, words, _cooccurrences(words, WINDOW), teleport)


def _words(tokens: Tokens) -> Words:
    offsets = [at for at, tag in enumerate(tokens.tags) if tag in CONTENT_TAGS]
    node_of: dict[str, int] = {}
    nodes = [node_of.setdefault(tokens.stems[at], len(node_of)) for at in offsets]
    return Words(node_of, np.array(nodes, dtype=int), np.array(offsets, dtype=int))


def _cooccurrences(words: Words, window: int) -> Graph:
    """Distances count all tokens and cross the ends of sentences."""
    count = len(words.nodes)
    later = np.arange(count)[:, None] + np.arange(1, window)
    near = later < np.searchsorted(words.offsets, words.offsets + window)[:, None]
    return undirected_graph(words.nodes[near.nonzero()[0]], words.nodes[later[near]], len(words.node_of))


def _rank(document: Document, words: Words, graph: Graph, teleport: np.ndarray | None = None) -> Ranking:
    # A user's grammar may admit words that are not in the graph. They add nothing.
    weight = dict.fromkeys(document.tokens.stems, 0.0)
    weight.update(zip(words.node_of, pagerank(graph, teleport).tolist(), strict=True))
    scores = [sum(map(weight.__getitem__, candidate.stems)) for candidate in document.candidates]
    return best_first(document.candidates, scores)
