import pytest

from kpgen.extraction.noun_phrases import compile_grammar


def phrases(document):
    return [candidate.phrase for candidate in document.candidates]


def test_adjectives_then_nouns(document):
    text = "fast/ADJ ship control big/ADJ Ada/PROPN runs/VERB slow/ADJ"
    assert phrases(document(text)) == ["fast ship control", "big Ada"]
    assert phrases(document(text, grammar="(ADJ|NOUN|PROPN)* (NOUN|PROPN)")) == ["fast ship control big Ada"]
    assert phrases(document(text, grammar="verb? adj{1,2}")) == ["fast", "big", "runs slow"]


def test_the_longest_alternative_wins_in_any_order(document):
    for grammar in ("NOUN | NOUN ADJ", "NOUN ADJ | NOUN"):
        assert phrases(document("réseau profond/ADJ couche", grammar=grammar)) == ["réseau profond", "couche"]


def test_a_grammar_that_asks_for_a_preposition_gets_it_despite_the_stop_list(document):
    text, stop_words = "rate of/ADP change in/ADP paper", ["of", "in", "paper"]
    assert phrases(document(text, stop_words, grammar="NOUN (ADP NOUN)*")) == ["rate of change"]
    assert phrases(document(text, stop_words)) == ["rate", "change"]


def test_a_stop_word_cuts(document):
    assert phrases(document("New/ADJ routing protocol paper index", ["new", "paper"])) == [
        "routing protocol",
        "index",
    ]


def test_occurrences_with_the_same_stems_merge_under_the_plainest_spelling(document):
    (candidate,) = document("Neural/ADJ Nets . neural/ADJ net . neural/ADJ nets").candidates
    assert candidate == (("neural", "net"), "neural nets", [0, 3, 6])


def test_single_words_are_deleted_but_their_phrases_stay(document):
    assert phrases(document("ship . ship control", min_words=2)) == ["ship control"]


def test_no_candidate_crosses_a_sentence(document):
    assert phrases(document("ships ./PUNCT games", grammar="(NOUN|PUNCT)+")) == ["ships .", "games"]


def test_symbols_numbers_addresses_and_variables_are_no_nouns(document):
    text = "% , 0.42 , p<0.01 , www.example.org , me@example.org , n , R , Node.js , type 2 diabetes"
    assert phrases(document(text)) == ["R", "Node.js", "type", "diabetes"]
    assert phrases(document("type 2 diabetes", grammar="NOUN NUM NOUN")) == ["type 2 diabetes"]


def test_an_endless_run_of_nouns_is_cut(document):
    assert [(len(c.stems), c.offsets) for c in document("data " * 26).candidates] == [
        (12, [0, 12]),
        (2, [24]),
    ]


def test_a_grammar_that_matches_nothing_at_all_still_ends(document):
    assert phrases(document("runs/VERB ship", grammar="NOUN*")) == ["ship"]


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("ADJ* NOUNS", "no tag called 'NOUNS'"),
        ("(NOUN", "missing \\)"),
        ("<NOUN>+", "Write tags"),
        ("", "Write"),
        ("()", "Write tags"),
    ],
)
def test_a_bad_grammar_is_explained(grammar, message):
    with pytest.raises(ValueError, match=message):
        compile_grammar(grammar)
