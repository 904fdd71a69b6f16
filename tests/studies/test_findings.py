import numpy as np
import pandas as pd
import pytest
from pytest import approx

from kpgen.studies.verdicts import Finding, judge, judge_claim

NOISE = np.random.default_rng(0).standard_normal((4, 5000))


def differences(*values, error=1.0, documents=100):
    frame = pd.DataFrame({"value": values, "base": 40.0, "documents": documents})
    return frame, np.array(values)[:, None] + error * NOISE[: len(values)]


@pytest.mark.parametrize(
    ("expects", "value", "error", "verdict"),
    [
        ("gain", 3, 1, "supported"),  # 3 ± 1.96
        ("gain", 1, 1, "undecided"),
        ("gain", -3, 1, "contradicted"),
        ("loss", -3, 1, "supported"),
        ("loss", 3, 1, "contradicted"),
        ("no gain", 0, 0.5, "supported"),  # the margin is 5% of 40, and 0 + 0.98 < 2
        ("no gain", 0, 3, "undecided"),  # not significant, which is no proof of no gain
        ("no gain", 1, 0.1, "supported"),  # reliable, but below the margin
        ("no gain", 3, 1, "contradicted"),
        ("gain", 0, 0, "undecided"),
    ],
)
def test_the_rule(expects, value, error, verdict):
    assert judge(Finding("", expects, *differences(value, error=error))).verdict == verdict


def test_four_independent_settings_halve_the_error():
    outcome = judge(Finding("", "gain", *differences(2, 2, 3, -1)))
    assert (outcome.value, outcome.ahead) == (1.5, "3 of 4")
    assert outcome.interval == approx((1.5 - 0.98, 1.5 + 0.98), abs=0.06)


def test_the_best_of_several_settings_pays_for_the_choice():
    assert judge(Finding("", "some gain", *differences(2.2))).verdict == "supported"  # 2.2 > 1.96
    assert judge(Finding("", "some gain", *differences(2.2, 0, 0, 0))).verdict == "undecided"  # 2.2 < 2.50


def test_a_few_documents_or_a_single_hit_decide_nothing():
    assert judge(Finding("", "gain", *differences(30, documents=5))).note == "too few documents"
    # The baseline has one hit and the other row none, so no resample shows a gain.
    frame = pd.DataFrame({"value": [-1.0], "base": 1.0, "documents": 100})
    one_hit = -np.random.default_rng(0).poisson(1, (1, 5000)).astype(float)
    assert judge(Finding("", "no gain", frame, one_hit)).verdict == "undecided"


def test_one_clear_exception_refutes_always_whatever_the_mean():
    assert judge(Finding("", "always gain", *differences(9, 9, 9, -2))).verdict == "supported"  # 2 < 2.50
    assert judge(Finding("", "always gain", *differences(9, 9, 9, -3))).verdict == "contradicted"


@pytest.mark.parametrize(("other", "verdict"), [(3, "supported"), (2.1, "undecided"), (-3, "contradicted")])
def test_a_claim_needs_all_its_findings_which_share_the_level(other, verdict):  # for two, 1.96 becomes 2.24
    assert judge_claim([Finding("", "gain", *differences(value)) for value in (3, other)])[0] == verdict
