import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import kpgen
from kpgen.tagging import trends


def collection(*groups):
    """An overview of groups of like records: how many, their year and their phrases."""
    rows = [(year, phrases) for count, year, phrases in groups for _ in range(count)]
    docs = pd.DataFrame(rows, columns=["year", "keyphrases"])
    docs = docs.assign(id=docs.index, title=[f"Study {n}" for n in docs.index], abstract="")
    return kpgen.overview(docs, docs)


def test_thin_years_are_joined_and_full_ones_stand_alone():
    years = {1990: 2, 2015: 10, 2016: 25, 2017: 31, 2019: 40, 2020: 27, 2021: 3}
    assert trends.periods(years).to_numpy().tolist() == [
        ["1990–2016", 1990, 2016, 37],
        ["2017", 2017, 2017, 31],
        ["2019", 2019, 2019, 40],
        ["2020–2021", 2020, 2021, 30],
    ]
    assert trends.middle(years) == 2019  # 68 records against 70


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.dictionaries(st.integers(1980, 2025), st.integers(1, 3000), min_size=1))
def test_periods_hold_every_record_once_and_enough_each(years):
    found = trends.periods(years)
    assert found["total"].sum() == sum(years.values())
    assert (found["first"].to_numpy()[1:] > found["last"].to_numpy()[:-1]).all()
    assert len(found) == 1 or found["total"].min() >= 30
    assert len(found) <= 17


def test_intervals_are_wilsons_and_newcombes():
    interval = stats.binomtest(3, 40).proportion_ci(method="wilson")
    assert trends.wilson(3, 40) == pytest.approx((7.5, 100 * interval.low, 100 * interval.high))
    # Newcombe's first example: 56 of 70 against 48 of 80.
    found = collection((48, 2020, ["a"]), (32, 2020, ["b"]), (56, 2021, ["a"]), (14, 2021, ["b"])).changes()
    row = found.set_index("phrase").loc["a", ["before", "after", "change", "low", "high"]]
    assert row.tolist() == pytest.approx([60, 80, 20, 5.24, 33.39], abs=0.01)


def test_real_changes_are_found_among_three_hundred_records():
    early = (30, 2010, ["faxes"]), (2, 2010, ["apps"]), (60, 2011, ["offices"]), (58, 2011, ["desks"])
    late = (5, 2020, ["faxes"]), (24, 2020, ["apps"]), (62, 2021, ["offices"]), (59, 2021, ["desks"])
    overview = collection(*early, *late, (3, 2021, ["rare"]), (9, None, ["faxes"]))
    found = overview.changes()
    assert found[["phrase", "direction"]].to_numpy().tolist() == [
        ["faxes", "fell"],
        ["apps", "rose"],
        ["offices", "unclear"],
        ["desks", "unclear"],
    ]
    assert "2010–2011 (150 records) with 2020–2021 (153 records)" in found.attrs["note"]
    assert overview.changes(split=2021).attrs["after"] == "2021"
    by_period = overview.trend(["faxes"], by="period")
    assert by_period[["period", "records", "total"]].to_numpy().tolist() == [
        ["2010", 30, 32],
        ["2011", 0, 118],
        ["2020–2021", 5, 153],  # 2020 has only 29 records
    ]


def test_chance_alone_seldom_gives_any_finding():
    random, totals, names = np.random.default_rng(0), np.array([1500, 1500]), np.arange(300)
    draws = (random.binomial(1500, 0.2 / (names + 1) + 0.003, (2, 300)) for _ in range(40))
    found = [(trends.changes(names, counts, totals)["direction"] != "unclear").any() for counts in draws]
    assert sum(found) <= 4  # one run in twenty is expected; uncorrected tests would find a dozen in each


def test_old_records_with_fewer_phrases_do_not_make_everything_rise():
    found = collection((100, 1990, ["a"]), (100, 1990, ["b"]), (200, 2020, ["a", "b"])).changes()
    assert found["change"].tolist() == [50, 50]
    assert set(found["direction"]) == {"unclear"}


def test_a_change_too_small_to_matter_is_not_listed_however_sure():
    counts = np.array([[20_000, 80_000], [22_000, 78_000]])
    found = trends.changes(np.array(["a", "b"]), counts, np.array([100_000, 100_000]))
    assert found["q"].max() < 1e-9
    assert set(found["direction"]) == {"unclear"}


@pytest.mark.parametrize(
    ("groups", "note"),
    [
        ([(29, 2020, ["a"]), (200, 2021, ["b"])], "at least 30 records from earlier years"),
        ([(99, None, ["a"])], "at least 30 records from earlier years"),
        ([(40, 2020, []), (40, 2021, []), (7, 2021, ["a"])], "No phrase has the 8 dated records"),
    ],
)
def test_too_few_records_give_an_empty_table_and_the_reason(groups, note):
    found = collection(*groups).changes()
    assert found.empty
    assert note in found.attrs["note"]
