"""Topics in TopicRank's sense: clusters of candidates that share stems."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from kpgen.extraction.candidates import Candidate

# Candidates join a topic when, on average, more than a quarter of their stems are shared.
MAX_DISTANCE = 0.74


def cluster(candidates: Sequence[Candidate]) -> np.ndarray:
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
