"""What the report's map and a figure's share: colours, and places where no label covers another."""

import textwrap

import numpy as np
import pandas as pd

# Okabe and Ito's colours, then others that stand apart from them. Any further cluster is grey.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#7a5cc4"),
    *("#999933", "#a32c63", "#5fcbb8", "#8c613c", "#ddcc77", "#a9b2be"),
)
_STEPS = 200  # of the grid on which places are tried, along the frame's longer side
_FURTHEST = 0.2  # of that side. A phrase that had to move further would seem to belong elsewhere


def colour(cluster: int) -> str:
    return COLOURS[min(cluster, len(COLOURS)) - 1]


def label(phrase: str) -> str:
    """A phrase on up to three short lines."""
    return textwrap.fill(phrase, 19, max_lines=3, placeholder="…") or phrase


def placed(phrases: pd.DataFrame, width: float, height: float) -> pd.DataFrame:
    """The phrases that fit a frame, with `x` and `y` moved to the centres of boxes that do not overlap.

    `phrases` need each box's `width` and `height`. From the first on, each takes the free place that is
    nearest to its own, or is left out if none is near.
    """
    frame, sizes = np.array([width, height]), phrases[["width", "height"]].to_numpy(float)
    xy = phrases[["x", "y"]].to_numpy(float)
    # Halfway to their ranks, places keep their order on each axis, and a far cluster squeezes no other.
    scaled = (xy - xy.min(0)) / np.maximum(np.ptp(xy, axis=0), 1e-9)
    ranks = (phrases[["x", "y"]].rank().to_numpy() - 0.5) / len(phrases)
    wanted = sizes / 2 + (scaled + ranks) / 2 * (frame - sizes)

    step = frame.max() / _STEPS
    across, down = (np.arange(0, side, step) for side in frame)
    kept: dict[int, np.ndarray] = {}
    for row, (size, (x, y)) in enumerate(zip(sizes, wanted, strict=True)):
        distance = np.hypot(across[:, None] - x, down - y)
        distance[abs(across - width / 2) > (width - size[0]) / 2] = np.inf
        distance[:, abs(down - height / 2) > (height - size[1]) / 2] = np.inf
        for other, centre in kept.items():
            reach = (size + sizes[other]) / 2
            distance[np.ix_(abs(across - centre[0]) < reach[0], abs(down - centre[1]) < reach[1])] = np.inf
        i, j = np.unravel_index(distance.argmin(), distance.shape)
        if distance[i, j] <= _FURTHEST * frame.max():
            kept[row] = np.array([across[i], down[j]])
    centres = np.reshape(list(kept.values()), (-1, 2))
    return phrases.iloc[list(kept)].assign(x=centres[:, 0], y=centres[:, 1])
