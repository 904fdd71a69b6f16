"""The dynamic cut: as many present and absent phrases as the document's samples have on average."""

from collections.abc import Iterable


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
