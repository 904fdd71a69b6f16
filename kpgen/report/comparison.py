"""Several systems in one table, with intervals and tests against a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kpgen.evaluation import resampling
from kpgen.evaluation.conventions import Convention
from kpgen.evaluation.metrics import F1, Scores, evaluate_each, metric_label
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


def compare(
    systems: Mapping[str, Predictions],
    docs: pd.DataFrame,
    baseline: str | None = None,
    metrics: str | Sequence[str] = F1,
    convention: str | Convention = "standard",
    *,
    encoder: Encoder = KPEVAL_ENCODER,
    seed: int = 0,
) -> Comparison:
    """Score each system, with 95% intervals, and test it against `baseline`, by default the first.

    The tests are paired, and corrected by Holm's method over the whole table. `encoder` is loaded only for
    the metrics `semantic/p`, `semantic/r` and `semantic/f1`.
    """
    keys = list(
        dict.fromkeys(key.strip().lower() for key in ([metrics] if isinstance(metrics, str) else metrics))
    )
    if not isinstance(systems, Mapping) or not systems or not keys:
        raise ValueError(
            'compare needs a metric and named predictions, like {"voted": voted, "ranked": ranked}.'
        )
    baseline = next(iter(systems)) if baseline is None else baseline
    check_name("system", str(baseline), list(map(str, systems)))

    semantic_keys = [key for key in keys if key.startswith("semantic/")]
    exact = evaluate_each(systems, docs, convention)
    reports: dict[tuple[str, str], Scores] = {}
    for name, predictions in systems.items():
        reports |= {(str(name), key): exact[name] for key in keys}
        if semantic_keys:
            semantic = evaluate_semantic(predictions, docs, encoder, convention)
            reports |= {(str(name), key): semantic for key in semantic_keys}
    results = _results(reports, str(baseline), seed)
    signatures = dict.fromkeys(report.signature.replace("|", " | ") for report in reports.values())
    caption = f"{_caption(str(baseline), int(results['p'].count()))} {'; '.join(signatures)}"
    return Comparison(_cells(results), caption, results=results)


def against_baseline(comparison: Comparison, row: str) -> str:
    """A line for each metric on how `row` stands to the comparison's baseline."""
    lines = []
    for metric, found in comparison.results.loc[row].iterrows():
        side = "above" if found["difference"] > 0 else "below"
        reading = (
            f"{side} the baseline" if found["p_holm"] < ALPHA else "not shown to differ from the baseline"
        )
        lines.append(
            f"{row}, {metric.partition('/')[0]} {metric_label(metric)}: {reading} "
            f"({found['difference']:+.1f} points, 95% interval {found['difference_low']:+.1f} to "
            f"{found['difference_high']:+.1f}, corrected p = {found['p_holm']:.3f})."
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
        cells.setdefault(system, {})[key.partition("/")[0].capitalize(), metric_label(key)] = cell
    return pd.DataFrame.from_dict(cells, orient="index").rename_axis("System")


def _caption(baseline: str, tests: int) -> str:
    scores = "Scores in percent, with 95% bootstrap intervals over documents; the best is in bold."
    if not tests:
        return scores
    return (
        f"{scores} † marks a score above, and ‡ one below, that of {baseline} at p < {ALPHA} in a paired "
        f"randomisation test, with Holm's correction for {tests} comparison{'s' * (tests > 1)}."
    )
