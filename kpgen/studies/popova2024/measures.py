"""The numbers of Tables 2 and 3, as measured here and as published.

Each is a mean over documents, held as an array: the value, and then its value on each bootstrap resample.
A collection's measures share their resamples, so arithmetic on the arrays gives paired intervals.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kpgen.evaluation import resampling
from kpgen.report.table import Cell
from kpgen.studies.popova2024.labels import CUTOFFS, GROUP_1, GROUP_2, LABELS, PAPER_SETS
from kpgen.studies.published import published


@dataclass(frozen=True, eq=False)
class Measures:
    """One collection's numbers, under the names of the published files.

    Table 2 has keys like `("P", 2)` and Table 3 like `("F1_all", "yake", 5)`.
    """

    label: str
    paper_set: str | None
    documents: int
    values: dict[tuple, np.ndarray]

    def __getitem__(self, key: tuple) -> np.ndarray:
        return self.values[key]

    @property
    def annotators(self) -> str | None:
        return PAPER_SETS[self.paper_set].annotators if self.paper_set else None

    @property
    def cutoffs(self) -> tuple[int, ...]:
        return CUTOFFS[self.annotators]

    def mean(self, statistic: str, rankers: Iterable[str], k: int) -> np.ndarray:
        return np.mean([self[statistic, ranker, k] for ranker in rankers], axis=0)

    def gain(self, rankers: Iterable[str], k: int) -> np.ndarray:
        """What banning one-word candidates adds to these rankers' mean F1."""
        return self.mean("F1_multi", rankers, k) - self.mean("F1_all", rankers, k)

    def lead(self, statistic: str, k: int) -> np.ndarray:
        """Group 1's mean less group 2's."""
        return self.mean(statistic, GROUP_1, k) - self.mean(statistic, GROUP_2, k)


def published_measures() -> dict[str, Measures]:
    """The paper's numbers for each of its sets. They have no resamples."""
    values: dict[str, dict[tuple, np.ndarray]] = {name: {} for name in PAPER_SETS}
    for row in published("paper_b_table2").itertuples():
        values[row.dataset][row.statistic, row.length] = np.array([row.value])
    rankers = {label: ranker for ranker, label in LABELS.items()}
    for row in published("paper_b_table3").itertuples():
        values[row.dataset][row.statistic, rankers[row.method], row.k] = np.array([row.value])
    return {
        name: Measures(paper.label, name, paper.documents, values[name]) for name, paper in PAPER_SETS.items()
    }


def with_interval(measured: np.ndarray) -> Cell:
    """A measure and its 95% interval, if it has resamples."""
    interval = resampling.interval(measured[1:]) if len(measured) > 1 else None
    return Cell(float(measured[0]), interval=interval)
