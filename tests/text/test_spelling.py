import pytest

from kpgen.text.spelling import cased_tokens, is_mention, is_name, spelling_key


@pytest.mark.parametrize(
    "spellings",
    [
        ["neural network", "Neural Networks", "neural-networks", "NEURAL NETWORKS", "neural networks."],
        ["case study", "case studies"],
        ["process", "processes"],
        ["database", "databases"],
        ["CNN", "CNNs"],
        ["GPU", "GPUs"],
        ["virus", "Viruses"],
        ["cache", "caches"],
        ["approach", "approaches"],
        ["movie", "movies"],
        ["tomato", "tomatoes"],
        ["topic", "topics"],
        ["public good", "public goods"],
        ["COVID-19", "Covid-19"],
        ["FinTech", "fintech"],
        ["quality of life", "Quality Of Life"],
        ["co-creation", "Co-Creation"],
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
        ("PET", "pets"),
        ("PET imaging", "pet imaging"),
        ("Co adsorption", "CO adsorption"),
        ("Co-doped", "CO-doped"),
        ("Mg", "MGs"),
        ("Mg", "mg"),
        ("MINeral", "minerals"),
        ("SPRINT trial", "sprint trials"),
        ("MeSH", "mesh"),
        ("GAs", "gas"),
        ("Andes", "and"),
        ("Detectives", "detected"),
        ("Informalism", "information"),
        ("plan", "planes"),
        ("Marie", "Mary"),
        ("economics", "economic"),
        ("goods", "good"),
        ("futures studies", "future studies"),
    ],
)
def test_other_words_stay_apart(pair):
    assert spelling_key(pair[0]) != spelling_key(pair[1])


@pytest.mark.parametrize(
    ("listed", "written", "expected"),
    [
        ("dna", "DNA", True),
        ("DNA Repair", "dna repair", True),
        ("Neoplasms", "neoplasm", True),
        ("GP", "GPs", True),
        ("WHO", "who", False),
        ("pets", "PET", False),
        ("CO adsorption", "Co adsorption", False),
        ("Futures", "future", False),
    ],
)
def test_a_list_may_leave_out_capitals_but_never_means_another_word(listed, written, expected):
    assert is_mention(cased_tokens(listed), cased_tokens(written)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Food prices rose in Turkey.", True),
        ("We compare Greece, Turkey and other lands.", True),
        ("Prices rose. Turkey is dear.", False),
        ("The Price of Turkey", False),
        ("Feeding the Turkey Flock", False),
        ("We fed the Turkey, since a turkey must eat.", False),
    ],
)
def test_a_name_has_its_capital_in_mid_sentence(text, expected):
    assert is_name("Turkey", [text]) == expected
