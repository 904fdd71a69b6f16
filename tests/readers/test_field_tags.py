import pytest

import kpgen

RIS = """\ufeff1.
TY  - JOUR
ID  - a
TI  - Deep roots
T2  - Crop Letters
AB  - Barley
grows.
AB  - It is tall.
KW  - barley
root depth
KW  - soil
ER  -

2.
TY  - JOUR
T1  - Tides
N2  - Seas rise.
DO  - 10.1000/x
ER  -\x20
TY  - BOOK
TI  - Cut short
"""
PUBMED = """\ufeff
PMID- 101
DP  - 2021 Mar
TI  - Deep roots in
      barley.
LID - S01 [pii]
LID - 10.1000/x [doi]
AB  - It grows.
CI  - Copyright the authors.
MH  - *Hordeum/growth & development
MH  - Plant Roots, Deep
OTO - NOTNLM
OT  - *root
      depth
OT  - soil

PMID- 102
TI  - [Tides].
"""
WEB_OF_SCIENCE = """\ufeffFN Web of Science
VR 1.0
PT J
AU Ode, A
   Lee, B
TI Deep roots in
   barley
DE barley; root
   depth
ID YIELD
AB It grows.
UT WOS:001
ER

EF"""


@pytest.mark.parametrize("name", ["d.ris", "d.txt"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_ris_as_endnote_ovid_and_embase_write_it(read, name, line_end):
    assert read(name, RIS.replace("\n", line_end)) == [
        ["a", "Deep roots", "Barley grows. It is tall.", ["barley", "root depth", "soil"]],
        ["10.1000/x", "Tides", "Seas rise.", []],
        ["2", "Cut short", "", []],
    ]


@pytest.mark.parametrize("name", ["d.nbib", "d.txt"])
def test_pubmed(read, name):
    assert read(name, PUBMED) == [
        ["101", "Deep roots in barley.", "It grows.", ["root depth", "soil"]],
        ["102", "[Tides].", "", []],
    ]


def test_mesh_as_gold_has_no_stars_or_qualifiers(write):
    docs = kpgen.load(write("d.nbib", PUBMED), gold="MH")
    assert docs.loc[0, ["keyphrases", "year", "doi"]].tolist() == [
        ["Hordeum", "Plant Roots, Deep"],
        2021,
        "10.1000/x",
    ]


def test_web_of_science_tagged(read, write):
    assert read("d.txt", WEB_OF_SCIENCE) == [
        ["WOS:001", "Deep roots in barley", "It grows.", ["barley", "root depth"]]
    ]
    assert kpgen.load(write("d.ciw", WEB_OF_SCIENCE))["AU"].tolist() == ["Ode, A; Lee, B"]


def test_a_file_without_records_says_what_was_expected(read):
    with pytest.raises(ValueError, match="no record that opens with 'TY  - '"):
        read("d.ris", "Please sign in.")


def test_keywords_plus_in_ris_are_not_gold(read):
    record = "TY  - JOUR\nAB  - A\nKW  - DNA\nKW  - barley\nKW  - GRAIN-YIELD\nAN  - {}\nER  -\n"
    golds = [row[3] for row in read("d.ris", record.format("WOS:1") + record.format("2"))]
    assert golds == [["DNA", "barley"], ["DNA", "barley", "GRAIN-YIELD"]]
