import numpy as np
import pandas as pd
import pytest
from pytest import approx

from kpgen import evaluate
from kpgen.evaluation import resampling
from kpgen.evaluation.significance import Difference, difference, holm

KEY = "all/f1@m"


def report(right, documents, order=1, convention="standard"):
    """A system that is perfect on the first `right` documents and wrong on the others."""
    docs = pd.DataFrame({"title": "cats", "keyphrases": [["cat"]] * documents})
    return evaluate({n: ["cat" if n < right else "dog"] for n in range(documents)}, docs[::order], convention)


def test_the_interval_is_that_of_a_proportion():
    # 50 +- 1.96 * 100 * sqrt(0.5 * 0.5 / 400)
    assert report(200, 400).interval(KEY) == approx((45.1, 54.9), abs=0.3)


def test_resamples_depend_on_the_seed_and_not_on_the_order_of_documents():
    resampled = report(7, 20).resampled(KEY)
    assert np.array_equal(resampled, report(7, 20, order=-1).resampled(KEY))
    assert not np.array_equal(resampled, report(7, 20).resampled(KEY, seed=1))


def test_blocks_change_nothing(monkeypatch):
    whole = report(7, 20).resampled(KEY)
    monkeypatch.setattr(resampling, "_BLOCK", 20 * 300)
    assert report(7, 20).resampled(KEY) == approx(whole)


@pytest.mark.parametrize("wins", [1, 3, 6])
def test_p_is_that_of_the_sign_test_when_wins_are_equal(wins):
    found = difference(report(10 + wins, 20), report(10, 20, order=-1), KEY)
    assert found.value == approx(100 * wins / 20)
    assert found.p == approx(2 / 2**wins, abs=0.015)
    assert 0 <= found.low <= found.value <= found.high  # pairing: no resample favours the baseline


def test_a_system_does_not_differ_from_itself():
    assert difference(report(5, 9), report(5, 9), KEY) == Difference(0, 0, 0, 1)


def test_unlike_reports_are_refused():
    with pytest.raises(ValueError, match="same documents"):
        difference(report(1, 3), report(1, 4), KEY)
    with pytest.raises(ValueError, match="different rules"):
        difference(report(1, 3), report(1, 3, convention="mohan2025"), KEY)


def test_holm():
    # Sorted: 0.01 * 4, 0.03 * 3, then 0.04 * 2 is raised to the one before, and 0.6 * 1.
    assert holm([0.04, 0.01, 0.6, 0.03]) == approx([0.09, 0.04, 0.6, 0.09])
    assert holm([0.7, 0.8]) == [1, 1]
