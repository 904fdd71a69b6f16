"""Attention's weights on a CPU, where two plain products and this take a third of torch's fused kernel."""

import numpy as np
from numpy import float32

from kpgen.models.loops import LOWEST, exp, loop, of_ordinal, ordinal, read, write


@loop
def softmax(scores: np.ndarray, visible: np.ndarray, scale: float) -> None:
    """Scale and normalise in place. `scores` is by head, row and key, and `visible` by owner, row and key.

    Each owner stands for a run of heads, and each of its rows for a run of theirs.
    """
    heads, rows, keys = scores.shape
    weights, tops, totals = np.empty((rows, keys), float32), np.empty(rows, float32), np.empty(rows, float32)
    # Each stage takes all of a head's rows, so that the processor need not wait for one's maximum or sum.
    for head in range(heads):
        owner, group = head * len(visible) // heads, rows // visible.shape[1]
        for row in range(rows):
            highest, token = LOWEST, row // group
            for key in range(keys):
                score = read(scores, (head, row, key)) * float32(scale)
                weights[row, key] = score if visible[owner, token, key] else float32(-np.inf)
                highest = max(highest, ordinal(weights[row, key]))
            tops[row] = of_ordinal(highest)
        for row in range(rows):
            top, total = tops[row], float32(0)
            for key in range(keys):
                weights[row, key] = exp(weights[row, key] - top)
                total += weights[row, key]
            totals[row] = total
        for row in range(rows):
            share = float32(1) / totals[row]
            for key in range(keys):
                write(scores, (head, row, key), weights[row, key] * share)
