import numpy as np
import pandas as pd
import pytest

from kpgen.evaluation.metrics import F1
from kpgen.evaluation.statistics import phrase_statistics, prmu
from kpgen.studies.mohan2025.labels import RECALL
from kpgen.studies.mohan2025.tables import LAYOUTS, prmu_table, score_table, statistics_table
from kpgen.studies.published import published


def scores(dataset="Inspec", benchmark="inspec"):
    rows = [
        (row, metric, value)
        for row, value in [("Frequency Order", 45.0), ("Baseline", 9.0)]
        for metric in F1 + RECALL
    ]
    frame = pd.DataFrame(rows, columns=["row", "metric", "value"])
    frame = frame.assign(method=frame["row"], variant="", signature="docs:100")
    return frame.assign(model="my_model", dataset=dataset, benchmark=benchmark, documents=100, sd=np.nan)


def test_table_3_has_the_papers_layout_with_ours_first():
    frame = score_table(scores(), LAYOUTS[3], "mohan2025").frame
    assert list(frame.columns.unique(0)) == ["Inspec", "Krapivin", "SemEval", "KP20K", "KPTimes"]
    present = frame.loc["Present keyphrases", ("Inspec", "F1@M")]
    assert [(*index, cell.value, cell.bold) for index, cell in present.items()][:3] == [
        ("my_model", "Baseline", 9, False),
        ("my_model", "Frequency Order", 45, True),
        ("Llama-3 (published)", "Baseline", 48.3, False),
    ]


@pytest.mark.parametrize("number", LAYOUTS)
def test_every_published_number_is_shown_marked_and_fits_the_page(number, pdflatex):
    table = score_table(scores(), LAYOUTS[number], "mohan2025")
    marked = table.frame[table.frame.index.get_level_values("model").str.endswith("(published)")]
    shown = sorted(cell.value for cell in marked.to_numpy().ravel() if pd.notna(cell))
    assert shown == sorted(published("paper_a_scores").query("table == @number")["value"])
    log = pdflatex(table.to_latex())
    assert "Overfull" not in log and "too large" not in log


def test_published_numbers_need_the_papers_convention_and_dataset():
    assert "published" not in score_table(scores(), LAYOUTS[3], "standard").to_html()
    own = score_table(scores("mine.csv", ""), LAYOUTS[3], "mohan2025", all_benchmarks=False)
    assert "published" not in own.to_html()


def test_table_4_bolds_the_best_of_all_systems():
    column = score_table(scores(), LAYOUTS[4], "mohan2025").frame.loc[
        "Present keyphrases", ("Inspec", "F1@M")
    ]
    assert [system for (_, system), cell in column.items() if cell.bold] == ["GPT-4o"]


def test_a_row_that_the_layout_does_not_know_is_shown_and_the_signature_is_a_comment():
    table = score_table(scores().replace("Baseline", "Mine"), LAYOUTS[3], "standard")
    assert list(table.frame.index.unique("method")) == ["Frequency Order", "Mine"]
    assert table.to_latex().startswith("% docs:100\n\\begin{table}")


def test_table_6_and_the_kinds_of_absence():
    docs = pd.DataFrame(
        [{"id": "a", "title": "Graph cuts", "abstract": "Flows.", "keyphrases": ["graph cuts", "vision"]}]
    )
    samples = pd.DataFrame(
        {"id": "a", "sample": [0, 1], "phrases": [["graph", "cuts"], ["graph", "cut graphs"]]}
    )
    sources = {("Inspec", "Gold"): None, ("Inspec", "model"): samples}
    found = {key: phrase_statistics(docs, phrases) for key, phrases in sources.items()}
    ours, beside = (
        statistics_table(found, {"Inspec": 3}, {"Inspec": "inspec"}, name).frame
        for name in ("standard", "mohan2025")
    )
    assert list(ours) == [("This run", "Gold"), ("This run", "model")]
    assert ours["This run", "Gold"].tolist() == [3, 2, 1, 1, 1]
    assert ours["This run", "model"].tolist()[1:] == [
        1,
        2,
        3 / 2,
        1 / 2,
    ]  # three present phrases in two samples
    assert beside.loc["Inspec", ("Published", "Gold")].tolist() == [121.82, 2.27, 2.52, 7.70, 2.15]
    shares = prmu_table({key: prmu(docs, phrases) for key, phrases in sources.items()}, "standard")
    assert shares.frame.to_numpy().tolist() == [[50, 0, 0, 50], [75, 25, 0, 0]]
