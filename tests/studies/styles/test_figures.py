import pandas as pd
import pytest

from kpgen.studies.styles.figures import ablation_plot, cost_plot


def points(ax):
    return {
        line.get_label(): line.get_xydata()[0].tolist() for line in ax.lines if line.get_marker() != "None"
    }


def test_what_was_not_timed_stands_apart(comparison, seconds):
    timed, strip = cost_plot(comparison, seconds, pd.Series({"GPT-4o": 58.2})).axes
    assert points(timed) == {"Mine": [0.004, 100]}
    assert points(strip) == {"Union": [0, pytest.approx(200 / 3)], "GPT-4o": [1, 58.2]}


def test_the_ablation_draws_differences_from_the_first_system(comparison):
    (point,) = points(ablation_plot(comparison).axes[0]).values()
    assert point == pytest.approx([200 / 3 - 100, 0])
