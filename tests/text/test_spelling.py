import pytest

from kpgen.text.spelling import spelling_key


@pytest.mark.parametrize(
    "spellings",
    [
        ["neural network", "Neural Networks", "neural-networks", "NEURAL NETWORKS", "neural networks."],
        ["case study", "case studies"],
        ["process", "processes"],
        ["database", "databases"],
        ["CNN", "CNNs", "cnn"],
        ["naïve Bayes", "naive bayes"],
        ["深度学习", "深度 学习"],
    ],
)
def test_case_hyphens_accents_and_number_make_no_difference(spellings):
    assert len(set(map(spelling_key, spellings))) == 1


@pytest.mark.parametrize(
    "pair",
    [
        ("generative model", "general model"),
        ("universe", "university"),
        ("animals", "animation"),
        ("online community", "online communication"),
        ("AIDS", "aid"),
        ("GPS", "GPs"),
        ("ALS", "Al"),
        ("news", "new"),
        ("C++", "C"),
    ],
)
def test_other_words_stay_apart(pair):
    assert spelling_key(pair[0]) != spelling_key(pair[1])
