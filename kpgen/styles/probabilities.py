"""Calibrate probabilities, and cut a ranking by them where expected F1 peaks."""

from collections.abc import Sequence

import numpy as np

# A list holds only part of the gold: the rest is absent, or was left out as a repeat.
_UNLISTED_GOLD = 1.5


def expected_f1_cut(probabilities: Sequence[float]) -> int:
    """How many phrases of a ranking to select, present or absent, given calibrated probabilities.

    F1 is twice the hits, over the number of phrases and the number of gold ones.
    """
    chances = np.array(probabilities, float)
    if not len(chances):
        return 0
    gold = chances.sum() + _UNLISTED_GOLD
    expected = chances.cumsum() / (np.arange(1, len(chances) + 1) + gold)
    # Over a long document's many weak phrases, the peak is so flat that it would fall among hundreds.
    return int(expected[: int(2 * gold) + 2].argmax()) + 1


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def logit(chances: np.ndarray) -> np.ndarray:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances))


def regress(columns: np.ndarray, gold: np.ndarray, prior: np.ndarray, pull: float) -> np.ndarray:
    """Weights that are drawn towards `prior`, where scikit-learn can only draw them towards zero."""
    from scipy.optimize import minimize  # slow to import, and tagging has no need of it

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = columns @ weights, weights - prior
        value = np.logaddexp(0, logits).sum() - logits @ gold + pull * away @ away / 2
        return value, (sigmoid(logits) - gold) @ columns + pull * away

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x


def calibration(logits: np.ndarray, gold: np.ndarray) -> tuple[float, float]:
    """The slope and shift that make unseen documents' logits true to their gold (Platt 1999)."""
    slope, shift = regress(np.c_[logits, np.ones(len(logits))], gold, np.array([1.0, 0.0]), pull=10)
    return float(slope), float(shift)
