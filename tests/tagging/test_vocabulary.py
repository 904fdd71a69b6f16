import pandas as pd
import pytest

import kpgen
from kpgen.tagging.controls import word_count
from kpgen.tagging.vocabulary import Exclusions

pytestmark = pytest.mark.filterwarnings("ignore:The samples had no phrase")

TEXT = (
    "Heart attacks follow lung cancer, and a heart attack is a myocardial infarction. The WHO asks who had "
    "an animation of severe acute respiratory syndrome coronavirus 2 infection in deep neural networks."
)


def tagged(
    vocabulary, phrases=("lung cancer", "heart attacks", "respiratory syndrome"), text=TEXT, **controls
):
    samples = pd.DataFrame({"id": ["0"], "phrases": [list(phrases)]})
    return kpgen.tag(text, samples=samples, method="concat", vocabulary=vocabulary, **controls).dropna()


def terms(*args, **kwargs):
    return tagged(*args, **kwargs)["phrase"].tolist()


def wordings(offsets):
    return [TEXT[start:end] for _, start, end in offsets]


def test_synonyms_become_one_term_in_the_place_of_the_best():
    table = tagged({"Myocardial Infarction": ["heart attack"], "Lung Neoplasms": ["lung cancer"], "Gout": []})
    assert table["phrase"].tolist() == ["Lung Neoplasms", "Myocardial Infarction"]
    assert table["present"].all()
    assert wordings(table["offsets"][1]) == ["Heart attacks", "heart attack", "myocardial infarction"]


def test_a_term_longer_than_any_candidate_takes_the_place_of_one_inside_it():
    long = "Severe Acute Respiratory Syndrome Coronavirus 2 Infection"
    table = tagged(["Animation", long, "Lung Cancer"])
    assert table["phrase"].tolist() == ["Lung Cancer", long, "Animation"]
    assert table["score"].tolist() == [1, 1, 0]


def test_only_the_most_specific_term_is_given():
    assert terms(["Networks", "Neural Networks", "Deep Neural Networks"]) == ["Deep Neural Networks"]


def test_a_shared_stem_or_lower_case_is_no_match():
    table = tagged({"Animals": [], "World Health Organization": ["WHO"]})
    assert table["phrase"].tolist() == ["World Health Organization"]
    assert wordings(table["offsets"][0]) == ["WHO"]


def test_a_vocabulary_in_capitals_matches_any_case():
    assert terms(["IRON", "WATER QUALITY"], [], "Iron lowers water quality.") == ["IRON", "WATER QUALITY"]


def test_inverted_and_qualified_headings_match_plain_text():
    assert terms(["Cancer, Lung", "Animation (Film)"]) == ["Cancer, Lung", "Animation (Film)"]
    assert terms(["Mercury (Planet)", "Mercury (Element)"], [], "Mercury is small.") == []


def test_an_absent_phrase_is_mapped_too():
    table = tagged({"Cardiology": ["heart medicine"]}, ["heart medicine"])
    assert table[["phrase", "present"]].to_numpy().tolist() == [["Cardiology", False]]


def test_unlisted_phrases_can_stay_but_never_twice():
    vocabulary = {"heart attack": "Lung Cancers", "respiratory syndrome": ""}
    phrases = ["heart attacks", "animation", "lung cancer", "respiratory syndrome"]
    assert terms(vocabulary, phrases, keep_unlisted=True, top=9) == ["Lung Cancers", "animation"]


def test_filters_apply_to_terms_and_to_their_synonyms():
    vocabulary = {"Neoplasms": ["lung cancer"], "Cardiac Events": ["heart attack"]}
    assert terms(vocabulary, max_words=1) == terms(vocabulary, exclude=["heart attack"]) == ["Neoplasms"]
    assert terms(vocabulary, exclude=["neoplasm"]) == ["Cardiac Events"]


def test_a_synonym_of_two_terms_is_reported():
    with pytest.warns(UserWarning, match="several terms.*WHO"):
        assert terms({"World Health Organization": ["WHO"], "White House Office": ["WHO"]}) == []


def test_after_the_best_three_a_styles_terms_are_cut_by_score():
    words = "heart attacks, lung cancer, myocardial infarction, animation, infection, asks, follow, had, deep"
    every = kpgen.tag(TEXT, vocabulary=words.split(", "), top=10)
    likely = every.query("rank <= 3 or score >= 0.05")["phrase"].tolist()
    assert len(likely) < len(every) == 9
    assert kpgen.tag(TEXT, vocabulary=words.split(", "))["phrase"].tolist() == likely
    assert len(kpgen.tag(TEXT, vocabulary=["asks", "follow", "had", "deep"])) == 3


def test_chinese_and_japanese_match_without_spaces():
    vocabulary = {"Deep learning": ["深度学习", "ディープラーニング"], "医学": []}
    assert terms(vocabulary, [], "基于深度学习的医学图像") == ["Deep learning", "医学"]
    assert terms(vocabulary, [], "画像のディープラーニングについて") == ["Deep learning"]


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


@pytest.mark.parametrize(
    ("vocabulary", "text", "found"),
    [
        (["Andes", "Detectives", "Informalism"], "We detected birds and gave information.", []),
        (["Economics", "Futures", "Goods", "Planes"], "A good economic plan for the future.", []),
        (["Pets", "Minerals", "Mg"], "The PET scans of MINeral used 5 mg in MGs.", []),
        (["Turkeys", "Turkey"], "Food prices rose in Turkey.", ["Turkey"]),
        (["Turkey", "Turkeys"], "We fed turkeys.", ["Turkeys"]),
        (["Pythons"], "This program is written in Python.", []),
        (["CO", "Co"], "Doped with Co.", ["Co"]),
        (["dna", "GA", "Viruses"], "GAs find the DNA of a virus in gas.", ["GA", "dna", "Viruses"]),
        (["Iron Ores", "Pets"], "PETS EAT NO IRON ORE", ["Pets", "Iron Ores"]),
    ],
)
def test_a_term_is_found_only_where_the_text_means_it(vocabulary, text, found):
    assert terms(vocabulary, [], text) == found


@pytest.mark.parametrize(
    ("term", "excluded"),
    [
        ("pets", ["pets"]),
        ("PET", ["PET"]),
        ("Andes", ["Andes"]),
        ("universe", []),
        ("DETECTIVE", ["detectives"]),
    ],
)
def test_a_look_alike_is_not_excluded(term, excluded):
    phrases = ["pets", "PET", "and", "Andes", "university", "detectives", "detection"]
    assert [phrase for phrase in phrases if phrase in Exclusions([term])] == excluded
