"""The choice of a list and the wording of its phrases, on probabilities that each test gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.styles.ngrams import candidates_of, hashes_of, words_of
from kpgen.styles.passages import Passage
from kpgen.styles.redundancy import Chances, chosen, nested_share
from kpgen.styles.wording import LOWER, MODIFIER, NAME, NOUN, VERB, Given, Written
from kpgen.text.presence import is_present, phrase_key


def scored(text, chances, title="", verbs="", modifiers="", names=""):
    """The candidates in `chances`, or all if it is a function. Other words are common nouns."""
    text = title + text
    words = words_of(text, len(title))
    found = candidates_of(words)
    probed = np.zeros((len(words.stems), 2, 3))
    for row, start, end in zip(probed, words.starts, words.ends, strict=True):
        word = text[start:end].lower()
        row[0, VERB if word in verbs.split() else MODIFIER if word in modifiers.split() else NOUN] = 1
        row[1, NAME if word in names.split() else LOWER] = 1
    written = Written(Passage(text, words, found, *[np.zeros(0)] * 3), probed)
    if callable(chances):
        return Chances.of(written, found.hashes, chances(len(found.hashes)))
    given = dict(zip(hashes_of(map(phrase_key, chances)).tolist(), chances.values(), strict=True))
    assert set(given) <= set(found.hashes.tolist())
    probabilities = np.array([given.get(hash_, 0) for hash_ in found.hashes.tolist()])
    return Chances.of(written, found.hashes, probabilities).at(probabilities > 0)


def listed(text, chances, nesting=2, **words):
    return chosen(scored(text, chances, **words), nesting).phrases


def test_a_piece_that_occurs_nowhere_else_gives_way_to_a_likely_whole():
    text = "on chronic kidney disease"
    assert listed(text, {"kidney disease": 0.6, "chronic kidney disease": 0.4}) == ["chronic kidney disease"]
    assert listed(text, {"kidney disease": 0.6, "chronic kidney disease": 0.1}) == ["kidney disease"]


def test_a_repeated_whole_or_one_that_two_likely_pieces_make_up_takes_their_probability():
    repeated = chosen(scored("a YAG laser, the YAG laser", {"laser": 0.6, "YAG laser": 0.1}))
    halves = {"multiple criteria": 0.5, "decision analysis": 0.6, "multiple criteria decision analysis": 0.1}
    made_up = chosen(scored("on multiple criteria decision analysis", halves))
    assert repeated[:2] == (["YAG laser"], [0.6])
    assert made_up[:2] == (["multiple criteria decision analysis"], [0.6])


def test_a_compound_that_only_modifies_a_noun_is_no_term():
    assert listed("on high-performance code", {"high-performance": 0.9}) == []
    assert listed("meta-analysis tools for meta-analysis", {"meta-analysis": 0.9}) == ["meta-analysis"]


def test_a_likely_phrase_may_nest_only_if_it_also_stands_alone():
    chances = {"gambling": 0.9, "gambling harm": 0.42}
    assert listed("gambling harm in gambling", chances) == ["gambling"]
    assert listed("gambling harm in gambling", chances, nesting=0.4) == ["gambling", "gambling harm"]
    assert len(listed("on gambling harm", chances, nesting=0.4)) == 1


@pytest.mark.parametrize(
    "first, second",
    [
        ("tumour growth", "tumor growth"),
        ("multi-criteria", "multicriteria"),
        ("well-being", "wellbeing"),
        ("optimisation", "optimization"),
        ("haemoglobin", "hemoglobin"),
        ("data centres", "data center"),
        ("life quality", "quality of life"),
        ("support vector machines", "SVMs"),
        ("QoL", "quality of life"),
    ],
)
def test_two_names_of_one_concept_take_one_place(first, second):
    assert listed(f"on {first}, or {second}", {first: 0.6, second: 0.5}, nesting=0.1) == [first]


def test_an_acronym_that_the_text_defines_need_not_be_of_initials():
    assert listed("on electroencephalography (EEG)", {"EEG": 0.6, "electroencephalography": 0.5}) == ["EEG"]
    assert len(listed("on yeast (PCR)", {"PCR": 0.6, "yeast": 0.5})) == 2


def test_different_words_with_one_stem_stay_apart_and_inflections_do_not():
    assert listed("the universe, a university, the universe", {"universe": 0.6}) == ["universe", "university"]
    assert listed("a model, models and modeling, a model", {"model": 0.6}) == ["model"]


@pytest.mark.parametrize(
    "text, piece",
    [
        ("on SARS-CoV-2", "SARS-CoV"),
        ("on SARS-CoV-2", "CoV-2"),
        ("an Er:YAG laser", "YAG laser"),
        ("an Er:YAG laser", "Er"),
        ("in Cape Town", "Town"),
        ("on AT&T", "AT"),
    ],
)
def test_no_name_or_compound_is_cut(text, piece):
    assert listed(text, {piece: 0.9}, names="cape town") == []


def test_what_a_suffix_follows_is_whole():
    assert listed("a blockchain-based ledger", {"blockchain": 0.9}) == ["blockchain"]


def test_a_phrase_ends_with_a_noun_and_has_no_verb():
    chances = dict.fromkeys(["parallel", "sorts", "sorts keys"], 0.9) | {"parallel code": 0.1}
    assert listed("parallel code sorts keys", chances, verbs="sorts", modifiers="parallel") == [
        "parallel code"
    ]


@pytest.mark.parametrize(
    "text, phrase",
    [
        ('a "smart" city', "smart city"),
        ("the ‘dark’ web", "dark web"),
        ("soil ‘health index’", "soil health index"),
        ("on Crohn's disease", "Crohn's disease"),
        ("on workers' rights", "workers' rights"),
    ],
)
def test_no_phrase_has_half_a_pair_of_quotes(text, phrase):
    assert listed(text, {phrase: 0.9}) == [phrase]


@pytest.mark.parametrize(
    "title, text, phrase",
    [
        ("Soil Erosion in Kenya. ", "", "soil erosion"),
        ("Soil Erosion in Kenya. ", "", "Kenya"),
        ("SOIL EROSION IN KENYA. ", "It is bad.", "Kenya"),
        ("SOIL DNA IN KENYA. ", "We read the DNA.", "soil DNA"),
        ("A STUDY OF KENYA'S SOIL. ", "It is bad.", "Kenya's soil"),
        ("", "Soil erosion is bad.", "soil erosion"),
        ("", "We use a Hidden Markov Model (HMM).", "hidden Markov model"),
        ("", "We use Soil Erosion maps.", "soil erosion"),
        ("", "An island is near Kenya Island.", "Kenya Island"),
        ("", "We gave vitamin A.", "vitamin A"),
    ],
)
def test_capitals_are_kept_only_in_names_and_acronyms(title, text, phrase):
    assert listed(text, {phrase: 0.9}, title=title, names="kenya markov") == [phrase]


def test_an_unlikely_absent_phrase_keeps_no_present_one_out():
    def beside(chance):
        absent = Chances.of(Given(["graph theory"]), np.array([1]), np.array([chance]), False)
        return chosen(Chances.joined([scored("a graph", {"graph": 0.05}), absent])).phrases

    assert (beside(0.1), beside(0.5)) == (["graph theory", "graph"], ["graph theory"])


WORDS = ["graph", "graphs", "search", "tree", "X-ray", "of", ",", '"', "(", "GS", "Deep", "."]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join), st.integers(0, 9))
def test_a_list_is_sorted_present_and_never_nested(text, seed):
    ranking = chosen(scored(f"graph {text}", np.random.default_rng(seed).random))
    assert ranking.probabilities == sorted(ranking.probabilities, reverse=True)
    assert all(is_present(phrase, f"graph {text}") for phrase in ranking.phrases)
    assert nested_share([ranking.phrases]) == 0
