from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.styles.cut import expected_f1_cut


def test_the_cut_falls_where_expected_f1_peaks():
    # Gold is 2.0 + 0.5. Hits over phrases and gold: 0.9 / 3.5 = 0.26, 1.7 / 4.5 = 0.38, 1.9 / 5.5 = 0.35.
    assert expected_f1_cut([0.9, 0.8, 0.2, 0.1], [True] * 4) == [True, True, False, False]


def test_a_hopeless_absent_phrase_is_not_kept_for_being_the_best_one():
    assert expected_f1_cut([0.9, 0.02], [True, False]) == [True, True]
    assert expected_f1_cut([0.9, 0.0004], [True, False]) == [True, False]


@settings(derandomize=True)
@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), max_size=20))
def test_each_kind_keeps_its_best_and_some_present_phrase_is_kept(ranking):
    ranking.sort(reverse=True)
    selected = expected_f1_cut([chance for chance, _ in ranking], [kind for _, kind in ranking])
    for kind in (False, True):
        flags = [flag for flag, (_, present) in zip(selected, ranking, strict=True) if present == kind]
        assert flags == sorted(flags, reverse=True)
    assert any(flags) == bool(flags)
