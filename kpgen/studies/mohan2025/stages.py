"""What each notebook of the generation study does, and what it leaves in the run's folder for the next."""

import json
import sys
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from kpgen.aggregation import LABELS, aggregate
from kpgen.corpus.loading import load
from kpgen.evaluation.metrics import evaluate_each
from kpgen.evaluation.predictions import answers, load_predictions, positions
from kpgen.generation.generate import generate
from kpgen.generation.samples import load_samples, save_samples
from kpgen.report.table import Table
from kpgen.studies.documents import followed
from kpgen.studies.folder import fresh, left_by
from kpgen.studies.generation import Parameters
from kpgen.studies.mohan2025 import labels
from kpgen.studies.mohan2025.account import account, summary
from kpgen.studies.mohan2025.phrases import Collection
from kpgen.studies.mohan2025.results import Results
from kpgen.studies.mohan2025.scores import LAYOUTS, score_table

GENERATES = "01-generation.ipynb"
# The numbers of samples at which the curve is scored, besides the largest that there is.
CURVE = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500)
_USED_WITH_STORED_SAMPLES = {"out", "dataset", "split", "limit", "gold", "convention", "samples", "seed"}


class Stages:
    """One run of the generation study."""

    def __init__(self, run: Parameters) -> None:
        self.run, self.cell = run, run.cell
        self.tables, self.figures = run.folder / "tables", run.folder / "figures"
        # Where the paper has this dataset, its tables are also made under its convention, beside its numbers.
        self.is_rescored = bool(self.cell.benchmark) and run.convention != labels.CONVENTION

    @cached_property
    def docs(self) -> pd.DataFrame:
        return self.cell.documents()

    @cached_property
    def doc(self) -> pd.DataFrame:
        return followed(self.docs)

    @property
    def name(self) -> str:
        """The model as it was really run, or the file of stored samples."""
        return self._left()["name"]

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of `table` that belong to `doc`."""
        return table[table["id"].isin(self.doc["id"])]

    def generate(self) -> Table:
        """Leave the samples, drawn or stored, and say what became of the documents and what it cost."""
        if self.run.samples:
            name, drawn = self.cell.model_label, {"samples": self._stored(self.run.samples)}
        else:
            arguments = self.cell.arguments(self.docs)
            drawn = {"samples": generate(**arguments)}
            name = self.cell.drawn_at(drawn["samples"].attrs["temperature"]).name
            if self.run.greedy and self.run.temperature > 0:
                greedy = generate(**{**arguments, "temperature": 0})
                if greedy.attrs["temperature"] == 0:  # a reasoning model cannot be greedy
                    drawn["greedy"] = greedy
        for kind, samples in drawn.items():
            save_samples(samples, self.run.folder / f"{kind}.jsonl")
            print(f"{kind.capitalize()}: {summary(account(samples))}", file=sys.stderr)
        record = json.dumps({"name": name, "greedy": "greedy" in drawn})
        (self.run.folder / "generation.json").write_text(record, encoding="utf-8")
        frame = pd.DataFrame({kind: account(samples) for kind, samples in drawn.items()}).rename_axis("count")
        return Table(frame, f"{self.name} on {self.cell.dataset_label}. Only what is new was paid for.")

    def samples(self, name: str = "samples") -> pd.DataFrame:
        return load_samples(left_by(GENERATES, self.run.folder / f"{name}.jsonl"))

    def merged(self, convention: str) -> dict[str, pd.DataFrame]:
        """The predictions table of each row of Table 3."""
        samples, docs = self.samples(), self.docs
        rows = {
            LABELS[method]: aggregate(samples, docs, method, convention, self.run.seed) for method in LABELS
        }
        if self._left()["greedy"]:
            rows[labels.GREEDY] = aggregate(self.samples("greedy"), docs, "single", convention)
        return rows

    def aggregate(self) -> dict[str, pd.DataFrame]:
        """Leave each row's predictions, as `kpgen score` reads them."""
        rows = self.merged(self.run.convention)
        for row, predictions in rows.items():
            rankings, cuts = zip(*answers(predictions, self.docs), strict=True)
            lists = pd.DataFrame({"id": self.docs["id"], "keyphrases": cuts, "ranking": rankings})
            lists.to_json(fresh(self._predictions(row)), orient="records", lines=True, force_ascii=False)
        return rows

    def predictions(self) -> dict[str, pd.DataFrame]:
        rows = [*LABELS.values(), *[labels.GREEDY] * self._left()["greedy"]]
        return {
            row: load_predictions(left_by("02-aggregation.ipynb", self._predictions(row))) for row in rows
        }

    def score(self) -> pd.DataFrame:
        """Leave every row's scores with their intervals."""
        results = self._results(self.predictions(), self.run.convention)
        results.save(self.run.folder / "scores.npz")
        return results.with_intervals()

    def scores(self) -> pd.DataFrame:
        return Results.load(left_by("03-metrics.ipynb", self.run.folder / "scores.npz")).with_intervals()

    def beside_the_paper(self) -> Table:
        """Table 3 once more, under the paper's convention."""
        scores = self._results(self.merged(labels.CONVENTION), labels.CONVENTION).frame
        return score_table(scores, LAYOUTS[3], labels.CONVENTION, all_benchmarks=False)

    def collection(self) -> Collection:
        return Collection(
            self.cell.dataset_label, self.cell.benchmark, self.docs, {self.name: self.samples()}
        )

    def curve(self) -> pd.DataFrame:
        """Each merge's scores on the first k samples, by number, or all where a document has fewer."""
        samples = self.samples()
        place = samples.groupby("id")["sample"].rank()
        most, points = int(place.max()), []
        for k in [*(k for k in CURVE if k < most), most]:
            rows = {
                label: aggregate(samples[place <= k], self.docs, method, self.run.convention, self.run.seed)
                for method, label in LABELS.items()
                if label in labels.MERGES
            }
            points.append(self._results(rows, self.run.convention).with_intervals().assign(samples=k))
        return pd.concat(points, ignore_index=True)

    def _left(self) -> dict[str, Any]:
        return json.loads(left_by(GENERATES, self.run.folder / "generation.json").read_bytes())

    def _stored(self, path: str) -> pd.DataFrame:
        if unused := self.run.model_dump(exclude=_USED_WITH_STORED_SAMPLES, exclude_defaults=True):
            warnings.warn(
                f"The samples are stored, so these have no effect: {', '.join(unused)}.", stacklevel=2
            )
        samples = load_samples(path)
        # A limit, or the lack of gold, leaves some documents out.
        left_out = set(load(self.run.dataset, self.run.split)["id"].tolist()) - set(self.docs["id"].tolist())
        samples = samples[~samples["id"].isin(left_out)]
        positions(samples, self.docs, "samples")  # names the ids that are missing or unknown
        return samples

    def _predictions(self, row: str) -> Path:
        return self.run.folder / "predictions" / f"{row.lower().replace(' ', '_')}.jsonl"

    def _results(self, rows: dict[str, pd.DataFrame], convention: str) -> Results:
        reports = evaluate_each(rows, self.docs, convention)
        return Results.of(
            reports, model=self.name, dataset=self.cell.dataset_label, benchmark=self.cell.benchmark
        )
