"""Under `standard`, each document is stemmed in its own language."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpgen
from kpgen.text.language import language_of
from kpgen.text.presence import phrase_key
from kpgen.text.stemming import SNOWBALL

# A text, its gold, and another inflection of that.
CASES = {
    "fr": (
        "Nous étudions les réseaux sociaux des jeunes dans plusieurs écoles, et leurs effets sur la santé.",
        "réseaux sociaux",
        "reseau social",
    ),
    "de": (
        "Wir untersuchen die digitalen Editionen von Briefen und zeigen, wie sie erschlossen werden können.",
        "digitalen Editionen",
        "digitale Edition",
    ),
    "es": (
        "Estudiamos las evaluaciones formativas en las escuelas rurales y sus efectos sobre los alumnos.",
        "evaluaciones formativas",
        "evaluación formativa",
    ),
    "pt": (
        "Estudamos as avaliações institucionais nas escolas públicas e os seus efeitos sobre a formação.",
        "avaliações institucionais",
        "avaliação institucional",
    ),
    "ru": ("Мы изучаем обучение нейронных сетей на малых данных.", "нейронных сетей", "нейронная сеть"),
    "en": ("We study the growth of roots in dry soils.", "dry soils", "dry soil"),
}
DOCS = pd.DataFrame(
    [(code, "", text, [gold]) for code, (text, gold, _) in CASES.items()],
    columns=["id", "title", "abstract", "keyphrases"],
)
INFLECTED = {code: [other] for code, (*_, other) in CASES.items()}


def test_inflections_are_one_phrase_in_a_mixed_collection():
    assert list(map(language_of, DOCS["abstract"])) == list(CASES)
    assert kpgen.evaluate(INFLECTED, DOCS)["present/f1@m"] == 100
    assert set(kpgen.errors(INFLECTED, DOCS)["outcome"]) == {"hit"}
    assert all(kpgen.is_present(other, text) for text, _, other in CASES.values())
    samples = pd.DataFrame({"id": list(CASES), "phrases": [list(case[1:]) for case in CASES.values()]})
    merged = kpgen.aggregate(samples, DOCS)
    assert merged["phrase"].tolist() == [gold for _, gold, _ in CASES.values()] and merged["present"].all()


@pytest.mark.parametrize("convention", ["chan2019", "mohan2025", "popova2024"])
def test_the_papers_conventions_stem_everything_as_english(convention):
    report = kpgen.evaluate(INFLECTED, DOCS, convention)
    assert report.per_document("all/f1@m")["ru"] == 0 and "|stem:porter|" in report.signature


@pytest.mark.parametrize(
    "text", ["Gilles de la Tourette syndrome", "In vitro fertilisation", "Escherichia coli K-12", "", "42"]
)
def test_what_is_not_clearly_another_language_is_english(text):
    assert language_of(text) == "en"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(SNOWBALL)), st.text("aeinrsçãéßяйё中", min_size=1, max_size=9))
def test_every_word_has_one_stem_whatever_its_case(language, word):
    assert len(phrase_key(word.replace("中", "a"), language).split()) == 1
    assert phrase_key(word.upper(), language) == phrase_key(word, language)
