"""Findings of the generation study in words, computed so that they hold for any run."""

from kpgen.evaluation.metrics import metric_label
from kpgen.evaluation.significance import ALPHA
from kpgen.report.comparison import Comparison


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
