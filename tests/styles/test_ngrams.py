import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.styles.ngrams import candidates_of, hashes_of, words_of
from kpgen.text.presence import is_present, phrase_key


def occurrences(text):
    words = words_of(text, 0)
    found = candidates_of(words)
    spans = zip(words.starts[found.first], words.ends[found.last], found.hashes[found.owner], strict=True)
    return [(text[start:end], hash_) for start, end, hash_ in spans]


def phrases(text):
    return {phrase for phrase, _ in occurrences(text)}


def test_runs_stop_at_punctuation_and_have_no_function_word_at_an_edge():
    expected = {"quality", "life", "quality of life", "salt", "intake", "salt intake"}
    assert phrases("The quality of life, and salt intake.") == expected


@pytest.mark.parametrize(
    "name",
    [
        "TCP/IP",
        "R&D",
        "Er:YAG laser",
        "PEDOT:PSS",
        "C#",
        "C++",
        "IT security",
        "vitamin A",
        "in vitro",
        "on-line",
        "MPEG-4",
        "IEEE 802.11",
    ],
)
def test_names_that_look_like_marks_or_function_words(name):
    assert name in phrases(f"We study {name} here")


def test_a_colon_after_a_heading_ties_nothing():
    assert phrases("Results:Mice grew") == {"Results", "Mice", "grew", "Mice grew"}


def test_capitals_throughout_make_no_acronyms():
    assert phrases("THE CORROSION IS SLOW") == {"CORROSION", "SLOW"}


def test_statistics_are_no_phrases():
    assert phrases("(n = 1,204; CI 0.42-0.77)") == {"n", "CI"}


def test_japanese_is_cut_between_characters_but_not_inside_a_loanword():
    found = phrases("深層学習とニューラルネットワーク")
    assert {"深層学習", "ニューラルネットワーク"} <= found
    assert "ニューラル" not in found


def test_inflections_are_one_candidate():
    hashes = dict(occurrences("Neural networks. A neural network."))
    assert hashes["Neural networks"] == hashes["neural network"] != hashes["networks"]


WORDS = ["graph", "graphs", "of", "the", "X-ray", "3", "0.5", ",", ".", "(", "I/O", "naïve", "学习", "it's"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join))
def test_every_candidate_is_present_and_has_the_hash_of_its_key(text):
    for phrase, hash_ in occurrences(text):
        assert is_present(phrase, text)
        assert hashes_of([phrase_key(phrase)])[0] == hash_
