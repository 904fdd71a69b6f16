"""Records go back whole, by the word of parsers that are not kpgen's, and kpgen's phrases are never gold."""

import csv
import io
import random
import zipfile

import pandas as pd
import pybtex.database
import pytest
import rispy

import kpgen
from kpgen.cli import main
from kpgen.tagging import tag_files as job
from kpgen.tagging.tag import Tagger
from kpgen.tagging.tagged import Phrase, Tagged

pytestmark = pytest.mark.filterwarnings("ignore:.*no column called 'abstract'")

RIS = """Provider: Harbour Press

TY  - JOUR
TI  - Tides
AU  - Ash, D.
AU  - Yew, É.
AB  - Sand moves
  with the tide.
KW  - Coasts
KW  - Sand, wet
ZZ  - unknown
N1  - First note
N1  - Second note
ER  -\x20

TY  - BOOK
TI  - Bees
PY  - 2016
ER  -\x20

TY  - GEN
AU  - Nobody, N.
ER  -\x20

TY  - BOOK
TI  - Bees
PY  - 2016
ER  -\x20
"""
BIB = r"""% A comment
@string{hp = "Harbour Press"}
@string{shore = "shores"}
@preamble{"\newcommand{\noop}[1]{}"}

@Article{ash:2014,
  author    = {Ash, D. and {Sand and Sons}},
  title     = {{T}ides},
  abstract  = "The $k$-th caf{\'e}
               by the sea",
  publisher = hp # { Ltd},
  keywords  = "Coasts, dunes",
  annote    = {Mine},
  month     = jan,
}

@online{bees, title = {Bees}, year = 2016}
@misc{empty, note = {No text}}
@book(string, title = {Shores}, keywords = shore)
The end.
"""
WOS = """\ufeffFN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Ash, D
   Yew, E
TI Tides
DE Coasts; sand
   dunes
UT WOS:1
ER

PT J
TI Bees
ID HIVES
AB Honey.
UT WOS:2
ER

EF
"""
SCOPUS = """\ufeff"Authors","Title","Year","Abstract","Author Keywords","Index Keywords","Source","EID"\r
"Ash D.; Yew E.","Tides","2014","- Sand ""moves"".","Coasts; dunes","sea","Scopus","2-s2.0-1"\r
"Oak A.","Bees","2016","Honey.","","wax; apiaries","Scopus","2-s2.0-2"\r
"""
AWKWARD = [
    "=1+2",
    'R&D {50% \\input "x"',
    "Neoplasms, Lung",
    "a;b\nER  - ",
    "naïve_#1 ~^$",
    "@book{x,",
    "海 岸",
]


@pytest.fixture(autouse=True)
def phrases(monkeypatch, tmp_path):
    """What every record with a title is tagged with. The titles that were tagged collect in `seen`."""

    class Given(list):
        seen = []  # noqa: RUF012

    given = Given(["coasts", "wax"])

    def each(self, docs):
        given.seen += docs["title"].tolist()
        rankings = ([Phrase(text, 0.5, False) for text in given if title] for title in docs["title"])
        return [Tagged(ranking, [True] * len(ranking)) for ranking in rankings]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Tagger, "each", each)
    monkeypatch.setattr(job, "CHUNK", 3)
    return given


def tag(paths, out, **options):
    kpgen.tag_files(paths, out, method="firstphrases", **options)
    with open(out, encoding="utf-8", newline="") as file:  # noqa: PTH123
        return file.read()


def gold(path, **options):
    return kpgen.load(path, **options)["keyphrases"].tolist()


def note(field, listed):
    return f"Keywords added by kpgen to {field}: {listed} (end of list)"


def entries(text):
    return pybtex.database.parse_string(text, "bibtex").entries


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_ris_keeps_every_line_and_gains_keywords_and_a_note(write, newline):
    text = tag(write("in.ris", RIS.replace("\n", newline).encode()), "out.ris")
    added = ("KW  - coasts", "KW  - wax", "N1  - Keywords added")
    assert newline.join(line for line in text.split(newline) if not line.startswith(added)) == RIS.replace(
        "\n", newline
    )
    records = rispy.loads(text)
    assert [record.get("keywords") for record in records] == [
        ["Coasts", "Sand, wet", "wax"],
        ["coasts", "wax"],
        None,
        ["coasts", "wax"],
    ]
    assert records[0]["notes"] == ["First note", "Second note", note("KW", "wax")]
    assert gold("out.ris") == [["Coasts", "Sand, wet"], [], [], []]


def test_ris_without_end_tags_and_with_a_late_type_is_joined_record_by_record(write):
    first = write("a.ris", "TY  - JOUR\nTI  - Tides\n\nTY  - JOUR\nTI  - Bees")
    with zipfile.ZipFile("b.zip", "w") as archive:
        archive.writestr("b.ris", "TI  - Café\nTY  - JOUR\nER  - ".encode("cp1252"))
    text = tag([first, "b.zip"], "out.ris", encoding="cp1252")
    assert text.count("ER  - ") == text.count("KW  - wax") == 3
    assert kpgen.load("out.ris")["title"].tolist() == ["Tides", "Bees", "Café"]


def test_bibtex_keeps_keys_strings_and_latex(write):
    text = tag(write("in.bib", BIB), "out.bib")
    rest = iter(text)
    assert all(character in rest for character in BIB)  # nothing but insertions
    before, after = entries(BIB), entries(text)
    assert list(after) == list(before)
    for key, entry in before.items():
        assert (after[key].type, after[key].persons) == (entry.type, entry.persons)
        assert all(after[key].fields[name] == entry.fields[name] for name in {*entry.fields} - {"keywords"})
    assert [entry.fields.get("keywords") for entry in after.values()] == [
        "Coasts, dunes, wax",
        "coasts, wax",
        None,
        "shores, coasts, wax",
    ]
    assert after["ash:2014"].fields["comment"] == note("keywords", "wax")
    assert gold("out.bib") == [["Coasts", "dunes"], [], [], ["shores"]]


def test_joined_bibtex_keeps_repeated_keys_each_files_strings_and_each_vendors_keywords(write):
    scopus = write(
        "a.bib",
        '@string{t = "Tides"}\n@ARTICLE{Ash, Jr2014,\n\ttitle = t,\n\tauthor_keywords = {Wax},\n'
        "\tsource = {Scopus}\n}\n"
        "@ARTICLE{a,\n\ttitle = {Rye},\n\tkeywords = {crops},\n\tsource = {Scopus}\n}",
    )
    other = write("b.bib", '@string{t = "Bees"}\n@article{a, title = t, keywords = {hives}}')
    for fill in (False, True):
        text = tag([scopus, other], "out.bib", fill=fill)
        docs = kpgen.load("out.bib")
        assert docs[["source_id", "title"]].values.tolist() == [
            ["Ash, Jr2014", "Tides"],
            ["a", "Rye"],
            ["a", "Bees"],
        ]
        assert docs["keyphrases"].tolist() == [["Wax"], [], ["hives"]]
        assert f"\t{'author_' * fill}keywords = {{coasts; wax}}" in text


def test_other_formats_give_the_usual_fields(write):
    table = write(
        "in.csv",
        "Authors,Title,Year,Source title,Volume,Page start,Page end,DOI,Abstract,Keywords,Type\n"
        '"Ash D., Yew E.",R&D {at sea,2014,Coasts,3,5,9,10.1000/a_b,"5% of\nsand",'
        '"Sand, wet;",Conference\n'
        "Ash D.,Bees,2014,Hives,,,,,,,Article\n",
    )
    assert rispy.loads(tag(table, "out.ris"))[0] == {
        **{"type_of_reference": "CPAPER", "authors": ["Ash, D.", "Yew, E."], "title": "R&D {at sea"},
        **{"secondary_title": "Coasts", "year": "2014", "volume": "3", "start_page": "5", "end_page": "9"},
        **{"doi": "10.1000/a_b", "abstract": "5% of sand", "keywords": ["Sand, wet", "coasts", "wax"]},
        "notes": [note("KW", "coasts; wax")],
    }
    read = entries(tag([table, write("in.bib", "@misc{ash2014, title={Rye}}")], "out.bib"))
    assert [(key, entry.type) for key, entry in read.items()] == [
        ("Ash2014-2", "inproceedings"),
        ("Ash2014-3", "article"),
        ("ash2014", "misc"),
    ]
    first = read["Ash2014-2"]
    assert [person.last_names for person in first.persons["author"]] == [["Ash"], ["Yew"]]
    assert [first.fields[name] for name in ("title", "booktitle", "pages", "doi", "abstract")] == [
        r"R\&D \textbraceleft{}at sea",
        "Coasts",
        "5--9",
        "10.1000/a_b",
        r"5\% of sand",
    ]
    assert gold("out.bib") == [["Sand, wet"], [], []]
    record = rispy.loads(tag(write("latex.bib", BIB), "out.ris"))[0]
    assert (record["title"], record["abstract"]) == ("Tides", "The $k$-th café by the sea")
    assert record["authors"] == ["Ash, D.", "Sand and Sons"]


def test_fill_writes_web_of_sciences_text_as_one_file(write, phrases):
    filled = WOS.replace("ID HIVES", "DE coasts; wax\nID HIVES").replace(
        "WOS:2\n", f"WOS:2\nKP {note('DE', 'coasts; wax')}\n"
    )
    assert tag(write("a.txt", WOS), "out.txt", fill=True) == filled
    assert phrases.seen == ["Bees"]
    lines = tag(["a.txt", write("b.txt", WOS)], "out.txt", fill=True).splitlines()
    assert [line[:2] for line in lines if line[:2] in ("FN", "VR", "ER", "EF")] == ["VR", *["ER"] * 4, "EF"]
    assert gold("out.txt") == [["Coasts", "sand dunes"], []] * 2
    with pytest.raises(ValueError, match="only from Web of Science"):
        tag(["a.txt", write("c.ris", RIS)], "out.txt", fill=True)


def test_fill_keeps_the_layout_of_scopus_csv_and_tab_delimited_text(write, phrases):
    phrases[0] = "=coasts"
    header, tides, bees, _ = SCOPUS.split("\r\n")
    bees = bees.replace('""', '"\'=coasts; wax"')
    mark = note("Author Keywords", "=coasts; wax")
    text = tag(write("in.csv", SCOPUS.encode()), "out.csv", fill=True)
    assert text == f'{header},"kpgen_note"\r\n{tides},""\r\n{bees},"{mark}"\r\n'
    assert gold("out.csv") == gold(pd.read_csv("out.csv")) == [["Coasts", "dunes"], []]
    assert gold("out.csv", gold="Index Keywords") == [["sea"], ["wax", "apiaries"]]
    phrases[0] = "coasts"
    assert tag(write("in.txt", 'PT\tTI\tUT\nJ\t"Bees" fly\tWOS:2\n'), "out.txt", fill=True) == (
        f'PT\tTI\tUT\tDE\tkpgen_note\nJ\t"Bees" fly\tWOS:2\tcoasts; wax\t{note("DE", "coasts; wax")}\n'
    )


def test_fill_counts_the_authors_keywords_in_the_long_table_and_the_report(write, capsys):
    paths = [str(write("in.csv", SCOPUS)), str(write("in.txt", WOS))]
    options = ["--fill", "--method", "firstphrases", "--long", "long.csv", "--report", "page.html"]
    assert main(["tag", *paths, "-o", "out.csv", *options]) == 0
    assert "Tagged 2 records" in (said := capsys.readouterr().err) and "have keywords: 2 records" in said
    table = pd.read_csv("out.csv")
    assert table["record_keywords"].tolist() == [
        "Coasts; dunes",
        "coasts; wax",
        "Coasts; sand dunes",
        "coasts; wax",
    ]
    assert table["DE"][3] == table["Author Keywords"][1] == "coasts; wax"
    assert table["kpgen_note"].notna().tolist() == [False, True, False, True]
    assert gold("out.csv") == gold(paths)
    long = pd.read_csv("long.csv")
    assert long["phrase"].str.lower().tolist()[:4] == ["coasts", "dunes", "coasts", "wax"]
    assert long["score"].isna().tolist()[:4] == [True, True, False, False]


SOURCES = {"in.ris": RIS, "in.bib": BIB, "in.txt": WOS, "in.csv": SCOPUS}
ROUTES = [(name, name[3:], fill) for name in SOURCES for fill in (False, True) if fill or name != "in.csv"]
ROUTES += [
    ("in.csv", "ris", False),
    ("in.ris", "bib", False),
    ("in.ris", "xlsx", True),
    ("in.bib", "jsonl", True),
]


@pytest.mark.filterwarnings("ignore:.*formulas")
@pytest.mark.parametrize(("name", "suffix", "fill"), ROUTES)
def test_any_phrase_stays_text_is_never_gold_and_is_replaced_next_time(write, phrases, name, suffix, fill):
    source = write(name, SOURCES[name])
    phrases[:] = random.Random(suffix).sample(AWKWARD, len(AWKWARD))
    kpgen.tag_files(source, f"once.{suffix}", method="firstphrases", fill=fill)
    assert gold(f"once.{suffix}") == gold(source)
    if suffix in ("ris", "bib"):
        read = rispy.loads if suffix == "ris" else entries
        assert len(read(tag(source, f"once.{suffix}", fill=fill))) == len(gold(source))
    phrases[:] = ["wax"]
    kpgen.tag_files(f"once.{suffix}", f"twice.{suffix}", method="firstphrases", fill=fill)
    assert gold(f"twice.{suffix}") == gold(source)
    if suffix not in ("xlsx", "jsonl"):
        assert tag(f"once.{suffix}", f"twice.{suffix}", fill=fill) == tag(
            source, f"direct.{suffix}", fill=fill
        )


@pytest.mark.parametrize("suffix", ["ris", "bib"])
def test_random_phrases_among_random_keywords_leave_the_gold_as_it_was(write, monkeypatch, suffix):
    draw = random.Random(0)
    pieces = ["ash", "Ash", "yew", "é", "1", " ", " ", *',,|{}"\\&%@=<>()[]-', "&amp", "<b>", "\n", ";"]

    def some():
        ranking = [Phrase("".join(draw.choices(pieces, k=draw.randint(1, 6))), 0.5, False) for _ in range(3)]
        return Tagged(ranking, [True] * 3)

    monkeypatch.setattr(job, "CHUNK", 500)
    monkeypatch.setattr(Tagger, "each", lambda self, docs: [some() for _ in range(len(docs))])
    own = [draw.sample(["Ash", "yew ash", "Ash, yew", "oak"], draw.randint(0, 3)) for _ in range(300)]
    table = pd.DataFrame({"title": [f"Tree {at}" for at in range(300)], "keywords": own})
    source = write("in.jsonl", table.to_json(orient="records", lines=True))
    for out in (f"once.{suffix}", f"twice.{suffix}"):
        assert len((rispy.loads if suffix == "ris" else entries)(tag(source, out))) == 300
        assert gold(source := out) == own


LISTED = note("KW", "wax; Neoplasms, Lung; R&D")
HTML = LISTED.replace("&", "&amp;")
# As reference managers export what they imported: sorted, re-cased, split at commas, with joined notes.
EXPORTED = {
    "zotero.ris": "TY  - JOUR\nTI  - T\nKW  - R&D\nKW  - Lung\nKW  - Coasts\nKW  - wax\nKW  - Neoplasms\n"
    f"N1  - <p>{HTML}</p>\nER  - \n",
    "endnote.ris": "TY  - JOUR\nTI  - T\nKW  - Wax\nCoasts\nNeoplasms, Lung\nR&D\n"
    f"N1  - Cited By :1\n{LISTED}\nER  - \n",
    "endnote.enw": f"%0 Book\n%T T\n%K Coasts\nWax\nNeoplasms, Lung\nR&D\n%Z {LISTED}\n",
    "zotero.bib": "@book{a, title={T}, keywords={R\\&D, Coasts, Neoplasms, Lung, wax}, "
    f"annote={{{LISTED}}}}}",
    "endnote.bib": "@book{a, title={T},\nkeywords={Coasts\nwax\nNeoplasms, Lung\nR&D}, "
    f"note={{{LISTED}}}}}",
}


@pytest.mark.parametrize("name", EXPORTED)
def test_the_note_survives_a_reference_manager(write, phrases, name):
    path = write(name, EXPORTED[name])
    assert gold(path) == [["Coasts"]]
    phrases[:] = ["rye"]
    text = tag(path, out := f"out.{name[-3:].replace('enw', 'ris')}")
    assert text.count("kpgen") == 1 and "wax" not in text.lower() and "Lung" not in text
    assert gold(out) == [["Coasts"]]


def test_the_note_is_heeded_in_a_named_column_and_when_it_was_cut_short(write):
    rows = io.StringIO()
    header = ["Key", "Title", "Abstract Note", "Notes", "Manual Tags"]
    csv.writer(rows).writerows([header, ["K", "T", "A", note("KW", "wax; rye")[:-14], "rye; Coasts; wax"]])
    assert gold(write("zotero.csv", rows.getvalue()), gold="Manual Tags") == [["Coasts"]]


def test_nothing_is_learned_from_filled_keywords_and_no_input_is_replaced(write, tmp_path):
    tag(write("bare.ris", "TY  - JOUR\nTI  - Bees\nER  - \n"), "out.ris", fill=True)
    with pytest.raises(ValueError, match="no record has keywords to learn from"):
        kpgen.tag_files("out.ris", "again.ris", learn=True)
    for source in ("out.ris", tmp_path):
        with pytest.raises(ValueError, match="is an input"):
            tag(source, "out.ris")
    tag("bare.ris", "table.csv")
    with pytest.raises(ValueError, match="phrases that kpgen wrote"):
        tag("table.csv", "again.ris", gold="keyphrases")
    with pytest.raises(ValueError, match="cannot tell what format"):
        tag("bare.ris", "again.ris", long="long.ris")


def test_filling_replaces_a_placeholder_and_counts_no_excluded_keyword(write, tmp_path):
    rows = "Title,Abstract,Author Keywords\nBarley roots,Barley roots grow deep.,NA\n"
    rows += "Wheat,Wheat is tall.,wheat; rust\n"
    out, long = tmp_path / "out.csv", tmp_path / "long.csv"
    kpgen.tag_files(write("in.csv", rows), out, long=long, fill=True, exclude=["wheat"], progress=False)
    filled, kept = pd.read_csv(out)["Author Keywords"]
    assert filled == "coasts; wax" and kept == "wheat; rust"
    assert {"rust", "wheat"} & set(pd.read_csv(long)["phrase"]) == {"rust"}
