"""Run a grid's cells and score them. A cell that fails is recorded, and the others go on."""

import json
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from kpgen.aggregation import LABELS, aggregate
from kpgen.corpus.documents import subset
from kpgen.evaluation.metrics import evaluate_each
from kpgen.generation.backend import Usage
from kpgen.generation.generate import estimate, generate, is_random
from kpgen.generation.samples import load_samples, save_samples
from kpgen.report.table import Table
from kpgen.studies.experiments import Parameters
from kpgen.studies.folder import fresh, left_by
from kpgen.studies.mohan2025.account import account, summary
from kpgen.studies.mohan2025.cell import Cell
from kpgen.studies.mohan2025.grid import read_grid
from kpgen.studies.mohan2025.labels import BASELINE
from kpgen.studies.mohan2025.results import Results

RUNS_THE_GRID = "01-grid.ipynb"
_SUBSETS = ("kp20k", "kptimes")  # the benchmarks of the paper's Table 8


class Experiment:
    """One run of a grid."""

    def __init__(self, run: Parameters) -> None:
        self.run, self.grid = run, read_grid(run.grid)
        self.convention = self.grid.convention
        self.tables, self.figures = run.folder / "tables", run.folder / "figures"
        self._docs: dict[tuple[Any, ...], pd.DataFrame] = {}

    def plan(self) -> Table:
        """The cells, in the order in which they run."""
        settings = [
            (cell.n, cell.temperature, cell.limit or "all", cell.model.backend) for cell in self.grid.cells
        ]
        frame = pd.DataFrame(settings, _index(self.grid.cells), ["n", "temperature", "documents", "back end"])
        return Table(frame, f"The {len(frame)} cells of the grid.", digits=2, blocks=1)

    def cost(self) -> Table:
        """What the store lacks for each cell, and in all. It is also printed. Nothing is spent."""
        costs, counted = {}, set()
        for cell in self.grid.cells:
            request = _request(cell)
            try:
                usage = asdict(estimate(**cell.arguments(self.docs(cell))))
            except Exception as error:  # whatever stops one cell, the others still have a cost
                _say(f"{cell.title}: NOT ESTIMATED. {_cause(error)}")
                continue
            costs[cell] = dict.fromkeys(usage, 0) if request in counted else usage
            counted.add(request)
            _say(f"{cell.title}: {_cost(pd.Series(costs[cell]))}")
        frame = pd.DataFrame(list(costs.values()), _index(list(costs)), list(asdict(Usage())), dtype=int)
        for model, own in frame.groupby("model", sort=False):
            _say(f"All of {model}: {_cost(own.sum())}")
        total = f"Total for {len(costs)} of {len(self.grid.cells)} cells: {_cost(frame.sum())}"
        _say(f"{total} Nothing was spent.")
        return Table(frame, total, blocks=1)

    def generate(self) -> Table:
        """Leave each cell's samples, and the cause of each failure. The store supplies what it holds."""
        if self.run.dry_run:
            raise ValueError("this is a dry run, which ends with 00-overview.ipynb. Set dry_run to false.")
        accounts, outcomes = {}, {}
        for number, cell in enumerate(self.grid.cells, 1):
            _say(f"Cell {number} of {len(self.grid.cells)}: {cell.title}")
            try:
                samples = generate(**cell.arguments(self.docs(cell)))
            except Exception as error:  # a gated model, a spent quota, a full GPU: none may lose other cells
                outcomes[cell.title] = {"failure": _cause(error)}
                _say(f"FAILED. {_cause(error)}")
                continue
            file = f"samples/{number:03}-{re.sub(r'[^A-Za-z0-9.]+', '-', cell.title)[:100]}.jsonl"
            save_samples(samples, fresh(self.run.folder / file))
            outcomes[cell.title] = {"samples": file, "temperature": samples.attrs["temperature"]}
            accounts[cell.drawn_at(samples.attrs["temperature"])] = account(samples)
        (self.run.folder / "cells.json").write_text(json.dumps(outcomes, indent=2), encoding="utf-8")
        if not accounts:
            self.raise_failures()
        frame = pd.DataFrame(list(accounts.values()), _index(list(accounts)))
        _say(f"In all cells: {summary(frame.sum())}")
        return Table(
            frame, "Each cell's documents, samples and tokens. Only what is new was paid for.", blocks=1
        )

    @property
    def failures(self) -> dict[str, str]:
        return {title: found["failure"] for title, found in self._outcomes().items() if "failure" in found}

    @property
    def cells(self) -> list[Cell]:
        """The cells that have samples."""
        return list(self._files())

    def raise_failures(self) -> None:
        if self.failures:
            causes = "\n".join(f"  {title}: {cause}" for title, cause in self.failures.items())
            raise RuntimeError(
                f"{len(self.failures)} of {len(self.grid.cells)} cells failed:\n{causes}\n"
                f"Whatever the others gave is in {self.run.folder}. Run again to do only what is missing."
            )

    def docs(self, cell: Cell) -> pd.DataFrame:
        source = (cell.dataset, cell.split, cell.limit, cell.gold)
        if source not in self._docs:
            self._docs[source] = cell.documents()
        return self._docs[source]

    def samples(self, cell: Cell) -> pd.DataFrame:
        return load_samples(left_by(RUNS_THE_GRID, self._files()[cell]))

    def merged(self, cell: Cell, docs: pd.DataFrame, rows: Collection[str] = ()) -> dict[str, pd.DataFrame]:
        """The predictions for `docs` of each row that the cell gives, or of those among `rows`."""
        samples = self.samples(cell)
        samples = samples[samples["id"].isin(docs["id"])]
        methods = LABELS if samples["sample"].max() > 0 else ["single"]
        return {
            cell.row(method): aggregate(samples, docs, method, self.convention, cell.seed)
            for method in methods
            if not rows or cell.row(method) in rows
        }

    def score(self) -> Table:
        """Leave the scores of every cell under every aggregation, and return them with their intervals."""
        results = Results.joined(part for cell in self.cells for part in self._scored(cell))
        results.save(self.run.folder / "scores.npz")
        settings = ["prompt", "search", "temperature", "examples", "seed"]
        frame = results.with_intervals().set_index(["model", "dataset", "subset", "row", *settings, "metric"])
        return Table(frame[["value", "low", "high", "documents", "signature"]])

    def results(self, subsets: bool = False) -> Results:
        """The scores as means over seeds: of the whole datasets, or of Table 8's subsets."""
        results = Results.load(left_by(RUNS_THE_GRID, self.run.folder / "scores.npz"))
        return results[results.frame["subset"] == subsets].over_seeds()

    def _scored(self, cell: Cell) -> Iterator[Results]:
        docs = self.docs(cell)
        # Datasets are resampled independently of each other.
        stream = list(dict.fromkeys(c.dataset_label for c in self.grid.cells)).index(cell.dataset_label)
        settings = {
            name: getattr(cell, name) for name in ("benchmark", "search", "temperature", "examples", "seed")
        }
        settings |= {
            "model": cell.model_label,
            "dataset": cell.dataset_label,
            "prompt": Path(cell.prompt).name,
        }

        def scores(part: pd.DataFrame) -> Results:
            reports = evaluate_each(self.merged(cell, part), part, self.convention)
            return Results.of(reports, stream, subset=False, **settings)

        yield (whole := scores(docs))
        # A model with a limit of its own has seen no more than the subset, and still belongs in Table 8.
        is_large = max(len(self.docs(c)) for c in self.cells if c.dataset == cell.dataset) > self.grid.subset
        if cell.row("single") == BASELINE and (is_large or cell.benchmark in _SUBSETS):
            part = scores(subset(docs, self.grid.subset)) if len(docs) > self.grid.subset else whole
            yield replace(part, frame=part.frame.assign(subset=True))

    def _outcomes(self) -> dict[str, dict[str, Any]]:
        return json.loads(left_by(RUNS_THE_GRID, self.run.folder / "cells.json").read_bytes())

    def _files(self) -> dict[Cell, Path]:
        return {
            cell.drawn_at(found["temperature"]): self.run.folder / found["samples"]
            for cell, found in zip(self.grid.cells, self._outcomes().values(), strict=True)
            if "samples" in found
        }


def _request(cell: Cell) -> Cell:
    """The cell less what does not shape its samples."""
    same = replace(cell, model_label="")
    return same if is_random(cell.search, cell.temperature) else replace(same, temperature=0, seed=0)


def _index(cells: list[Cell]) -> pd.MultiIndex:
    rows = [(cell.model_label, cell.dataset_label, cell.row("single"), cell.seed) for cell in cells]
    return pd.MultiIndex.from_tuples(rows, names=["model", "dataset", "prompt", "seed"])


def _cost(usage: pd.Series) -> str:
    requests, prompts, completions = usage[["requests", "prompt_tokens", "completion_tokens"]]
    return f"{requests:,} requests, {prompts:,} prompt tokens, at most {completions:,} completion tokens."


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def _say(line: str) -> None:
    """Write to stderr, the one stream of a notebook that `kpgen run` shows."""
    print(line, file=sys.stderr, flush=True)
