import gzip
import io
import zipfile

import pytest

import kpgen
from kpgen.readers.listing import list_files


@pytest.mark.parametrize(
    "names", [("test_src.txt", "test_trg.txt"), ("kp_testing_context.txt", "kp_testing_allkeywords.txt")]
)
def test_lines_are_paired_by_number(write, tmp_path, names):
    texts = write(names[0], "deep roots <eos> <digit> plots\n\nno title\n")
    gold = write(names[1], "roots;<peos>;soil|earth\n\na, b\n")
    for source in (texts, gold, [texts, gold], tmp_path):
        docs = kpgen.load(source)
        assert list_files(source) == [texts, gold]
        assert docs[["id", "title", "abstract", "keyphrases", "alternatives", "as_is"]].values.tolist() == [
            ["0", "deep roots", "<digit> plots", ["roots", "soil"], {"soil": ["earth"]}, True],
            ["1", "", "", [], {}, True],
            ["2", "", "no title", ["a, b"], {}, True],
        ]


def test_unequal_files_are_refused(write):
    write("test_trg.txt", "a\n")
    with pytest.raises(ValueError, match=r"test_trg\.txt has fewer lines"):
        kpgen.load(write("test_src.txt", "a\nb\n"))


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_an_archive_opens_as_its_folder_does(write, tmp_path):
    files = {
        "part10.ris.gz": gzip.compress(b"TY  - JOUR\nID  - c\nAB  - C\nER  - \n"),
        "part2.csv": "id,title,abstract\nb,T,Crème brûlée\n".encode("cp1252"),
        "old/report.txt": "Roots.",
        "sheet.xlsx": write("sheet.xlsx", {"Data": [["id", "abstract"], ["d", "D"]]}).read_bytes(),
        "x_src.txt": "t <eos> a\n",
        "x_trg.txt": "k\n",
        "__MACOSX/._part2.csv": "\0",
        "scan.png": "",
    }
    for name, content in files.items():
        write(f"folder/{name}", content)
    archive = write("outer/all.zip", zipped(files))
    with pytest.warns(UserWarning, match="scan.png"):
        folder, unpacked, nested = map(kpgen.load, (tmp_path / "folder", archive, archive.parent))
    assert unpacked["id"].tolist() == folder["id"].tolist() == ["old/report", "b", "c", "d", "4"]
    texts = ["Roots.", "Crème brûlée", "C", "D", "a"]
    assert unpacked["abstract"].tolist() == nested["abstract"].tolist() == texts
    assert list_files(archive) == [archive]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04", "not a whole zip"),
        (zipped({"a.png": ""}), "archive .* has no file that can be read"),
        (zipped({"a.csv": "\n" * 15_000_000, "b.csv": "\n" * 15_000_000}), "400 times its size"),
        (zipped({"a.csv": "title,abstract\nT,a,b\n"}), r"line 2 of .*d\.zip.a\.csv"),
    ],
    ids=range(4),
)
def test_an_archive_that_cannot_be_read_names_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read("d.zip", content)


@pytest.mark.parametrize(
    ("record", "name"),
    [
        ("Ode A.\nDeep roots\nABSTRACT: Barley grows.\nSOURCE: Scopus\n\n", "Scopus's plain text"),
        ("1. Crop Lett. 2021.\n\nDeep roots.\n\nBarley grows.\n\nPMID: 101\n\n", "PubMed's abstracts"),
        ("Record: 1\nDeep roots\n\n", "numbered records"),
        ("Title: Deep roots\nAbstract: Barley grows.\n\n", "labelled abstracts"),
        ("Title: Deep roots\nAuthors: Ode, A.\n\n", "labelled titles"),
        ("=LDR  00000nam\n=245  10$aDeep roots\n\n", "MARC"),
        ("See:\n@book{a,\n title={T}}\n", "BibTeX"),
        ("Notes\n" * 60 + "TY  - JOUR\nTI  - Deep roots\nER  - \n", "RIS"),
    ],
    ids=range(8),
)
def test_many_records_are_never_one_document(read, record, name):
    with pytest.raises(ValueError, match=f"looks like .*{name}"):
        read("d.txt", record * 2)
    assert read("d.txt", record)[0][2] == record
    assert read("d.md", record * 2)[0][2] == record * 2


@pytest.mark.parametrize(
    "text",
    [
        "Signed\nName: A\nTitle: Director\n\nName: B\nTitle: Treasurer\n",
        "Roots, stems\nLeaves, buds\nSeeds, fruit\n",
        "The network serves the council's offices and 6,000 users.\n" * 3,
        "RT was shorter.\nUS adults took part.\n",
        "Minutes\n" + "_" * 60 + "\n\nAbstract: We met.\n",
    ],
)
def test_prose_that_resembles_an_export_stays_whole(read, text):
    assert read("d.txt", text) == [["d", "", text, []]]


def test_a_text_file_is_read_as_what_it_holds(read):
    assert len(read("d.txt", '[\n {\n  "abstract": "A"\n },\n {"abstract": "B"}\n]')) == 2
    with pytest.raises(ValueError, match="Columns found: 'name', 'body'"):
        read("d.txt", 'name,body\na,"b, c"\nd,e\n')


def test_a_named_encoding_reaches_every_reader(write, tmp_path):
    for name, text in {
        "a.csv": "title,abstract\nT,Δ\n",
        "b.jsonl": '{"abstract": "Δ"}',
        "c.ris": "TY  - JOUR\nAB  - Δ\n",
        "d.bib": "@book{k, abstract={Δ}}",
        "e.xml": "<xml><records><record><abstract>Δ</abstract></record></records></xml>",
        "f.txt": "Δ",
        "g_src.txt": "Δ",
        "g_trg.txt": "Δ",
    }.items():
        write(name, text.encode("cp1253"))
    write("h.zip", zipped({"a.txt": "Δ".encode("cp1253")}))
    assert kpgen.load(tmp_path, encoding="cp1253")["abstract"].tolist() == ["Δ"] * 8
