"""The six rankers that run PageRank: four on a graph of words, and two on a graph of topics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from kpgen.extraction.background import Background
from kpgen.extraction.noun_phrases import ChunkedText, NounPhrase, Ranked, best_first
from kpgen.extraction.part_of_speech import CONTENT_TAGS, Tokens

WINDOW = 10
# The graph is complete, so memory grows with the square. A 20,000-word paper has about 3,000 candidates.
MAX_CANDIDATES = 10_000
FIRST_CANDIDATE_BOOST = 1.1
# Candidates join a topic when, on average, more than a quarter of their stems are shared.
MAX_DISTANCE = 0.74
DAMPING = 0.85
# Up to this many nodes, one dense linear solve is quicker than iterating.
SMALL = 250

type Graph = np.ndarray | sparse.csr_array  # graph[j, i] is the weight of the edge from j to i


class ContentWords(NamedTuple):
    """The nouns and adjectives of a document. Each stem is a node."""

    node_of: dict[str, int]
    nodes: np.ndarray  # of each occurrence
    offsets: np.ndarray  # of each occurrence


def text_rank(document: ChunkedText, background: Background) -> Ranked:
    """Mihalcea and Tarau (2004): unweighted edges between adjacent words."""
    words = _words(document.tokens)
    return _rank(document, words, _cooccurrences(words, window=2) > 0)


def single_rank(document: ChunkedText, background: Background) -> Ranked:
    """Wan and Xiao (2008): edges count how often two words share a window."""
    words = _words(document.tokens)
    return _rank(document, words, _cooccurrences(words, WINDOW))


def position_rank(document: ChunkedText, background: Background) -> Ranked:
    """Florescu and Caragea (2017): SingleRank, with a walk that restarts at early and frequent words."""
    words = _words(document.tokens)
    teleport = np.bincount(words.nodes, weights=1 / (words.offsets + 1))
    return _rank(document, words, _cooccurrences(words, WINDOW), teleport)


def topical_page_rank(document: ChunkedText, background: Background) -> Ranked:
    """Sterckx et al. (2015): SingleRank, with one walk that restarts at words of the document's topics."""
    words = _words(document.tokens)
    importance = background.topical_importance(document)
    unknown = min(importance.values(), default=1.0)
    teleport = np.array([importance.get(stem, unknown) for stem in words.node_of])
    return _rank(document, words, _cooccurrences(words, WINDOW), teleport)


def _words(tokens: Tokens) -> ContentWords:
    offsets = [at for at, tag in enumerate(tokens.tags) if tag in CONTENT_TAGS]
    node_of: dict[str, int] = {}
    nodes = [node_of.setdefault(tokens.stems[at], len(node_of)) for at in offsets]
    return ContentWords(node_of, np.array(nodes, dtype=int), np.array(offsets, dtype=int))


def _cooccurrences(words: ContentWords, window: int) -> Graph:
    """Distances count all tokens and cross the ends of sentences."""
    count = len(words.nodes)
    later = np.arange(count)[:, None] + np.arange(1, window)
    near = later < np.searchsorted(words.offsets, words.offsets + window)[:, None]
    return undirected_graph(words.nodes[near.nonzero()[0]], words.nodes[later[near]], len(words.node_of))


def _rank(
    document: ChunkedText, words: ContentWords, graph: Graph, teleport: np.ndarray | None = None
) -> Ranked:
    # A user's grammar may admit words that are not in the graph. They add nothing.
    weight = dict.fromkeys(document.tokens.stems, 0.0)
    weight.update(zip(words.node_of, pagerank(graph, teleport).tolist(), strict=True))
    scores = [sum(map(weight.__getitem__, candidate.stems)) for candidate in document.candidates]
    return best_first(document.candidates, scores)


def topic_rank(document: ChunkedText, background: Background) -> Ranked:
    """Bougouin et al. (2013): PageRank on topics. Each topic gives its earliest candidate alone."""
    topics = _topics(document.candidates)
    graph = _closeness(document.candidates, topics)
    np.fill_diagonal(graph, 0)
    return best_first([members[0] for members in _groups(document.candidates, topics)], pagerank(graph))


def multipartite_rank(document: ChunkedText, background: Background) -> Ranked:
    """Boudin (2018): PageRank on candidates of different topics, favouring each topic's earliest."""
    candidates = document.candidates
    topics = _topics(candidates)
    graph = _closeness(candidates, np.arange(len(candidates)))
    graph[topics[:, None] == topics] = 0
    for first, *others in _groups(range(len(candidates)), topics):
        if others:
            boost = FIRST_CANDIDATE_BOOST * np.exp(1 / (1 + candidates[first].offsets[0]))
            graph[:, first] += boost * graph.take(others, axis=1).sum(axis=1)
    return best_first(candidates, pagerank(graph))


def _topics(candidates: Sequence[NounPhrase]) -> np.ndarray:
    if len(candidates) > MAX_CANDIDATES:
        raise ValueError(
            f"it has {len(candidates):,} candidates, and TopicRank and MultipartiteRank take "
            f"{MAX_CANDIDATES:,}. Split it into chapters, or choose another ranker."
        )
    return cluster(candidates)


def _groups(members: Sequence, topics: np.ndarray) -> list[list]:
    groups: list[list] = [[] for _ in range(topics.max() + 1)]
    for member, topic in zip(members, topics.tolist(), strict=True):
        groups[topic].append(member)
    return groups


def _closeness(candidates: Sequence[NounPhrase], node_of: np.ndarray) -> np.ndarray:
    """Between two nodes, the sum of 1 / gap over all pairs of their occurrences.

    As in paper B, the gap runs from the last token of the earlier occurrence to the start of the later.
    """
    occurrences = [
        (node, start, start + len(candidate.stems) - 1)
        for candidate, node in zip(candidates, node_of.tolist(), strict=True)
        for start in candidate.offsets
    ]
    nodes, starts, lasts = np.array(sorted(occurrences)).T
    size = nodes[-1] + 1
    node_starts = np.searchsorted(nodes, np.arange(size))
    graph = np.zeros((size, size))
    for at in range(0, len(nodes), 128):  # in blocks, since a long paper has millions of pairs
        block = slice(at, at + 128)
        gaps = np.maximum(starts - lasts[block, None], starts[block, None] - lasts)
        # Only an occurrence and itself have a gap below 1, and the callers clear the diagonal.
        np.add.at(graph, nodes[block], np.add.reduceat(1 / np.maximum(gaps, 1), node_starts, axis=1))
    return graph


def cluster(candidates: Sequence[NounPhrase]) -> np.ndarray:
    """Each candidate's topic. Topics are numbered from 0 in the order of their first candidates."""
    count = len(candidates)
    if count < 2:
        return np.zeros(count, dtype=int)
    # Distances tie often, and the order of the rows settles which pair merges. Paper B's is alphabetical.
    order = sorted(range(count), key=lambda at: candidates[at].stems)
    tree = linkage(_jaccard_distances([set(candidates[at].stems) for at in order]), method="average")
    labels = np.empty(count, dtype=int)
    labels[order] = fcluster(tree, MAX_DISTANCE, criterion="distance")
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels.tolist()])


def _jaccard_distances(sets: list[set[str]]) -> np.ndarray:
    """The condensed distance matrix. Only sets with a stem in common are visited."""
    holders: dict[str, list[int]] = {}
    for at, stems in enumerate(sets):
        for stem in stems:
            holders.setdefault(stem, []).append(at)
    shared = np.zeros((len(sets), len(sets)), dtype=np.uint8)
    for members in holders.values():
        if len(members) > 1:
            rows = np.array(members)
            shared[rows[:, None], rows] += 1
    sizes = np.array([len(stems) for stems in sets], dtype=np.uint8)
    union = sizes[:, None] + sizes - shared
    return squareform((union - shared) / union, checks=False)


def undirected_graph(left: np.ndarray, right: np.ndarray, size: int) -> Graph:
    """Weights that count how often two different nodes are paired."""
    different = left != right
    left, right = left[different], right[different]
    if size <= SMALL:
        counts = np.bincount(left * size + right, minlength=size * size).reshape(size, size)
    else:
        counts = sparse.csr_array((np.ones(len(left)), (left, right)), shape=(size, size))
    return counts + counts.T


def pagerank(graph: Graph, teleport: np.ndarray | None = None) -> np.ndarray:
    """The stationary distribution, converged. pke stops as much as 5% short of it.

    Nodes without edges hand their mass to the teleport vector. That only rescales the solution, so their
    mass is dropped here and the result is normalised.
    """
    size = graph.shape[0]
    teleport = np.ones(size) if teleport is None else teleport
    outgoing = graph.sum(axis=1)
    share = DAMPING / np.where(outgoing > 0, outgoing, 1)
    if size <= SMALL:
        system = graph.T * -share
        system.flat[:: size + 1] += 1
        mass = np.linalg.solve(system, teleport)
    else:
        mass = arriving = teleport
        # What still moves after many steps is spread in the stationary way, and only shrinks by DAMPING.
        for _ in range(200):
            previous, arriving = arriving, (arriving * share) @ graph
            mass = mass + arriving
            if np.abs(arriving - DAMPING * previous).sum() < 1e-14 * mass.sum():
                break
        mass = mass + arriving * DAMPING / (1 - DAMPING)
    return mass / mass.sum()
