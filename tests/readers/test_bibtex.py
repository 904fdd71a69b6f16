import logging

import pytest

import kpgen
from kpgen.corpus.documents import readable

LIBRARY = r"""Exported today
@string{roots = "Deep roots"}
@comment{not a record}
@article{ode,
  TITLE = {{DNA} of Schr{\"o}dinger's café \& more},
  Abstract = "It {grows}.",
  keywords = {barley, {R\&D}},
  year = 2021
}
@book{ode, title = roots, keywords = {a, b; c}, keywords = {d}}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_entries_keep_their_text_and_are_read_through_their_latex(write, encoding):
    docs = kpgen.load(write("d.bib", LIBRARY.encode(encoding)))
    assert docs["title"][0] == r"{DNA} of Schr{\"o}dinger's café \& more"
    assert readable(docs)[["id", "title", "abstract", "keyphrases"]].values.tolist() == [
        ["ode", "DNA of Schrödinger's café & more", "It grows.", ["barley", "R&D"]],
        ["ode#2", "Deep roots", "", ["a, b", "c", "d"]],
    ]


def test_in_scopus_only_the_authors_keywords_are_gold(read):
    entries = "@article{a, abstract={A}, author_keywords={x; y}, keywords={z}}\n@article{b, keywords={z}}"
    assert [row[3] for row in read("d.bib", entries)] == [["x", "y"], []]


@pytest.mark.parametrize("opening", ["", "% Encoding: UTF-8\n\n", "Scopus\r\nEXPORT DATE: 01 May 2024\r\n"])
def test_entries_saved_as_text_are_records(read, opening):
    entries = "@MISC{a, abstract={A}}\n@article{b, abstract={B}}"
    assert read("d.txt", opening + entries) == [["a", "", "A", []], ["b", "", "B", []]]
    assert len(read("d.txt", "Cite this report as:\n@misc{a, title={T}}")) == 1


@pytest.mark.parametrize("fields", ["title={never closed", "title={T} abstract={A}}"])
def test_a_broken_entry_is_not_dropped_silently(read, fields):
    with pytest.raises(ValueError, match=r"line 2 of .*d\.bib"):
        read("d.bib", "@book{a, title={T}}\n@book{b, " + fields + "\n@book{c, title={U}}")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_key_may_have_commas(read, end):
    entries = "@article{Agency, The,W2018,\n  abstract={A}}\n@book{b, abstract={B},\n title={T}}"
    assert read("d.bib", entries.replace("\n", end)) == [
        ["Agency, The,W2018", "", "A", []],
        ["b", "T", "B", []],
    ]


def test_a_value_is_joined_at_its_signs(read):
    strings = '@string{a = "Deep"}\n@string{b = a # { roots}}\n'
    entry = '@book{k, title = b # " in C# " # 2, abstract = {F# and "#1"}}'
    assert read("d.bib", strings + entry) == [["k", "Deep roots in C# 2", 'F# and "#1"', []]]


def test_web_of_science_wraps_lines_and_dates_its_export(write):
    entry = (
        "@article{ WOS:1,\nTitle = {Deep\n   roots},\nAbstract = {A},\nKeywords = {root\n   depth; soil},\n"
        "DOI = {10.1000/a\\_1},\nEarlyAccessDate = {JUL 2020},\nUnique-ID = {WOS:1},\nDA = {2023-02-10},\n}"
    )
    assert kpgen.load(write("d.bib", entry))[
        ["id", "title", "keyphrases", "year", "doi"]
    ].values.tolist() == [["WOS:1", "Deep roots", ["root depth", "soil"], 2020, "10.1000/a_1"]]
    assert logging.getLogger("bibtexparser").level == logging.NOTSET
