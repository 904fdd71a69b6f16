import pandas as pd

from kpgen.report import plotting
from kpgen.studies.mohan2025 import figures


def test_a_method_keeps_its_look_and_each_point_has_its_interval():
    rows = [("Union", "present/f1@m", -2, -3, -1), ("Frequency Order", "present/f1@m", 4, 1, 6)]
    frame = pd.DataFrame(rows, columns=["row", "metric", "value", "low", "high"]).assign(
        model="m", dataset="d"
    )
    both, alone = (figures.gains(part, "the Baseline") for part in (frame, frame[1:]))
    assert both.get_figwidth() == plotting.COLUMN
    assert both.axes[0].lines[-1].get_color() == alone.axes[0].lines[-1].get_color()
    assert [bar.get_segments()[0][:, 0].tolist() for bar in both.axes[0].collections] == [[-3, -1], [1, 6]]
