import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.corpus.gold import phrase_lists

WITH_COMMAS = [
    "1,4-dioxane",
    "N,N-dimethylformamide",
    "cyst (diagnosis, surgery)",
    "benzo[a,h]pyrene",
    "soil",
]


def ris(*keywords):
    return "TY  - JOUR\nAB  - A\n" + "".join(f"KW  - {keyword}\n" for keyword in keywords) + "ER  - \n"


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.sampled_from(WITH_COMMAS), min_size=1), st.sampled_from([", ", "; ", ";"]))
def test_a_list_comes_back_as_it_was_joined(phrases, separator):
    for bibtex in (True, False):
        assert phrase_lists([separator.join(phrases)], "keywords", bibtex) == [phrases]


@pytest.mark.parametrize(
    "written",
    [
        "*Asthma",
        "Asthma/ep [Epidemiology]",
        "*Asthma/dt, ep [Drug Therapy, Epidemiology]",
        "Asthma/drug therapy/*epidemiology",
        "Asthma [*prevention & control, therapy]",
        "*Asthma /diagnosis /therapy",
    ],
)
def test_index_terms_lose_their_marks_and_are_said_to_be_such(read, written):
    with pytest.warns(UserWarning, match="not the authors' own") as warned:
        rows = read("d.ris", ris(written, "HIV/AIDS", "Asthma/genetics", "input/output") * 2)
    assert rows[0][3] == ["Asthma", "HIV/AIDS", "input/output"]
    assert len(warned) == 1


@pytest.mark.filterwarnings("error")
def test_authors_keywords_keep_their_stars_and_slashes(read):
    keywords = ["*-algebra", "A* search", "screening/diagnosis", "pyrene [a]"]
    rows = read("d.ris", ris(*keywords) + ris("No terms assigned"))
    assert [row[3] for row in rows] == [keywords, []]
