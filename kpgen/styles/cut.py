"""Cut a ranking where expected F1 peaks."""

from collections.abc import Sequence

import numpy as np

from kpgen.aggregation import dynamic_cut

# A hit is one gold phrase for certain, where the sum of probabilities counts only part of one.
_UNCOUNTED_GOLD = 0.5
# F1 peaks at one phrase or more, however hopeless. Below this chance, absent phrases added nothing to it.
_LEAST_IF_ABSENT = 0.005


def expected_f1_cut(probabilities: Sequence[float], present: Sequence[bool]) -> list[bool]:
    """Which phrases of a ranking to keep so that expected F1 peaks, given calibrated probabilities.

    Present and absent phrases are scored apart, so each kind has its own peak.
    """
    chances, flags = np.array(probabilities, float), np.array(present, bool)
    absent = ~flags & (chances >= _LEAST_IF_ABSENT)
    return dynamic_cut(present, _best_count(chances[flags]), _best_count(chances[absent]))


def _best_count(chances: np.ndarray) -> int:
    """F1 is twice the hits, over the number of phrases and the number of gold ones."""
    if not len(chances):
        return 0
    gold = chances.sum() + _UNCOUNTED_GOLD
    expected = chances.cumsum() / (np.arange(1, len(chances) + 1) + gold)
    # Over a long document's many weak phrases, the peak is so flat that it would fall among hundreds.
    return int(expected[: int(2 * gold) + 2].argmax()) + 1
