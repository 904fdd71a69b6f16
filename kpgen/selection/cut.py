"""Where a ranking is cut: at the samples' average length (the dynamic cut), or where expected F1 peaks."""

from collections.abc import Iterable, Sequence

import numpy as np

# Gold that the sum of probabilities leaves out. A hit is one phrase for certain, where the sum counts only
# part of one; and the training documents have about two absent phrases, which are seldom proposed.
_UNCOUNTED_PRESENT, _UNCOUNTED_ABSENT = 0.5, 2.0


def rounded_mean(total: int, samples: int) -> int:
    """`total / samples` rounded half up, in whole numbers: `round` would send 2.5 to 2."""
    return (2 * total + samples) // (2 * samples)


def dynamic_cut(present: Iterable[bool], m_pre: int, m_abs: int) -> list[bool]:
    """Which phrases of a ranking are among its first `m_pre` present or its first `m_abs` absent ones."""
    left = [m_abs, m_pre]
    selected = []
    for is_present in present:
        selected.append(left[is_present] > 0)
        left[is_present] -= 1
    return selected


def expected_f1_cut(probabilities: Sequence[float], present: Sequence[bool]) -> list[bool]:
    """Which phrases of a ranking to keep so that expected F1 peaks, given calibrated probabilities.

    Present and absent phrases are scored apart, so each kind has its own peak.
    """
    chances, flags = np.array(probabilities, float), np.array(present, bool)
    m_pre = _best_count(chances[flags], _UNCOUNTED_PRESENT)
    return dynamic_cut(present, m_pre, _best_count(chances[~flags], _UNCOUNTED_ABSENT))


def _best_count(chances: np.ndarray, uncounted: float) -> int:
    """F1 is twice the hits, over the number of phrases and the number of gold ones."""
    if not len(chances):
        return 0
    expected = chances.cumsum() / (np.arange(1, len(chances) + 1) + chances.sum() + uncounted)
    return int(expected.argmax()) + 1
