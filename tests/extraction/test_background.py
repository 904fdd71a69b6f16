import numpy as np
import pytest

from kpgen.extraction.background import Background, TopicModel


def test_frequencies_count_other_documents_and_parts_of_phrases(document):
    own = document("ship . ship control . game")
    others = [document(text).tokens for text in ("safe/ADJ ships controls . ship", "control ship")]
    for texts in (others, [own.tokens, *others]):
        assert Background(texts, [own]).document_frequencies(own) == [2, 1, 0]


@pytest.fixture
def two_subjects(document):
    random = np.random.default_rng(0)
    subjects = [["ship", "sea", "hull", "port", "cargo"], ["gene", "cell", "virus", "blood", "tissue"]]
    return [document(" ".join(random.choice(words, 20))).tokens for words in subjects * 30]


def test_a_word_of_another_subject_matters_least(document, two_subjects):
    stray = document("ship sea hull port cargo ship sea hull port cargo gene moon").tokens
    importance = TopicModel(two_subjects).topical_importance(stray)
    assert "moon" not in importance
    assert importance.pop("gene") < min(importance.values()) / 2


def test_topics_do_not_depend_on_the_order_of_documents(two_subjects):
    forward, backward = (TopicModel(texts) for texts in (two_subjects, two_subjects[::-1]))
    assert forward.word_given_topic == pytest.approx(backward.word_given_topic)


def test_a_background_without_nouns_knows_no_word(document):
    assert TopicModel([document("runs/VERB").tokens]).topical_importance(document("ship").tokens) == {}
