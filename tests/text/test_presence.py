import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.text.presence import is_present, occurrences, phrase_key

TRICKY = st.lists(
    st.sampled_from(
        [*"aCs1 \n\xa0\0\x1c-–—'’\".,+#*/é\u0301\u00ad™ﬁ神ー…¨", " ", "'s", ".net", "nets", "Net"]
    ),
    max_size=14,
).map("".join)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("sensor network", "Wireless SENSOR Networks"),
        ("time-sharing", "time sharing"),
        ("shared memory", "a sharing-memory design"),
        ("Navier-Stokes equation", "the Navier–Stokes equations"),
        ("real-time", "a real - time system"),
        ("C++", "written in C++."),
        ("C++", "we use C++17's lambdas"),
        ("C#", "Java, C#/F# and Go"),
        ("C", "C/C++ code"),
        ("A* search", "the A* search"),
        ("CD4", "CD4+ T cells"),
        (".NET framework", "on the .NET Framework"),
        (".NET", "ASP.NET pages"),
        ("water", "soaked in water.Quality fell"),
        ("Node.js", "(Node.js)"),
        ("TCP / IP", "over TCP/IP."),
        ("U.S.", "in the U.S, too"),
        ("Parkinson's disease", "Parkinson’s disease"),
        ("Parkinson disease", "parkinson 's disease"),
        ("nurse workload", "nurses' workload"),
        ("analyse", "l'analyse"),
        ("long tail effect", "the “long tail” effect"),
        ("Schrodinger equation", "Schrödinger equation"),
        ("Straße", "STRASSE"),
        ("classification", "classi\ufb01cation"),
        ("classification", "classi\u00adfication"),
        ("CO2", "CO₂ capture"),
        ("Java", "Java™ beans"),
        ("C++", "Ｃ＋＋で書く"),
        ("BERT", "基于BERT的模型"),
        ("ネットワーク", "ニューラルネットワークの学習"),
        ("신경망", "신경망을 학습한다"),
        ("한", "\u1112\u1161\u11ab글"),
        ("ガス", "ｶﾞｽ"),
        ("ภาษาไทย", "การประมวลผลภาษาไทยด้วย"),
        ("нейронная сеть", "Нейронная сеть учится"),
        ("भाषा", "हिन्दी भाषा में"),
    ],
)
def test_present(phrase, text):
    assert is_present(phrase, "", text)
    assert occurrences(phrase, text)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("art", "particles start"),
        ("C", "written in C++ and C#"),
        ("C#", "written in C"),
        ("C++", "written in C#"),
        (".NET", "a neural net"),
        (".NET", "in the end. Net gains"),
        ("net", "the .NET runtime"),
        ("Industry 4", "Industry 4.0"),
        ("water quality", "in water. Quality fell"),
        ("water quality", "water, quality"),
        ("water quality", "water—quality aside"),
        ("water quality", "water – quality aside"),
        ("water quality", "water -- quality aside"),
        ("神经网络", "神经。网络"),
        ("か", "が"),
        ("заика", "зайка"),
        ("भाष", "भाषा"),
        ("", "anything"),
        (" - ", ""),
    ],
)
def test_absent(phrase, text):
    assert not is_present(phrase, "", text)
    assert occurrences(phrase, text) == []


def test_a_phrase_does_not_run_from_the_title_into_the_abstract():
    assert not is_present("graph databases", "Large graphs", "Databases of maps")
    assert is_present("graph", "Large graphs", None)


def test_offsets_are_those_of_the_original_text():
    text = "Le\u0301vy ﬂights: Lévy-flight, levy flights levy flight."
    found = [text[start:end] for start, end in occurrences("Lévy flight", text)]
    assert found == ["Le\u0301vy ﬂights", "Lévy-flight", "levy flights", "levy flight"]
    assert occurrences("go go", "go go go") == [(0, 5)]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(TRICKY, TRICKY)
def test_presence_and_occurrences_agree(phrase, text):
    assert bool(occurrences(phrase, text)) == is_present(phrase, text, "")
    assert is_present(phrase, f"{text} {phrase} {text}", "") == bool(phrase_key(phrase))


def test_field_cases(shared):
    lines = (shared / "reference/field_cases.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case["area"] == "presence"]
    assert cases
    assert [is_present(**case["input"]) for case in cases] == [case["expected"] for case in cases]
