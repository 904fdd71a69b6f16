"""Weighted graphs as matrices, and PageRank on them."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

DAMPING = 0.85
# Up to this many nodes, one dense linear solve is quicker than iterating.
SMALL = 250

Graph: TypeAlias = np.ndarray | sparse.csr_array  # graph[j, i] is the weight of the edge from j to i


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
