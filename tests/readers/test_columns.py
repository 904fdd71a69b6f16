"""One invented record, as each database and corpus would export it."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

import kpgen
from kpgen.corpus.documents import as_documents

TITLE, ABSTRACT, GOLD = "Deep roots", "Café barley grows.", ["barley", "root depth"]
SCOPUS = (
    "\ufeffAuthors,Title,Year,Source title,DOI,Abstract,Author Keywords,Index Keywords,Source,EID\n"
    '"Ode A.",Deep roots,2021,Crop Letters,10.1000/AB,Café barley grows.,barley; root depth,Crops,Scopus,'
    "2-s2.0-1\n"
)
WEB_OF_SCIENCE = (
    "PT\tTI\tSO\tDE\tID\tAB\tPY\tUT\r\n"
    "J\tDeep roots\tCROP LETTERS\tbarley; root depth\tYIELD\tCafé barley grows.\t2021\tWOS:001\t\r\n"
)
IEEE = (
    "Document Title,Publication Title,Publication Year,Abstract,DOI,PDF Link,Author Keywords,IEEE Terms,"
    "Document Identifier\nDeep roots,Crops,2021,Café barley grows.,{},"
    "https://example.org/stamp.jsp?arnumber=77,barley;root depth,Soil,IEEE Conferences\n"
)
OPENALEX = {
    "id": "https://openalex.org/W1",
    "title": None,
    "display_name": TITLE,
    "publication_year": 2021,
    "abstract_inverted_index": {"grows.": [2], "Café": [0], "barley": [1]},
    "keywords": [{"display_name": "Agronomy", "score": 0.5}],
    "authorships": [{"author": {"display_name": "A. Ode"}}],
}
EXPORTS = {
    "scopus.csv": (SCOPUS, "2-s2.0-1", GOLD),
    "wos.txt": ("\ufeff" + WEB_OF_SCIENCE, "WOS:001", GOLD),
    "wos16.txt": (WEB_OF_SCIENCE.encode("utf-16"), "WOS:001", GOLD),
    "wos.xls": (Path(__file__).with_name("savedrecs.xls").read_bytes(), "WOS:001", GOLD),
    "zotero.csv": (
        '\ufeff"Key","Publication Year","Title","Publication Title","Abstract Note","Short Title",'
        '"Manual Tags"\n"AB12","2021","Deep roots","Crop Letters","Café barley grows.","Roots","to read"\n',
        "AB12",
        [],
    ),
    "ieee.csv": (IEEE.format("10.1000/x"), "10.1000/x", GOLD),
    "ieee-without-doi.csv": (IEEE.format(""), "77", GOLD),
    "dimensions.csv": (
        '"About the data: Exported on May 1, 2024. Criteria: ""roots"" in title, abstract."\n'
        "Rank,Publication ID,PMID,Title,Abstract,PubYear,MeSH terms\n"
        "1,pub.1,99,Deep roots,Café barley grows.,2021,Hordeum\n",
        "pub.1",
        [],
    ),
    "work.json": (json.dumps(OPENALEX, indent=2), OPENALEX["id"], []),
    "works.jsonl": (json.dumps(OPENALEX), OPENALEX["id"], []),
    "page.json": (json.dumps({"meta": {}, "results": [OPENALEX], "group_by": []}), OPENALEX["id"], []),
    "works.csv": (
        "id,display_name,publication_year,abstract,keywords\nW1,Deep roots,2021,Café barley grows.,Agronomy",
        "W1",
        [],
    ),
    "flattened.csv": (
        pd.DataFrame([OPENALEX])
        .map(lambda cell: json.dumps(cell) if isinstance(cell, dict) else cell)
        .to_csv(),
        OPENALEX["id"],
        [],
    ),
    "arxiv.json": (
        json.dumps({"id": "0704.0010", "title": TITLE, "abstract": ABSTRACT, "update_date": "2021-05-23"}),
        "0704.0010",
        [],
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_needs_no_options(write, name):
    content, id_, gold = EXPORTS[name]
    docs = kpgen.load(write(name, content))
    assert docs[["id", "title", "abstract", "keyphrases", "year"]].values.tolist() == [
        [id_, TITLE, ABSTRACT, gold, 2021]
    ]
    pd.testing.assert_frame_equal(as_documents(docs), docs)


def test_a_dataframe_may_have_an_exports_names():
    docs = as_documents(pd.read_csv(io.StringIO(SCOPUS)))
    assert docs[["id", "keyphrases", "doi"]].values.tolist() == [["2-s2.0-1", GOLD, "10.1000/ab"]]


def test_keywords_plus_is_never_the_id(read):
    assert read("wos.txt", WEB_OF_SCIENCE.replace("\tUT", "\tXX"))[0][0] == "0"


def test_other_columns_can_be_named(read):
    content = "Ref,Heading,Body,Tags,title\n7,H,B,a; b,other\n"
    assert read("d.csv", content, id="ref", title="HEADING", abstract="Body", gold="tags") == [
        ["7", "H", "B", ["a", "b"]]
    ]
    assert read("d.csv", SCOPUS, gold="index keywords")[0][3] == ["Crops"]
    assert read("d.json", json.dumps(OPENALEX), gold="keywords")[0][3] == ["Agronomy"]


def test_named_gold_holds_when_the_table_is_read_again(write):
    docs = kpgen.load(write("d.csv", SCOPUS), gold="Index Keywords")
    assert as_documents(docs)["keyphrases"].tolist() == [["Crops"]]


def test_a_wrong_name_lists_the_columns(read):
    with pytest.raises(ValueError, match=r"d\.csv.*'Abstrct'.*'Authors', 'Title'.*Did you mean 'Abstract'"):
        read("d.csv", SCOPUS, abstract="Abstrct")


@pytest.mark.parametrize(
    ("names", "cells", "gold"),
    [
        ("input_keyphrases", "gold", ["gold"]),
        ("Author Keywords,input_keyphrases,input_keyphrases_note", "gold,guess,", ["gold"]),
        ("input_keyphrases,input_keyphrases_note", "guess,", []),
        ("id,source_id", "x,x", []),
    ],
)
def test_predictions_in_a_tagged_file_are_not_gold(read, names, cells, gold):
    content = f"title,abstract,{names},keyphrases,keyphrases_note,record_id\nT,A,{cells},guess,,x#2"
    assert read("d.csv", content) == [["x#2", "T", "A", gold]]


def test_a_summary_stands_in_for_a_missing_abstract(read):
    assert read("d.csv", "Title,Summary\nT,S")[0][2] == "S"


def test_the_users_own_source_id_is_kept_apart():
    docs = as_documents(pd.DataFrame({"id": ["a"], "title": ["T"], "source_id": ["journal"]}))
    assert docs[["source_id", "input_source_id"]].values.tolist() == [["a", "journal"]]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"name": "n", "title": "T", "abstract": "A", "keywords": "a b;c"}, ["n", "T", "A", ["a b", "c"]]),
        ({"title": "T", "question": "Q", "tags": "a;b"}, ["0", "T", "Q", ["a", "b"]]),
        ({"id": 1, "title": "T", "abstract": "A", "keyword": "a;b"}, ["1", "T", "A", ["a", "b"]]),
        (
            {
                "id": 2,
                "document": ["Roots", "-LRB-", "deep", "-RRB-"],
                "extractive_keyphrases": ["roots"],
                "abstractive_keyphrases": ["soil"],
            },
            ["2", "", "Roots ( deep )", ["roots", "soil"]],
        ),
        ({"source": "t [sep] a", "target": "x;y", "predictions": "z"}, ["0", "t", "a", ["x", "y"]]),
    ],
)
def test_research_corpora(read, record, expected):
    assert read("d.json", json.dumps(record)) == [expected]


def test_a_dataframes_columns_can_be_named_and_tags_count_only_among_tags():
    docs = kpgen.load(pd.DataFrame({"en": ["Roots"], "de": ["Wurzeln"]}), abstract="en")
    assert docs[["abstract", "keyphrases"]].values.tolist() == [["Roots", []]]


@pytest.mark.filterwarnings("ignore:.*only titles")
@pytest.mark.parametrize(
    ("content", "id_"),
    [
        (
            "Item Title,Publication Title,Item DOI,Publication Year\nDeep roots,Crops,10.1000/x,2021",
            "10.1000/x",
        ),
        (
            "Reference Id\tTitle Primary\tTitle Secondary\tPub Year\tDOI\n7\tDeep roots\tC\t2021\t10.1000/x",
            "7",
        ),
        ("Lens ID,Title,Publication Year,PMID,DOI\n000-1,Deep roots,2021,NA,10.1000/x", "000-1"),
        (
            "Title,Author Names,Source,Open URL Link\nDeep roots,Ode A.,Crops 2000 (2020) 3:3 (1548-1560). "
            "Date of Publication: 1 Jan 2021,https://example.org/?id=doi:10.1000%2Fx&atitle=Deep",
            "0",
        ),
        (
            "Article Title,Publication Year,Early Access Date,Date of Export,DOI,UT (Unique WOS ID)\n"
            "Deep roots,,DEC 2021,2023-01-01,10.1000/x,WOS:1",
            "WOS:1",
        ),
    ],
    ids=["Springer", "RefWorks", "Lens", "Embase", "early access"],
)
def test_titles_years_and_dois_under_a_vendors_names(write, content, id_):
    docs = kpgen.load(write("d.csv", content))
    assert docs[["id", "title", "year", "doi"]].values.tolist() == [[id_, TITLE, 2021, "10.1000/x"]]
