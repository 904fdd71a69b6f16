import gzip
import json
import sys
from pathlib import Path

import pandas as pd
import pytest

import kpgen
from kpgen.cli import main
from kpgen.tagging.term_lists import read_subjects

rdflib = pytest.importorskip("rdflib")

EX = "http://example.org/"
TURTLE = f"""
@prefix : <{EX}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix dct: <http://purl.org/dc/terms/> .
:scheme a skos:ConceptScheme ; skos:prefLabel "Slopes"@en .
:c_1 a skos:Concept ; skos:prefLabel "Soil erosion"@en, "Bodenerosion"@de ;
    skos:altLabel "Soil loss"@en-GB, "Abtrag"@de ; skos:hiddenLabel "soil erotion"@en .
:c2 a skos:Concept ; skos:prefLabel "Councils"@en, "Rat"@de .
:c3 a skos:Concept ; xl:prefLabel [ xl:literalForm "Cover crops"@en ] .
:c4 a skos:Concept ; skos:prefLabel "Catch crops"@en ; owl:deprecated true ; dct:isReplacedBy :c3 .
:c5 a skos:Concept ; skos:prefLabel "Fields"@en ; owl:deprecated true ; dct:isReplacedBy :c_1, :c2 .
:c6 a skos:Concept ; skos:prefLabel "Fläche"@de .
"""
TEXT = "Catch crops cut soil loss on slopes and fields where a rat digs."
SUBJECTS = [
    ("Cover crops", ["Catch crops"], f"{EX}c3", ""),
    ("Councils", [], f"{EX}c2", ""),
    ("Soil erosion", ["soil erotion", "Soil loss"], f"{EX}c_1", ""),
]
URIS = {"Cover crops": f"{EX}c3", "Soil erosion": f"{EX}c_1"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.ttl").write_text(TURTLE, encoding="utf-8")
    pd.DataFrame({"title": ["On farms"], "abstract": [TEXT]}).to_csv("in.csv", index=False)


def found(**options):
    return dict(kpgen.tag(TEXT, **{"vocabulary": "v.ttl", **options})[["phrase", "uri"]].to_numpy())


@pytest.mark.parametrize(("name", "format"), [("v.nt", "nt"), ("v.rdf", "xml"), ("v.xml.gz", "pretty-xml")])
def test_concepts_in_use_are_read_with_their_labels(name, format):
    data = rdflib.Graph().parse(data=TURTLE).serialize(format=format, encoding="utf-8")
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    Path("bom.ttl").write_text(TURTLE, encoding="utf-8-sig")
    assert sorted(read_subjects(name)) == sorted(read_subjects("bom.ttl")) == sorted(SUBJECTS)


def test_terms_are_given_in_one_language_and_sought_in_the_texts():
    assert found() == URIS
    assert found(label_language="de") == {"Cover crops": f"{EX}c3", "Bodenerosion": f"{EX}c_1"}
    assert ("Bodenerosion", ["Abtrag"], f"{EX}c_1", "") in read_subjects("v.ttl", "de")


def test_annifs_files_have_uris_and_languages():
    Path("v.tsv").write_text(f"<{EX}1>\tSoil loss\t631\n<{EX}2>\tSlopes\n<{EX}3>\tSlopes\n")
    Path("v.csv").write_text(
        f"uri,notation,label_fi,label_en\n{EX}1,631,eroosio,Soil loss\n{EX}2,,rinteet,\n"
    )
    with pytest.warns(UserWarning, match="several concepts"):
        assert found(vocabulary="v.tsv") == {"Soil loss": f"{EX}1", "Slopes": ""}
    assert found(vocabulary="v.csv") == {"Soil loss": f"{EX}1"}
    assert found(vocabulary="v.csv", label_language="fi") == {"eroosio": f"{EX}1"}


def test_an_internal_entity_is_expanded_and_an_external_one_is_not(tmp_path):
    Path("other.txt").write_text("outside")
    Path("v.rdf").write_text(
        f'<!DOCTYPE r:RDF [<!ENTITY ex "{EX}"><!ENTITY other SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
        f'<r:RDF xmlns:r="{rdflib.RDF}" xmlns:s="{rdflib.SKOS}"><s:Concept r:about="&ex;1">'
        "<s:prefLabel>Soil&other;</s:prefLabel></s:Concept></r:RDF>"
    )
    assert read_subjects("v.rdf") == [("Soil", [], f"{EX}1", "")]


@pytest.mark.parametrize(
    ("name", "text", "language", "message"),
    [
        ("v.ttl", TURTLE, "fr", "no labels in the language 'fr'. It has de, en"),
        ("v.txt", "Soil", "de", "does not name"),
        ("v.ttl", TURTLE[:-30], None, "cannot read v.ttl as SKOS in Turtle"),
        ("v.rdf", "<a>", None, "cannot read v.rdf as SKOS in RDF/XML"),
        ("v.ttl", "", None, "no SKOS concept"),
        ("v.jsonld", "{}", None, "SKOS as Turtle"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(name, text, language, message):
    Path(name).write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_subjects(name, language)


def test_without_rdflib_the_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rdflib", None)
    assert main(["tag", "in.csv", "--vocabulary", "v.ttl"]) == 1
    assert ".[skos]" in capsys.readouterr().err


def test_tables_have_each_terms_uri_beside_it():
    command = [
        "tag",
        "in.csv",
        "--vocabulary",
        "v.ttl",
        "--label-language",
        "en",
        "--keep-unlisted",
        "--top",
        "20",
    ]
    assert main([*command, "-o", "out.csv", "--long", "long.csv"]) == main([*command, "-o", "out.jsonl"]) == 0
    wide, long = (pd.read_csv(name, keep_default_na=False) for name in ("out.csv", "long.csv"))
    pairs = list(zip(long["phrase"], long["uri"], strict=True))
    assert {phrase: uri for phrase, uri in pairs if uri} == URIS and len(pairs) > 2
    assert (
        list(zip(*(wide[name][0].split("; ") for name in ("keyphrases", "keyphrase_uris")), strict=True))
        == pairs
    )
    assert [(d["phrase"], d["uri"]) for d in json.loads(Path("out.jsonl").read_text())["details"]] == pairs


@pytest.mark.parametrize(("suffix", "fill"), [("ris", False), ("bib", False), ("csv", True)])
def test_the_note_has_the_uris_and_still_marks_the_terms_as_added(suffix, fill):
    kpgen.tag_files("in.csv", once := f"once.{suffix}", vocabulary="v.ttl", fill=fill)
    kpgen.tag_files(once, twice := f"twice.{suffix}", vocabulary="v.ttl", fill=fill)
    text = Path(once).read_text(encoding="utf-8-sig")
    assert all(f"{term} [URI {uri}]" in text.replace("\\_", "_") for term, uri in URIS.items())
    assert Path(twice).read_text(encoding="utf-8-sig") == text
    assert kpgen.load(once)["keyphrases"].tolist() == [[]]


def test_the_map_has_the_uris():
    terms = ["owls", "nests", "eggs", "moths", "bats", "barns", "voles", "oaks", "hay", "dusk"]
    lists = {str(at): [terms[at % 10], terms[(at + 1) % 10]] for at in range(40)}
    table = pd.Series(lists).explode().rename("phrase").rename_axis("id").reset_index()
    overview = kpgen.overview([f"Text {at}." for at in lists], table.assign(uri=EX + table["phrase"]))
    items = pd.read_csv(overview.map().save("map")[0], sep="\t")
    assert items["url"].tolist() == [EX + label for label in items["label"]] and len(items) == 10
