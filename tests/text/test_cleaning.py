import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.text.cleaning import clean
from kpgen.text.presence import is_present

PROSE = "Deep roots help barley."


def words(text, **options):
    return " ".join(clean(text, **options).text.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CO<sub>2</sub>, SiO <inf>2</inf>, Ca<sup>2+</sup>, <sup>13</sup>C", "CO2, SiO2, Ca2+, 13C"),
        ("in disease<sup>1,2</sup> only", "in disease … only"),
        ("&lt;p&gt;R&amp;amp;D&nbsp;in &#946;-cells&lt;/p&gt;", "R&D in β-cells."),
        (
            "<jats:title>Abstract</jats:title><jats:p><jats:italic>Zea</jats:italic> grows.</jats:p>",
            "Zea grows.",
        ),
        ('<inline-formula> <tex-math notation="LaTeX">$k$ </tex-math></inline-formula>-means', "k-means"),
        ("<mml:math><mml:mi>H</mml:mi><mml:mn>2</mml:mn></mml:math> gas<script>x()</script>", "H2 gas"),
        (
            r"order $\mathcal{O}(\sqrt{n})$ for \emph{random matrices} \cite{a1}",
            "order … for random matrices",
        ),
        (r"$\alpha$-helix, CO$_2$, $H_\infty$ control", "α-helix, CO2, H∞ control"),
        (r"{DNA} by Erd\H{o}s, na\"{\i}ve {\it E. coli}, 5\%", "DNA by Erdős, naïve E. coli, 5%"),
        ("see https://example.org/a_(b), example.org/c or a.b@example.org now", "see … , … or … now"),
        ("data (doi:10.1000/x.1) here", "data ( … ) here"),
        ("见https://example.org/a。本文", "见 … 。本文"),
        ("BACKGROUND: It is. MATERIALS AND METHODS: We dug.", "It is. We dug."),
        ("Purpose – It is. Design/methodology/approach – We dug.", "It is. We dug."),
        ("Background It is. Methods We dug. Results Roots won.", "It is. We dug. Roots won."),
        ("Abstract Deep roots help.", "Deep roots help."),
        ("<p><b>It is.</b></p><p>We dug.</p>", "It is. We dug."),
        ("one_x000D_two", "one two"),
        ("AbstractBackgroundSalt harms.MethodsWe dug.ResultsRoots won.", "Salt harms. We dug. Roots won."),
        ("BackgroundSalt harms. ConclusionsRoots won.", "Salt harms. Roots won."),
        ("Aim To see. Design Cohort study. Results Roots won.", "To see. Cohort study. Roots won."),
        ("Aim To see. Population Health rose. Results We won.", "To see. Population Health rose. We won."),
        ("AIM: To see. Design Thinking works. RESULTS: We won.", "To see. Design Thinking works. We won."),
        ("BackgroundSalt harms roots.", "Salt harms roots."),
        ("Salt harms.ResultsWe dug.", "Salt harms. We dug."),
        ("Background. It is. METHODS We dug.", "It is. We dug."),
        ("a b s t r a c t Deep roots help.", "Deep roots help."),
        ("Barley A B S T R A C T A deep root helps.", "Barley. A deep root helps."),
        ("Ma\xadrine sea&shy;weed, plank\xad\nton, co\u200bral", "Marine seaweed, plankton, coral"),
        (
            "The eﬀ ect of ﬂ ow on staﬀ health and sci-ﬁ ﬁ lms",
            "The effect of flow on staff health and sci-fi films",
        ),
        ("Gaddaﬁ was ﬁnished", "Gaddafi was finished"),
        (
            r"It costs $40 with $k$-means and $\textit{deep root maps}$",
            "It costs $40 with k-means and deep root maps",
        ),
        (r"It costs $40 at 5\% and \alpha, or $ 10", "It costs $40 at 5% and α, or $ 10"),
        ("so $ x_i + y_i $ and $O(n^2 log n)$ at 90$^o$", "so … and … at 90o"),
    ],
)
def test_what_is_not_words_goes(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    "tail",
    [
        "© 2021 Harbour Press Ltd. All rights reserved.",
        "© 2022, The Author(s), under exclusive licence to Harbour GmbH, part of Quay Group.",
        "Copyright © 2020 Ode et al. This is an open access article. No use is permitted without credit.",
        "(C) 2004 Harbour B.V. All rights reserved.",
        "(c) 2004 Harbour Periodicals, Inc. J Crop Sci 12: 33-45, 2004.",
        "© 2019 by the authors. Licensee Harbour, Basel, Switzerland.",
        "&copy; The Author(s) 2019. For permissions, please e-mail: rights@example.org.",
        "Copyright 2005 by the Harbour Society.",
        "2012 Harbour Periodicals, Inc.",
        "Published by Harbour Ltd.",
        "Copyright Harbour Press 2019.",
        "Published 2018. This article is a US Government work and is in the public domain.",
        "This article is protected by copyright. All rights reserved.",
        "(PsycINFO Database Record (c) 2016 APA, all rights reserved)",
        "(ABSTRACT TRUNCATED AT 250 WORDS)",
        "[Figure not available: see fulltext.]",
    ],
)
def test_a_tail_goes(tail):
    assert clean(f"{PROSE} {tail}").text == PROSE


@pytest.mark.parametrize("notice", ["© 2015 Harbour B.V. ", "© 2015 Harbour Ltd ", "© 2016 HARBOUR."])
def test_a_notice_takes_no_prose_with_it(notice):
    assert words(notice + PROSE) == PROSE
    assert words(f"It rains.\n{notice}\n{PROSE}") == f"It rains. {PROSE}"


@pytest.mark.parametrize(
    "text",
    ["[No abstract available]", "[No title available]", "Abstract not available.", "<p>N/A</p>", "nan"],
)
def test_a_placeholder_is_no_text(text):
    assert clean(text).text == ""


@pytest.mark.parametrize(
    "text",
    [
        "Risk fell (p < 0.05) at doses > 2, as a<b and c>d in List<T> on <100> planes.",
        "Prices rose from $5 to $10, or $5-$10, then US$3 million to US$4 million; 5$ and 10$.",
        'Copyright law protects authors. The Copyright Act is old. "All rights reserved" is a phrase.',
        "The © sign is optional. Published by the ministry, the guide failed.",
        "This work is published under duress. Copyright in 1976 was new.",
        "We test (a) speed and (b) cost. (c) 2010 Census data were used.",
        "Node.js, ASP.NET/C#, Au@Ag.The F1@5 of Amazon.com, AT&T and H&E; input\\output.",
        "Abstract Meaning Representation is a graph. Results show gains. Background Subtraction helps.",
        "No abstract machine can halt.",
        "Na",
        "MethodHandle is quick. MethodHandle calls are inlined.",
        "We study law. Copyright Act 1976. Section 107 permits fair use. Rights holders may sue.",
        "Copyright Designs and Patents Act 1988 protects authors.",
        "We read a guide. Published by Harbour Press. Licences were its subject.",
        "Works marked © 2019 are protected for decades. Rights holders may sue.",
        "Copyright of a thesis is the property of its author. Publishers disagree.",
        "This is an open access book about soil. This work is protected by copyright in most states.",
        "A dose cost $40 at a p_value of 0.01 and a placebo $ 10.",
        "Set $data_dir and then $ PATH, as $$ marks a cheap meal and $$ a dear one.",
        "Population Health matters. Information Systems help. Design Thinking works.",
        "Abstract Expressionism changed art.",
        "Abstract Painting sells well. We ask why abstract painting does.",
        "We use java.sql.ResultSet and MethodHandle. ResultSet is slow.",
        "It has three steps: Data extraction, synthesis and analysis. Patients—the old above all—agree.",
        "It works. Information\nsystems help.",
        "We factor it (truncated SVD) into a b c d e f.",
    ],
)
def test_real_text_stays(text):
    assert clean(text).text == text


@pytest.mark.parametrize(
    ("text", "present"),
    [
        ("Salt water\nQuality control is a matter for every harbour.", False),
        ("salt water\r\n\r\nquality control", False),
        ("- salt water\n- quality control", False),
        ("This line of a report ends in Salt Water\nQuality, and the next is just as long.", True),
        ("salt water\nquality control is a matter for every harbour.", True),
    ],
)
def test_a_heading_ends_a_phrase_and_a_wrapped_line_does_not(text, present):
    assert is_present("water quality", clean(text).text) == present


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Infor-\nmation for lib-\r\n  rari-\nans", "Information for librarians"),
        ("a decision on decision-\nmaking", "a decision on decision-making"),
        ("under-\nstanding under understanding", "understanding under understanding"),
        ("COVID-\n19, RNA-\nseq, Navier-\nStokes, k-\nmeans", "COVID-19, RNA-seq, Navier-Stokes, k-means"),
        ("pre-\nand post-test -\nhere", "pre- and post-test - here"),
    ],
)
def test_a_word_that_a_line_broke_is_whole(text, expected):
    assert words(text) == expected


def test_a_title_has_no_labels():
    assert words("Design: a history", title=True) == "Design: a history"


@pytest.mark.parametrize("piece", ["<br>", "</p><p>", " https://example.org ", " $x+y=z$ ", r" \cite{a} "])
def test_a_removed_piece_joins_nothing(piece):
    assert not is_present("water quality", clean(f"salt water{piece}quality control").text)


PIECES = [
    "<i>",
    "</i>",
    "<p>",
    "&amp;",
    "&#946;",
    r"\cite{a}",
    "$x=y$",
    "{",
    "}",
    "www.a.org ",
    "AIM: ",
    ". ",
    "©",
    "\xad",
    "ﬁ l",
    "a b s t r a c t ",
    "ResultsWe",
    r"$\textit{",
    "$",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*PIECES, " 龍 ", " 虎 "]), max_size=12).map("".join))
def test_a_kept_character_leads_back_to_itself(text):
    cleaned = clean(text)
    spans = [cleaned.original(at, at + 1) for at, character in enumerate(cleaned.text) if character in "龍虎"]
    assert [text[start:end] for start, end in spans] == [c for c in cleaned.text if c in "龍虎"]
    assert spans == sorted(set(spans))


def test_a_mended_word_leads_back_to_all_its_pieces():
    text = "a b s t r a c t Thin bioﬁ lms coat sea\xadgrass."
    cleaned = clean(text)
    for word, own in (("biofilms", "bioﬁ lms"), ("seagrass", "sea\xadgrass")):
        start = cleaned.text.index(word)
        assert text[slice(*cleaned.original(start, start + len(word)))] == own


REFERENCES = (
    "REFERENCES\n[1] A. Root, B. Stem. Rye. J. Soil, 3(2):1-9, 2001.\n[2] C. Leaf. Oats. Crop, 4:7, 2003.\n"
)


@pytest.mark.parametrize("heading", ["Appendix A", "Methods", "Table 1. Yields (Root, 2001; Leaf, 2003)."])
def test_a_reference_list_goes_and_the_part_after_it_stays(heading):
    text = f"{PROSE * 100}\n\n{REFERENCES}{heading}\nWheat is taller (Root et al., 2001, p. 3; Leaf, 2003)."
    cleaned = clean(text)
    assert "Soil" not in cleaned.text and "Oats" not in cleaned.text and PROSE in cleaned.text
    at = cleaned.text.index("Wheat")
    assert text[slice(*cleaned.original(at, at + 5))] == "Wheat"


def test_a_reading_list_and_prose_under_such_a_heading_stay():
    assert "Oats" in words(f"Soil ecology: a reading list\n{REFERENCES}")
    prose = "Roggen wurzelt tief (vgl. Müller 2004, S. 12).\nHafer nicht (vgl. Kern 2006, S. 3, Anm. 2).\n"
    assert "Roggen" in words(f"{PROSE * 100}\n2. Literatur\n{prose}")
