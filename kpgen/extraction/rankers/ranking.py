"""What a ranker returns."""

from collections.abc import Iterator, Sequence

import numpy as np

from kpgen.extraction.candidates import Candidate

Ranking = Iterator[tuple[Candidate, float]]  # best first; a higher score is better


def best_first(candidates: Sequence[Candidate], scores: Sequence[float] | np.ndarray) -> Ranking:
    """Of two candidates with one score, the earlier wins. In pke's TextRank and SingleRank the later does."""
    # Rounding to ten digits keeps floating-point noise from deciding a tie.
    mantissas, exponents = np.frexp(scores)
    rounded = np.ldexp(np.rint(mantissas * 2**34), exponents - 34)
    order = (-rounded).argsort(kind="stable")
    return zip(map(candidates.__getitem__, order.tolist()), rounded[order].tolist(), strict=True)
