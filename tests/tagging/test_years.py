from kpgen.tagging.years import enough


def test_a_year_needs_thirty_records_or_a_tenth_of_the_largest():
    assert [enough(totals) for totals in ([], [6, 200], [40, 901])] == [30, 30, 91]
