"""What the notebooks of the experiments show of a grid's samples: documents, comparisons and collections."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from kpgen.aggregation import LABELS, aggregate
from kpgen.evaluation.metrics import evaluate_each
from kpgen.evaluation.semantic import evaluate_semantic
from kpgen.report.comparison import compare
from kpgen.report.table import Cell as Shown
from kpgen.report.table import Table
from kpgen.studies.documents import followed
from kpgen.studies.mohan2025.cell import Cell
from kpgen.studies.mohan2025.examples import Column, Examples, example
from kpgen.studies.mohan2025.experiment import Experiment
from kpgen.studies.mohan2025.labels import BASELINE, PROMPTS
from kpgen.studies.mohan2025.phrases import Collection
from kpgen.studies.mohan2025.scores import Layout


def one_document(experiment: Experiment, rows: Sequence[str]) -> Examples:
    """The phrases of each of `rows` for one document, from the model and dataset that have most of them."""
    cells = _richest_setting(experiment, rows)
    doc = followed(experiment.docs(cells[0]))
    column = example(doc, _predictions(experiment, cells, doc, rows), experiment.convention)
    return Examples({_heading(cells[0].dataset_label, doc): column}, f"{cells[0].model_label}.")


def comparison(experiment: Experiment, rows: Sequence[str]) -> Table:
    """`kpgen.compare` of `rows` against the first, for the model and dataset that have most of them."""
    cells = _richest_setting(experiment, rows)
    docs = experiment.docs(cells[0])
    if not (systems := _predictions(experiment, cells, docs, rows)):
        return Table(pd.DataFrame(), "This run has no cells for this table.")
    table = compare(systems, docs, convention=experiment.convention)
    setting = f"{cells[0].model_label} on {cells[0].dataset_label}, seed {cells[0].seed}."
    return Table(table.frame, f"{setting} {table.caption}")


def own_prompts(experiment: Experiment) -> list[str]:
    """The rows of the prompts that come from files."""
    cells = [cell for cell in experiment.cells if cell.search == "sample" and not cell.examples]
    return list(dict.fromkeys(cell.row("single") for cell in cells if cell.prompt not in PROMPTS))


def few_shot_pairs(experiment: Experiment) -> dict[str, str]:
    """Each few-shot row, alone and by Frequency Order, and the zero-shot row to compare it with."""
    cells = [cell for cell in experiment.cells if cell.examples]
    methods = ("single", "frequency")
    return {cell.row(method): replace(cell, examples=0).row(method) for method in methods for cell in cells}


def few_shot_layout(pairs: dict[str, str]) -> Layout:
    rows = dict.fromkeys(row for few, zero in pairs.items() for row in (zero, few))
    return Layout("Worked examples in front of the prompt", list(rows))


def collections(experiment: Experiment) -> Iterator[Collection]:
    """Each dataset with every model's samples of its plainest prompt, under the first seed."""
    for label, cells in _plainest(experiment).items():
        docs = max(map(experiment.docs, cells), key=len)
        samples = {cell.name: experiment.samples(cell) for cell in cells}
        yield Collection(label, cells[0].benchmark, docs, samples)


def example_tables(experiment: Experiment) -> tuple[Examples, Examples]:
    """Tables 9 and 10: a middling document of each dataset, and the best and the worst of all."""
    typical: dict[str, Column] = {}
    extremes = []
    for collection in collections(experiment):
        docs, systems, f1 = _voted(collection, experiment.convention)
        column = partial(_column, collection.label, docs, systems, experiment.convention)
        # A collection of science and news shows one of each.
        genres = docs.set_index("id").get("genre", pd.Series("", f1.index)).fillna("")
        typical |= dict(column(own.index[len(own) // 2]) for _, own in f1.groupby(genres))
        extremes.append((f1.mean(), dict(map(column, f1.index[:2])), dict(map(column, f1.index[-2:]))))
    extremes.sort(key=lambda dataset: dataset[0])
    return (
        Examples(typical, "Frequency Order for the document of median F1@M in each dataset."),
        Examples(
            extremes[-1][1] | extremes[0][2],
            "Frequency Order for the two best documents of the strongest dataset, by F1@M, "
            "and for the two worst of the weakest.",
        ),
    )


def semantic_table(experiment: Experiment, encoder: str) -> Table:
    """Semantic precision, recall and F1 of each aggregation, for the cells of `collections`."""
    rows = {}
    for label, cells in _plainest(experiment).items():
        for cell in cells:
            docs = experiment.docs(cell)
            for row, predictions in experiment.merged(cell, docs).items():
                report = evaluate_semantic(predictions, docs, encoder, experiment.convention)
                shown = [Shown(report[key], interval=report.interval(key)) for key in report]
                rows[label, cell.model_label, row] = shown
    index = pd.MultiIndex.from_tuples(rows, names=["dataset", "model", "method"])
    caption = f"Semantic scores as KPEval defines them, with {encoder}, and 95% intervals over documents."
    return Table(pd.DataFrame(list(rows.values()), index, ["SemP", "SemR", "SemF1"]), caption, blocks=2)


def _plainest(experiment: Experiment) -> dict[str, list[Cell]]:
    """For each dataset, one cell of each model: the zero-shot baseline where the grid has it."""
    found: dict[str, dict[str, Cell]] = {cell.dataset_label: {} for cell in experiment.cells}
    for cell in sorted(experiment.cells, key=lambda cell: cell.row("single") != BASELINE):
        found[cell.dataset_label].setdefault(cell.model_label, cell)
    return {label: list(cells.values()) for label, cells in found.items()}


def _richest_setting(experiment: Experiment, rows: Sequence[str]) -> list[Cell]:
    settings: dict[tuple[str, str, int], list[Cell]] = {}
    for cell in experiment.cells:
        if any(cell.row(method) in rows for method in LABELS):
            settings.setdefault((cell.model_label, cell.dataset_label, cell.seed), []).append(cell)
    return max(settings.values(), key=len, default=experiment.cells[:1])


def _predictions(
    experiment: Experiment, cells: list[Cell], docs: pd.DataFrame, rows: Sequence[str]
) -> dict[str, pd.DataFrame]:
    found = {row: table for cell in cells for row, table in experiment.merged(cell, docs, rows).items()}
    return {row: found[row] for row in rows if row in found}


def _voted(
    collection: Collection, convention: str
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame], pd.Series]:
    """The documents that all models saw, each model's Frequency Order, and the mean F1@M, highest first."""
    docs = min((docs for _, docs, _ in collection.sources()), key=len)
    systems = {
        name: aggregate(samples[samples["id"].isin(docs["id"])], docs, "frequency", convention)
        for name, samples in collection.samples.items()
    }
    reports = evaluate_each(systems, docs, convention).values()
    f1 = pd.concat([report.per_document("all/f1@m") for report in reports], axis=1).mean(axis=1)
    return docs, systems, f1.sort_values(ascending=False, kind="stable")


def _column(
    dataset: str, docs: pd.DataFrame, systems: dict[str, pd.DataFrame], convention: str, id_: str
) -> tuple[str, Column]:
    doc = docs[docs["id"] == id_]
    own = {name: table[table["id"] == id_] for name, table in systems.items()}
    return _heading(dataset, doc), example(doc, own, convention)


def _heading(dataset: str, doc: pd.DataFrame) -> str:
    return f"{dataset}: {doc['id'].iloc[0]}"
