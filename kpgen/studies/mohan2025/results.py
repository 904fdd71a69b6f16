"""A run's predictions and scores, as its notebooks hand them on."""

import json
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kpgen.corpus.loading import load
from kpgen.evaluation import resampling
from kpgen.evaluation.joining import positions
from kpgen.evaluation.metrics import F1, Report, metric_label
from kpgen.evaluation.predictions import load_predictions, save_predictions
from kpgen.evaluation.statistics import describe
from kpgen.studies.documents import rows_for
from kpgen.studies.mohan2025.grid import GridCell
from kpgen.studies.mohan2025.labels import RECALL
from kpgen.studies.parameters import StudyParameters

METRICS = (*F1, *RECALL)
SETTING = ["model", "dataset", "metric"]  # what two rows share when they are compared


@dataclass(frozen=True)
class Results:
    """A row of `frame` for each score, and the same row of `resampled` for its bootstrap resamples.

    With these, any paired difference gets its interval without scoring again.
    """

    frame: pd.DataFrame
    resampled: np.ndarray

    @classmethod
    def of(
        cls, reports: Mapping[str, Report], row: Callable[[str], str] = str, stream: int = 0, **columns: Any
    ) -> Results:
        """Each method's scores, under the label that `row` gives it, with `columns` that describe them all.

        Reports on the same documents with the same `stream` are resampled alike.
        """
        scores = [(method, report, metric) for method, report in reports.items() for metric in METRICS]
        terms = np.stack([report.terms(metric) for _, report, metric in scores], axis=1)
        frame = pd.DataFrame(
            {
                "method": method,
                "row": row(method),
                "metric": metric,
                "heading": f"{metric.partition('/')[0].capitalize()} {metric_label(metric)}",
                "value": report[metric],
                "signature": report.signature,
            }
            for method, report, metric in scores
        )
        frame = frame.assign(documents=len(terms), sd=np.nan, variant="").assign(**columns)
        return cls(frame, resampling.bootstrap(terms, stream).T)

    @classmethod
    def joined(cls, parts: Iterable[Results]) -> Results:
        frames, resampled = zip(*((part.frame, part.resampled) for part in parts), strict=True)
        return cls(pd.concat(frames, ignore_index=True), np.concatenate(resampled))

    @classmethod
    def load(cls, path: Path) -> Results:
        with np.load(path) as stored:
            return cls(pd.DataFrame(json.loads(stored["frame"].item().decode())), stored["resampled"])

    def save(self, path: Path) -> None:
        np.savez(path, frame=json.dumps(self.frame.to_dict("list")).encode(), resampled=self.resampled)

    def __getitem__(self, chosen: pd.Series) -> Results:
        return Results(self.frame[chosen].reset_index(drop=True), self.resampled[chosen.to_numpy()])

    def with_intervals(self) -> pd.DataFrame:
        bounds = np.array([resampling.interval(row) for row in self.resampled]).reshape(-1, 2)
        return self.frame.assign(low=bounds[:, 0], high=bounds[:, 1])

    def over_seeds(self) -> Results:
        """The mean of each score over its seeds, with their standard deviation in `sd`."""
        groups = self.frame.groupby([*SETTING, "row"], sort=False)
        frame = groups.head(1).drop(columns="seed").reset_index(drop=True)
        frame = frame.assign(value=groups["value"].mean().to_numpy(), sd=groups["value"].std().to_numpy())
        return Results(frame, pd.DataFrame(self.resampled).groupby(groups.ngroup()).mean().to_numpy())

    def differences(self, pairs: Mapping[str, str], metrics: Sequence[str] = F1) -> Results:
        """Each row of `pairs` less the row it maps to, wherever both exist. `base` is the latter's score."""
        scores = self.frame.reset_index(names="place")
        scores = scores[scores["metric"].isin(metrics)]
        bases = scores[[*SETTING, "row", "value", "place"]]
        bases = bases.rename(columns={"row": "against", "value": "base", "place": "base_place"})
        paired = pd.DataFrame(pairs.items(), columns=["row", "against"], dtype=str).merge(scores).merge(bases)
        resampled = self.resampled[paired.pop("place")] - self.resampled[paired.pop("base_place")]
        return Results(paired.assign(value=paired["value"] - paired["base"]).drop(columns="sd"), resampled)


def tally(differences: pd.DataFrame) -> str:
    """A sentence for each row of some differences, on where their intervals lie in the run's settings."""
    sides = np.select(
        [differences["low"] > 0, differences["high"] < 0], ["higher", "lower"], "not shown to differ"
    )
    sentences = []
    for (row, against), own in differences.assign(side=sides).groupby(["row", "against"], sort=False):
        clauses = []
        for heading, found in own.groupby("heading", sort=False)["side"]:
            counts = " and ".join(f"{side} in {count}" for side, count in found.value_counts().items())
            where = f"{counts} of {len(found)} settings" if len(found) > 1 else found.iloc[0]
            clauses.append(f"{heading[0].lower()}{heading[1:]} is {where}")
        sentences.append(f"{row} against {against}: {'; '.join(clauses)}.")
    return "\n".join(sentences) or "This run has no cells for this comparison."


def phrase_profile(docs: pd.DataFrame, phrases: pd.DataFrame | None, convention: str) -> pd.DataFrame:
    """The percentage of phrases of each length, and the phrases of each kind in a list, with intervals.

    `phrases` is None for the gold, or else samples or predictions.
    """
    found = describe(docs, phrases, convention)

    def counts(chosen: pd.Series | slice) -> np.ndarray:
        return found["id"][chosen].value_counts().reindex(docs["id"], fill_value=0).to_numpy()

    is_sampled = phrases is not None and "sample" in phrases
    lists = np.bincount(positions(phrases, docs, "samples")) if is_sampled else np.ones(len(docs))
    words = found["words"].clip(1, 5).astype(str).replace("5", "5+")
    # Each value is the ratio of two counts, both summed over documents.
    ratios = {("length", n): (counts(words == n), counts(slice(None)) / 100) for n in (*"1234", "5+")}
    ratios["count", "present"] = counts(found["present"]), lists
    ratios["count", "absent"] = counts(~found["present"]), lists
    rows = []
    for (panel, group), pair in ratios.items():
        terms = np.column_stack(pair).astype(float)
        resampled = resampling.ratio(*resampling.bootstrap(np.stack([terms, terms], axis=-1)).T)
        value = float(resampling.ratio(*terms.sum(axis=0)))
        rows.append((panel, group, value, *resampling.interval(resampled)))
    return pd.DataFrame(rows, columns=["panel", "group", "value", "low", "high"])


def save_rows(predictions: Mapping[str, pd.DataFrame], run: StudyParameters, folder: str) -> None:
    """Leave each row's predictions in a file that `kpgen score` reads, and their labels in index.json."""
    files: dict[str, str] = {}
    for row, table in predictions.items():
        name = re.sub(r"[^a-z0-9]+", "_", row.lower()).strip("_")[:60] or "system"
        while f"{name}.jsonl" in files.values():  # labels may differ only in their case or signs
            name += "_"
        files[row] = f"{name}.jsonl"
        save_predictions(table, run.write(f"{folder}/{files[row]}"))
    run.write(f"{folder}/index.json").write_text(json.dumps(files, indent=2), encoding="utf-8")


def load_rows(
    run: StudyParameters, folder: str, only: Container[str] | None = None
) -> dict[str, pd.DataFrame]:
    """What `save_rows` left, or `only` some of its rows."""
    files = json.loads(run.read(f"{folder}/index.json").read_bytes())
    wanted = [row for row in files if only is None or row in only]
    return {row: load_predictions(run.read(f"{folder}/{files[row]}")) for row in wanted}


def by_dataset(
    stored: Mapping[str, pd.DataFrame], cells: list[GridCell]
) -> dict[str, dict[str, pd.DataFrame]]:
    """For each dataset of a grid, the stored predictions that were made for it.

    A file's ids say which dataset that is, or else its label does, as in `Theirs@inspec`.
    """
    found: dict[str, dict[str, pd.DataFrame]] = {cell.dataset_label: {} for cell in cells}
    # They stand beside the baseline prompt's rows, and must cover as many documents as any model has.
    plain = sorted((cell for cell in cells if not cell.variant), key=lambda cell: cell.limit or np.inf)
    widest = {cell.dataset_label: cell for cell in plain} if stored else {}
    data = {name: (c.documents(), load(c.dataset, c.split, gold=c.gold)) for name, c in widest.items()}
    for given, table in stored.items():
        label, at, suffix = given.rpartition("@")
        named = [name for name, c in widest.items() if at and suffix in (name, Path(c.dataset).name)]
        fits, causes = {}, []
        for name in named or widest:
            try:
                fits[name] = rows_for(data[name][0], table, data[name][1], "predictions")
            except ValueError as error:
                causes.append(f"For {name}, {error}")
        if not fits:
            opening = f"{given} fits no dataset on which the grid has samples of the baseline prompt."
            raise ValueError(" ".join([opening, *causes]))
        if len(fits) > 1 and not named:
            example = f"{given}@{next(iter(fits))}=FILE"
            raise ValueError(f"{given} fits {' and '.join(fits)}. Say which, as in {example}.")
        for name, rows in fits.items():
            found[name][label if named else given] = rows
    return found
