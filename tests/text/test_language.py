import pytest

from kpgen.text.language import identify, legible, main_languages

ENGLISH = "Deep roots improve drought tolerance in barley. We measured root depth in forty varieties."
GERMAN = "Tiefe Wurzeln verbessern die Trockentoleranz der Gerste. Wir haben vierzig Sorten untersucht."
CHINESE = "深根可以提高大麦的耐旱性。我们测量了四十个品种的根系深度。"
JAPANESE = "深い根は大麦の耐乾性を高める。四十品種の根の深さを測定した。"


def test_a_text_is_identified():
    assert [identify(text) for text in (ENGLISH, GERMAN, CHINESE, JAPANESE)] == ["en", "de", "zh", "ja"]
    assert identify("") == identify("12 345") == identify("xkcd qzx wvb nmq plk zzxq") == ""


def test_a_collection_has_its_main_languages_without_strays():
    # One in 31 is under the 5% that a language needs.
    assert main_languages([ENGLISH] * 10 + [GERMAN] * 20 + [CHINESE, ""]) == ("de", "en")


@pytest.mark.parametrize(
    ("title", "abstract"),
    [
        ("Photosynthesis", ""),
        ("Quantum Zeno subspaces", ""),
        ("Saccharomyces cerevisiae, Candida albicans, Aspergillus fumigatus", ""),
        ("Escherichia coli O157:H7", ""),
        ("H5N1", ""),
        ("Gilles de la Tourette syndrome", ENGLISH),
        ("Gilles de la Tourette Syndrome", ""),
        ("Erdős-Rényi graphs", ""),
        ("El Niño and La Niña", "Côte d'Ivoire cocoa farms."),
        ("CORROSION OF STEEL PIPELINES", ""),
        ("Schrödinger–Poisson équations", "The Kähler–Ricci flow à la Gödel is naïve."),
        ("Bounds", "Let x_i = a_ij y_j + O(n log n), f(x)=sin x, dx/dt = -kx, α ≤ β, ∑ λ_k ψ_k = 0. " * 4),
        ("[Treatment of hypertension in the elderly]", ENGLISH),
        ("", ""),
    ],
)
def test_english_is_left_as_it_is(title, abstract):
    assert legible(title, abstract, ["en"]) == (title, abstract, "")


@pytest.mark.parametrize(
    ("title", "abstract", "language"),
    [
        ("Photosynthese bei Algen", GERMAN, "de"),
        ("Deep Learning in der Radiologie", GERMAN, "de"),
        ("Maschinelles Lernen in der Medizin", "", "de"),
        ("深度学习", "", "zh"),
        ("大麦", CHINESE, "zh"),
        ("", JAPANESE, "ja"),
        ("Глубокое обучение", "", "ru"),
        ("", "asdf qwer zxcv jkl hjkl uiop asdfgh", "zxx"),
        ("", "SGVsbG8gV29ybGQgdGhpcyBpcyBiYXNlNjQgZW5jb2RlZA==", "zxx"),
    ],
)
def test_nothing_is_left_of_a_foreign_document(title, abstract, language):
    assert legible(title, abstract, ["en"]) == ("", "", language)


def test_the_english_of_a_mixed_document_is_kept():
    translated = "Drought tolerance of barley [Die Trockentoleranz der Gerste und ihre Ursachen]"
    assert legible(translated, ENGLISH, ["en"]) == ("Drought tolerance of barley", ENGLISH[:-1], "de")
    assert legible(translated, GERMAN, ["en"]) == ("Drought tolerance of barley", "", "de")
    assert legible("Lung cancer", GERMAN, ["en"]) == ("Lung cancer", "", "de")
    assert (
        legible("", f"{ENGLISH} {ENGLISH} {GERMAN} {GERMAN}", ["en"]).abstract == f"{ENGLISH} {ENGLISH}"[:-1]
    )


def test_other_languages_are_read_by_their_own_readers():
    assert legible("大麦", CHINESE, ["zh"]) == ("大麦", CHINESE, "")
    assert legible(GERMAN, ENGLISH, ["de", "en"]) == (GERMAN, ENGLISH, "")
    assert legible("", ENGLISH, ["de"]) == ("", "", "en")
