import pytest

from kpgen.tagging.filters import Exclusions, word_count

PHRASES = ["Study", "studies", "case study", "study design", "case study design", "students"]


@pytest.mark.parametrize(
    ("term", "excluded"),
    [
        ("study", ["Study", "studies"]),
        ("* study", ["Study", "studies", "case study"]),
        ("study *", ["Study", "studies", "study design"]),
        ("* study *", PHRASES[:-1]),
        ("Case-Studies", ["case study"]),
        ("*", []),
    ],
)
def test_a_term_is_excluded_in_any_spelling(term, excluded):
    assert [phrase for phrase in PHRASES if phrase in Exclusions([term])] == excluded


def test_a_star_inside_a_word_is_part_of_it():
    assert [phrase in Exclusions(["A*"]) for phrase in ("a*", "A* search", "a")] == [True, False, False]


@pytest.mark.parametrize("term", ["aids *", "AIDS *"])
def test_an_acronym_is_excluded_in_any_case(term):
    assert [phrase in Exclusions([term]) for phrase in ("AIDS", "AIDS care", "care")] == [True, True, False]


def test_words_are_counted():
    phrases = ["real-time systems", "Gödel", "学习", "深度学习", "卷积神经网络", "BERT 模型"]
    assert list(map(word_count, phrases)) == [2, 1, 1, 2, 3, 2]
