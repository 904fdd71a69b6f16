import pandas as pd
import pytest

from kpgen.corpus.documents import as_documents
from kpgen.evaluation.predictions import predictions_table
from kpgen.studies.styles.calibration import finding, reliability


def test_present_phrases_are_counted_by_range_whether_selected_or_not():
    docs = as_documents(
        pd.DataFrame({"abstract": ["graphs, trees, nets"], "keyphrases": [["graph", "moss"]]})
    )
    table = predictions_table(
        docs, [["graphs", "trees", "moss", "nets"]], [[1.0, 0.9, 0.5, 0.2]], [[True, False, True, False]]
    )
    bins = reliability({"Mine": table}, docs, "standard")
    assert bins.loc["Mine"].index.tolist() == ["20–30%", "90–100%"]
    # Wilson's interval for 1 of 2 is 9.45% to 90.55%.
    assert bins.loc["Mine", "90–100%"].tolist() == pytest.approx([2, 95, 50, 9.45, 90.55], abs=0.01)
    # (100 + 90 + 20) / 3 is claimed, 1 of 3 is found, and the error is (2 * 45 + 20) / 3.
    assert finding(bins) == (
        "Mine: expects 70.0% of these phrases to be gold, and 33.3% are. "
        "Within a range it is off by 36.7 points on average."
    )
