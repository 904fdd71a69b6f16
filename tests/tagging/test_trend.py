import pandas as pd
import pytest

import kpgen
from kpgen.report.plotting import save
from kpgen.tagging.trend import trend_figure


def test_a_small_year_stays_off_the_line_and_does_not_set_the_scale():
    trend = pd.DataFrame(
        [
            ("$5 or $6", 2019, 1, 1, 100.0, True),
            ("$5 or $6", 2020, 10, 100, 10.0, False),
            ("$5 or $6", 2021, 20, 100, 20.0, False),
        ],
        columns=["phrase", "year", "records", "total", "share", "small"],
    )
    (ax,) = trend_figure(trend).axes
    line, grey = ax.lines
    assert line.get_xydata().tolist() == [[2020, 10], [2021, 20]]
    assert grey.get_xydata().tolist() == [[2019, 1.5 * 20]]
    # Wilson's interval for 10 of 100: (0.1192 ± 1.96 * sqrt(0.0009 + 0.000096)) / 1.0384
    assert ax.patches[1].get_bbox().intervaly == pytest.approx([5.52, 17.44], abs=0.01)
    assert ax.get_title() == "$5 or $6"


@pytest.mark.filterwarnings("error")  # matplotlib only warns when a layout fails
def test_a_collection_of_small_years_alone_is_laid_out(tmp_path):
    docs = kpgen.load("sample")
    figure = save(trend_figure(kpgen.overview(docs, docs).trend(5)), tmp_path / "trend")
    assert [ax.axison for ax in figure.axes] == [True] * 5 + [False] * 3
