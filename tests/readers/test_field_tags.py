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


RULE = "_" * 60
PROQUEST = """{rule}

{number}Deep roots: a study

Author: Ode, A.

https://example.org/docview/7

Abstract: Barley grows.

Results: It is tall.

DOI: 10.1000/X

Identifier / keyword: barley, root depth

ProQuest document ID: 7

Publication year: 2021

"""
# Each is one record, and what may stand before and after the records.
EXPORTS = {
    "pubmed.txt": (
        "PMID- 7\nDP  - 2021 Mar\nBTI - Deep roots: a study\nAB  - Barley grows.\n"
        "      Results: It is tall.\n"
        "PT  - Review\nOT  - barley\nOT  - root depth\nAID - 10.1000/X [doi]\nAID - S1 [pii]\n\n",
    ),
    "early-access.isi": (
        "PT J\nTI Deep roots: a study\nDE barley; root depth\nAB Barley grows.\n   Results: It is tall.\n"
        "DI 10.1000/X\nEA DEC 2021\nUT 7\nDA 2023-01-01\nER\n\n",
    ),
    "late-type.txt": (
        "AU  - Ode, A.\n" * 60 + "TI  - Deep roots: a study\nAB  - Barley grows.\nResults: It is tall.\n"
        "TY  - JOUR\nID  - 7\nY1  - 2021/03//\nL3  - 10.1000/X\nDP  - EBSCOhost\nKW  - barley\n"
        "KW  - root depth\nER  - \n\n",
    ),
    "cochrane.txt": (
        "Record #1 of 2\nID: 7\nTI: Deep roots: a study\nYR: 2021\nPT: Journal article\n"
        "KY: barley [growth & development]; root depth\nDOI: 10.1000/X\nAB: Barley grows.\n"
        "Results: It is tall.\n\n",
    ),
    "endnote.enw": (
        "%0 Journal Article\n%T Deep roots: a study\n%D 2021\n%M 7\n%U https://example.org\n%K barley\n"
        "root depth\n%X Barley grows.\nResults: It is tall.\n%R 10.1000/X\n\n",
    ),
    "refworks.txt": (
        "RT Journal Article\nSR Electronic(1)\nID 7\nT1 Deep roots: a study\nOT Tiefe Wurzeln\nYR 2021\n"
        "K1 barley\nK1 root depth\nAB Barley grows.\nResults: It is tall.\nDO 10.1000/X\n\n",
    ),
    "ovid.txt": (
        "<1>\nAccession Number\n  7.\nTitle\n  Deep roots: a study\n"
        "Source\n  Crops. 8(6):1548-1564, May 2021.\n"
        "Abstract\n  Barley grows.\n\n  Results: It is tall.\nAuthor Keywords\n  barley;  root depth.\n"
        "DOI Number\n  https://dx.doi.org/10.1000/X\n\n",
        "Search Strategy:\n" + "1  roots.mp. (20)\n" * 80,
    ),
    "citavi.ovd": (
        "<1. >\nVN  - Ovid Technologies\nUI  - 7\nTI  - Deep roots: a study\nSO  - Crops. 8:1548, 2021.\n"
        "KW  - barley\nKW  - root depth\nAB  - Barley grows.\nResults: It is tall.\nDO  - 10.1000/X\n\n",
    ),
    "proquest.txt": (
        PROQUEST.format(rule=RULE, number="Document 1 of 2\n\n"),
        f"{RULE}\n\nReport Information from ProQuest\n{RULE}\n\nTable of contents\n\n" + "1. Roots\n\n" * 60,
        f"{RULE}\n\nBibliography\n\nCitation style: APA\n\n{RULE}\n\nContact us at: x\n",
    ),
    "proquest-unnumbered.txt": (PROQUEST.format(rule=RULE, number=""),),
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_each_export_gives_the_same_document(write, name, line_end):
    record, before, after = (*EXPORTS[name], "", "")[:3]
    docs = kpgen.load(write(name, (before + record * 2 + after).replace("\n", line_end)))
    document = ["7", "Deep roots: a study", "Barley grows. Results: It is tall.", ["barley", "root depth"]]
    columns = ["source_id", "title", "abstract", "keyphrases", "year", "doi"]
    assert docs[columns].values.tolist() == [[*document, 2021, "10.1000/x"]] * 2


def test_ovids_note_is_no_part_of_the_title(write):
    docs = kpgen.load(write("d.txt", "<1>\nTitle\n  Uptake of [15N]. [Review]\nAbstract\n  A\n"))
    assert docs[["title", "Title Note"]].values.tolist() == [["Uptake of [15N].", "[Review]"]]


def test_a_tag_after_the_last_end_is_no_record(read):
    assert len(read("d.ris", "TY  - JOUR\nAB  - A\nER  - \nNL  - Crop Lett\n")) == 1


@pytest.mark.parametrize("dash", ["\xa0\xa0-\xa0", "  – "])
def test_tags_that_went_through_a_web_page_or_word_processor(read, dash):
    for first in ("TY  - JOUR", "PMID- 1"):
        assert read("d.txt", f"{first}\nTI  - T\nAB{dash}A\n")[0][1:3] == ["T", "A"]
