import pandas as pd
import pytest

import kpgen
from kpgen.extraction.masking import cited_authors, foreign_scripts


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Following Harlow et al. (2011) and Quist et al., 2014, we test.", ["Harlow et al", "Quist et al"]),
        (
            "As J. van der Berg et al. and García-Ruiz et. al say.",
            ["J. van der Berg et al", "García-Ruiz et. al"],
        ),
        ("McKay and colleagues agree with Lee JK, et al [3].", ["McKay and colleagues", "Lee JK, et al"]),
        ("Harlow and O'Neil (2011) say so.", ["Harlow and O'Neil"]),
        ("We follow Harlow, Quist, and Lee (2011a: 4).", ["Harlow, Quist, and Lee"]),
        ("Following Harlow (2011), we use Quist's (1999) test.", ["Harlow", "Quist"]),
        (
            "Bees learn (Harlow & Lee, 2011; Quist 2014; see Ødegård, 2015).",
            ["Harlow & Lee", "Quist", "Ødegård"],
        ),
        ("Hurricane Katrina (2005), the Olympics (2012) and the Clean Air Act (1990).", []),
        ("We searched Medline (1966-2010) for SemEval (2010) and Markov chains in Brazil, 2014.", []),
        ("Shelley's Frankenstein (1818) reached Denmark (2012) and Texas (2087; 50%).", []),
        ("A Brazil nut allergy, Parkinson disease and diet alone.", []),
    ],
)
def test_cited_authors(text, masked):
    assert [text[start:end] for start, end in cited_authors(text, 0)] == masked


def test_a_work_named_in_the_title_is_its_subject():
    assert not list(cited_authors("Race in Avatar (2009). Films matter.", len("Race in Avatar (2009)")))


@pytest.mark.parametrize(
    ("text", "language", "masked"),
    [
        ("基于BERT的文本分类", "en", ["基于", "的文本分类"]),
        ("Soil. Почва и вода, 2020", "en", ["Почва и вода"]),
        ("η μνήμη και το φως", "en", ["η μνήμη και το φως"]),
        ("γδ T cells, NF-κB, α and β chains, 5 µm, naïve Bayes, Hawaiʻi and \u0421ancer", "en", []),
        ("Почва и вода 水", "ru", ["水"]),
        ("データの分析", "ja", []),
        ("Почва 水", "xx", []),
    ],
)
def test_foreign_scripts(text, language, masked):
    assert [text[start:end] for start, end in foreign_scripts(text, language)] == masked


def test_a_cited_author_is_no_candidate_except_in_benchmarks_or_outside_citations():
    pytest.importorskip("en_core_web_sm")
    text = "Harlow et al. (2011) and Darwin (1859) studied bees. We admire Darwin."
    docs = pd.DataFrame({"abstract": text, "as_is": [False, True]})
    own, benchmark = kpgen.extract(docs, "firstphrases").groupby("id")["phrase"].agg(list)
    assert own == ["bees", "Darwin"]
    assert benchmark[0].startswith("Harlow")


@pytest.mark.parametrize(
    "title",
    [
        "深度学习在医学中的应用",
        "データの分析",
        "심층 학습 연구",
        "Анализ почвы и воды",
        "تحليل التربة",
        "การวิเคราะห์ดิน",
        "मिट्टी का विश्लेषण",
        "水",
    ],
)
def test_a_script_that_the_pipeline_cannot_read_gives_no_phrase(title):
    pytest.importorskip("en_core_web_sm")
    docs = pd.DataFrame({"title": title, "abstract": ["", "Tidal power is cheap."]})
    with pytest.warns(UserWarning, match="1 of 2 documents, such as '0': en_core_web_sm cannot read"):
        assert kpgen.extract(docs)["phrase"].dropna().tolist() == ["Tidal power"]
