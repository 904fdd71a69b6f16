"""Scores with their bootstrap resamples, from which any paired difference gets its interval."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kpgen.evaluation import resampling
from kpgen.evaluation.metrics import F1, Report
from kpgen.studies.mohan2025.labels import RECALL

METRICS = (*F1, *RECALL)
SETTING = ["model", "dataset", "metric"]  # what two rows share when they are compared


@dataclass(frozen=True)
class Results:
    """A row of `frame` for each score, and the same row of `resampled` for its bootstrap resamples."""

    frame: pd.DataFrame
    resampled: np.ndarray

    @classmethod
    def of(cls, reports: Mapping[str, Report], stream: int = 0, **columns: Any) -> "Results":
        """Each row's scores. Reports on the same documents with the same `stream` are resampled alike."""
        scores = [(row, report, metric) for row, report in reports.items() for metric in METRICS]
        terms = np.stack([report.terms(metric) for _, report, metric in scores], axis=1)
        frame = pd.DataFrame(
            {"row": row, "metric": metric, "value": report[metric], "signature": report.signature}
            for row, report, metric in scores
        )
        frame = frame.assign(documents=len(terms), sd=np.nan, **columns)
        return cls(frame, resampling.bootstrap(terms, stream).T)

    @classmethod
    def joined(cls, parts: Iterable["Results"]) -> "Results":
        frames, resampled = zip(*((part.frame, part.resampled) for part in parts), strict=True)
        return cls(pd.concat(frames, ignore_index=True), np.concatenate(resampled))

    @classmethod
    def load(cls, path: Path) -> "Results":
        with np.load(path) as stored:
            return cls(pd.DataFrame(json.loads(stored["frame"].item().decode())), stored["resampled"])

    def save(self, path: Path) -> None:
        np.savez(path, frame=json.dumps(self.frame.to_dict("list")).encode(), resampled=self.resampled)

    def __getitem__(self, chosen: pd.Series) -> "Results":
        return Results(self.frame[chosen].reset_index(drop=True), self.resampled[chosen.to_numpy()])

    def with_intervals(self) -> pd.DataFrame:
        bounds = np.array([resampling.interval(row) for row in self.resampled]).reshape(-1, 2)
        return self.frame.assign(low=bounds[:, 0], high=bounds[:, 1])

    def over_seeds(self) -> "Results":
        """The mean of each score over its seeds, with their standard deviation in `sd`."""
        groups = self.frame.groupby([*SETTING, "row"], sort=False)
        frame = groups.head(1).drop(columns="seed").reset_index(drop=True)
        frame = frame.assign(value=groups["value"].mean().to_numpy(), sd=groups["value"].std().to_numpy())
        return Results(frame, pd.DataFrame(self.resampled).groupby(groups.ngroup()).mean().to_numpy())

    def differences(self, pairs: Mapping[str, str], metrics: Sequence[str] = F1) -> "Results":
        """Each row of `pairs` less the row it maps to, wherever both exist. `base` is the latter's score."""
        scores = self.frame.reset_index(names="place")
        scores = scores[scores["metric"].isin(metrics)]
        bases = scores[[*SETTING, "row", "value", "place"]]
        bases = bases.rename(columns={"row": "against", "value": "base", "place": "base_place"})
        paired = pd.DataFrame(pairs.items(), columns=["row", "against"], dtype=str).merge(scores).merge(bases)
        resampled = self.resampled[paired.pop("place")] - self.resampled[paired.pop("base_place")]
        return Results(paired.assign(value=paired["value"] - paired["base"]).drop(columns="sd"), resampled)
