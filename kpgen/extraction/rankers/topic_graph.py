"""Rankers that cluster candidates into topics and link them by how close they stand."""

from collections.abc import Sequence

import numpy as np

from kpgen.extraction.background import Background
from kpgen.extraction.candidates import Candidate, Document
from kpgen.extraction.clustering import cluster
from kpgen.extraction.graphs import pagerank
from kpgen.extraction.rankers.ranking import Ranking, best_first

# The graph is complete, so memory grows with the square. A 20,000-word paper has about 3,000 candidates.
MAX_CANDIDATES = 10_000
FIRST_CANDIDATE_BOOST = 1.1


def topic_rank(document: Document, background: Background) -> Ranking:
    """Bougouin et al. (2013): PageRank on topics. Each topic gives its earliest candidate alone."""
    topics = _topics(document.candidates)
    graph = _closeness(document.candidates, topics)
    np.fill_diagonal(graph, 0)
    return best_first([members[0] for members in _groups(document.candidates, topics)], pagerank(graph))


def multipartite_rank(document: Document, background: Background) -> Ranking:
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


def _topics(candidates: Sequence[Candidate]) -> np.ndarray:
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


def _closeness(candidates: Sequence[Candidate], node_of: np.ndarray) -> np.ndarray:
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
