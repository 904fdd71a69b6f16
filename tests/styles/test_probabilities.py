from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.styles.probabilities import expected_f1_cut


def test_the_cut_falls_where_expected_f1_peaks():
    # Gold is 2.0 + 1.5. Hits over phrases and gold: 0.9 / 4.5 = 0.20, 1.7 / 5.5 = 0.31, 1.9 / 6.5 = 0.29.
    assert expected_f1_cut([0.9, 0.8, 0.2, 0.1]) == 2


@settings(derandomize=True)
@given(st.lists(st.floats(0, 1), max_size=20))
def test_something_is_selected_if_anything_is_ranked(chances):
    assert bool(chances) <= expected_f1_cut(sorted(chances, reverse=True)) <= len(chances)
