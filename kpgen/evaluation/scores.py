"""What every report offers: scores by name, their intervals, and how they were computed."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import pandas as pd

from kpgen import __version__
from kpgen.evaluation import resampling


class Scores(ABC):
    """Scores of one system on one collection, in percent."""

    def __init__(self, docs: pd.DataFrame, rules: str, unlabelled: int) -> None:
        self.ids = pd.Index(docs["id"], name="id")
        # Resampling goes by id, so that intervals and pairs do not depend on the order of the documents.
        self._by_id = self.ids.argsort()
        self.rules = rules
        data = [f"data:{docs.attrs['name']}"] if docs.attrs.get("name") else []
        without_gold = [f"without-gold:{unlabelled}"] if unlabelled else []
        self.signature = "|".join([*data, f"docs:{len(docs)}", *without_gold, rules, f"kpgen:{__version__}"])

    @abstractmethod
    def keys(self) -> list[str]:
        """The names of the usual scores."""

    @abstractmethod
    def _terms(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        """Two fractions for each document. The score is the harmonic mean of their means."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The usual scores as a small table."""

    def terms(self, key: str) -> np.ndarray:
        """What `resampling` needs of a score: a pair of percentages for each document, in order of id."""
        return 100 * np.stack(self._terms(key), axis=-1)[self._by_id]

    def __getitem__(self, key: str) -> float:
        return float(resampling.harmonic(self.terms(key).mean(axis=0)))

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def per_document(self, key: str) -> pd.Series:
        """Each document's own score. The mean of these F1 values is at most the F1 of means."""
        return pd.Series(100 * resampling.harmonic(np.stack(self._terms(key), axis=-1)), self.ids, name=key)

    def resampled(self, key: str, seed: int = 0) -> np.ndarray:
        """The score on each bootstrap resample. Reports on the same documents share their resamples."""
        return resampling.bootstrap(self.terms(key)[:, None], seed)[:, 0]

    def interval(self, key: str, seed: int = 0) -> tuple[float, float]:
        """The 95% bootstrap interval over documents."""
        return resampling.interval(self.resampled(key, seed))

    def to_dict(self) -> dict[str, float]:
        """The usual scores as one flat object."""
        return {key: self[key] for key in self}

    def __repr__(self) -> str:
        return f"{self.to_frame().to_string(float_format='{:.1f}'.format)}\n{self.signature}"

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(float_format="{:.1f}".format, border=0)
        return f"{table}<small><code>{html.escape(self.signature)}</code></small>"
