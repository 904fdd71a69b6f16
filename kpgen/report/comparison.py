"""Several systems in one table, with intervals and tests against a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from kpgen.corpus.documents import as_documents
from kpgen.evaluation import resampling
from kpgen.evaluation.conventions import Convention
from kpgen.evaluation.metrics import F1, Metric, MetricScores, Scores, evaluate_each, metric_label
from kpgen.evaluation.predictions import Predictions
from kpgen.evaluation.semantic import KPEVAL_ENCODER, Encoder, evaluate_semantic
from kpgen.evaluation.significance import ALPHA, holm, paired
from kpgen.names import check_name
from kpgen.report.table import Cell, Table


@dataclass(frozen=True, repr=False)
class Comparison(Table):
    """The table to show, and in `results` its unrounded numbers: a row for each system and metric."""

    results: pd.DataFrame = field(default_factory=pd.DataFrame)

    def to_frame(self) -> pd.DataFrame:
        """The scores alone: a row for each system and a column for each metric."""
        return self.results["score"].unstack(sort=False)

    def plot(self, ax: Any = None) -> Any:
        """A figure of each score and its interval: a row for each system and a panel for each metric.

        `ax` is the axes to draw on, or one for each metric.
        """
        import matplotlib.pyplot as plt

        from kpgen.report import plotting

        systems, metrics = (self.results.index.unique(level).tolist() for level in ("system", "metric"))
        with plt.rc_context(plotting.page_style()):
            if ax is None:
                columns = min(len(metrics), 4)
                rows = -(-len(metrics) // columns)
                size = plotting.PAGE if columns > 1 else plotting.COLUMN, rows * (0.6 + 0.18 * len(systems))
                figure, ax = plt.subplots(rows, columns, figsize=size, sharey=True)
                plt.close(figure)  # or a notebook would show it twice
                for spare in np.ravel(ax)[len(metrics) :]:
                    spare.remove()
            if len(axes := np.ravel(ax)) < len(metrics):
                raise ValueError(f"there are {len(metrics)} metrics, so give as many axes, not {len(axes)}.")
            colours, markers = plotting.palette(systems), plotting.markers(systems)
            for panel, metric in zip(axes, metrics, strict=False):
                for place, system in enumerate(systems):
                    score, low, high = self.results.loc[(system, metric), ["score", "low", "high"]]
                    panel.plot([low, high], [place, place], color=colours[system])
                    panel.plot(score, place, color=colours[system], marker=markers[system])
                panel.set_yticks(range(len(systems)), systems)
                panel.set(xlabel=" ".join(_heading(metric)).strip(), ylim=(len(systems) - 0.5, -0.5))
                panel.grid(axis="x")
            return axes[0].figure


def compare(
    systems: Mapping[str, Predictions],
    docs: pd.DataFrame,
    baseline: str | None = None,
    metrics: str | Metric | Sequence[str | Metric] = F1,
    convention: str | Convention = "standard",
    *,
    encoder: Encoder = KPEVAL_ENCODER,
    seed: int = 0,
) -> Comparison:
    """Score each system, with 95% intervals, and test it against `baseline`, by default the first.

    A metric is a score's name, or a function from one document's ranked stems and gold stems to a fraction.
    The tests are paired, and corrected by Holm's method over the whole table. `encoder` is loaded only for
    the metrics `semantic/p`, `semantic/r` and `semantic/f1`.
    """
    named = _named([metrics] if isinstance(metrics, str) or callable(metrics) else metrics)
    if not isinstance(systems, Mapping) or not systems or not named:
        raise ValueError(
            'compare needs a metric and named predictions, like {"voted": voted, "ranked": ranked}.'
        )
    baseline = next(iter(systems)) if baseline is None else baseline
    check_name("system", str(baseline), list(map(str, systems)))

    docs = as_documents(docs)
    functions = {key: metric for key, metric in named.items() if callable(metric)}
    semantic_keys = [key for key in named if key.startswith("semantic/")]
    reports: dict[tuple[str, str], Scores] = {}
    for name, exact in evaluate_each(systems, docs, convention).items():
        own: dict[str, Scores] = dict.fromkeys(named, exact)
        if functions:
            own |= dict.fromkeys(functions, MetricScores(docs, exact, functions))
        if semantic_keys:
            own |= dict.fromkeys(semantic_keys, evaluate_semantic(systems[name], docs, encoder, convention))
        reports |= {(str(name), key): report for key, report in own.items()}
    results = _results(reports, str(baseline), seed)
    signature = "; ".join(dict.fromkeys(report.signature for report in reports.values()))
    caption = _caption(str(baseline), int(results["p"].count()))
    return Comparison(_cells(results), caption, signature=signature, results=results)


def _named(metrics: Sequence[str | Metric]) -> dict[str, str | Metric]:
    """Each metric under its name. Functions of one name, such as lambdas, are numbered."""
    named: dict[str, str | Metric] = {}
    for metric in dict.fromkeys(metrics):
        if callable(metric):
            name = getattr(getattr(metric, "func", metric), "__name__", "metric").replace(
                "<lambda>", "metric"
            )
            named[f"{name} {len(named) + 1}" if name in named else name] = metric
        else:
            named[str(metric).strip().lower()] = metric
    return named


def _heading(metric: str) -> tuple[str, str]:
    """`("Present", "F1@M")`, or a user's metric under its own name."""
    kind, slash, _ = metric.partition("/")
    return (kind.capitalize(), metric_label(metric)) if slash else ("", metric)


def against_baseline(comparison: Comparison, row: str, metric: str | None = None) -> str:
    """A sentence for each metric, or for one, on how `row` stands to the comparison's baseline."""
    results = comparison.results
    baseline = results.index[results["p"].isna()][0][0]
    lines = []
    for key, found in results.loc[row].loc[[metric] if metric else slice(None)].iterrows():
        kind, label = _heading(key)
        side = "is above" if found["difference"] > 0 else "is below"
        reading = side if found["p_holm"] < ALPHA else "is not shown to differ from"
        p = "< 0.001" if found["p_holm"] < 0.001 else f"= {found['p_holm']:.3f}"
        score = f"{label} over all phrases" if kind == "All" else f"{kind.lower()} {label}".strip()
        lines.append(
            f"In {score}, {row} {reading} {baseline} "
            f"({found['difference']:+.1f} points, 95% interval {found['difference_low']:+.1f} to "
            f"{found['difference_high']:+.1f}, corrected p {p})."
        )
    return "\n".join(lines)


def _results(reports: dict[tuple[str, str], Scores], baseline: str, seed: int) -> pd.DataFrame:
    terms = np.stack([report.terms(key) for (_, key), report in reports.items()], axis=1)
    resampled = resampling.bootstrap(terms, seed)
    index = pd.MultiIndex.from_tuples(reports, names=["system", "metric"])
    results = pd.DataFrame(map(resampling.interval, resampled.T), index, ["low", "high"])
    results.insert(0, "score", resampling.harmonic(terms.mean(axis=0)))

    row_of = {label: row for row, label in enumerate(reports)}
    pairs = [(row, row_of[baseline, key]) for (name, key), row in row_of.items() if name != baseline]
    found = paired(terms, resampled, pairs, seed)
    tests = np.full((len(results), 5), np.nan)
    for (row, _), one, corrected in zip(pairs, found, holm(one.p for one in found), strict=True):
        tests[row] = one.value, one.low, one.high, one.p, corrected
    results[["difference", "difference_low", "difference_high", "p", "p_holm"]] = tests
    return results


def _cells(results: pd.DataFrame) -> pd.DataFrame:
    best = results["score"].groupby("metric").transform("max")
    cells: dict[str, dict[tuple[str, str], Cell]] = {}
    for row, top in zip(results.itertuples(), best, strict=True):
        system, key = row.Index
        mark = ("†" if row.difference > 0 else "‡") if row.p_holm < ALPHA else ""
        cell = Cell(row.score, interval=(row.low, row.high), mark=mark, bold=row.score == top > 0)
        cells.setdefault(system, {})[_heading(key)] = cell
    return pd.DataFrame.from_dict(cells, orient="index").rename_axis("System")


def _caption(baseline: str, tests: int) -> str:
    scores = "Scores in percent, with 95% bootstrap intervals over documents; the best is in bold."
    if not tests:
        return scores
    return (
        f"{scores} † marks a score above, and ‡ one below, that of {baseline} at p < {ALPHA} in a paired "
        f"randomisation test, with Holm's correction for {tests} comparison{'s' * (tests > 1)}."
    )
