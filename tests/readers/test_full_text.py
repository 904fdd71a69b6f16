import io
import zipfile

import docx
import pytest
import rispy
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

import kpgen

PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
LOCKED = f"/Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}>>> /ID [<00> <00>]"
PROSE = [
    "Tides move sand along the coast and build dunes where the wind is steady",
    "while storms take it back to the sea in the course of a single winter night.",
]
REFERENCES = [
    "[1] Ash, D., Yew, E. Marram grass. Annals of Dunes, 3(1):1-9, 1999.",
    "[2] Oak, A. (2004). On the burrows of the",
    "natterjack. Harbour Press.",
]


def pdf(*pages, title="", trailer=""):
    """A page is drawing commands, or lines from the top: each a text, or a text with its size and height."""
    objects = ["<</Type /Catalog /Pages 2 0 R>>", "", f"<</Title ({title})>>"]
    font = (
        "<</Type /Font /Subtype /Type1 /BaseFont /Helvetica "
        "/Encoding <</Differences [1 /fi /dieresis 39 /quotesingle]>>>>"
    )
    for page in pages:
        lines = (
            line if isinstance(line, tuple) else (line, 10, 700 - 14 * at) for at, line in enumerate(page)
        )
        drawn = "\n".join(f"BT /F {size} Tf 50 {height} Td ({text}) Tj ET" for text, size, height in lines)
        drawn = page if isinstance(page, str) else drawn
        objects += [
            f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {len(objects) + 2} 0 R "
            f"/Resources <</Font <</F {font}>>>>>>",
            f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
        ]
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects[1] = f"<</Type /Pages /Count {len(pages)} /Kids [{kids}]>>"
    text, places = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    ending = f"trailer <</Size {size} /Root 1 0 R /Info 3 0 R {trailer}>>\nstartxref\n{len(text)}\n%%EOF"
    return f"{text}xref\n0 {size}\n{places}{ending}".encode("latin-1")


def word(*paragraphs, title=""):
    """A paragraph is a text, a text with its style, or XML."""
    document = docx.Document()
    document.core_properties.title = title
    document.sections[0].header.add_paragraph("Confidential")
    for paragraph in paragraphs:
        if paragraph[0] == "<":
            element = parse_xml(paragraph.replace(">", f" {nsdecls('w')}>", 1))
            document.element.body.insert(-1, element)
        else:
            document.add_paragraph(*paragraph if isinstance(paragraph, tuple) else [paragraph])
    document.save(content := io.BytesIO())
    return content.getvalue()


@pytest.fixture
def text_of(write):
    return lambda name, content: tuple(kpgen.load(write(name, content))[["title", "abstract"]].iloc[0])


def test_a_paper_loses_its_margins_and_references_and_keeps_its_appendix(text_of):
    def page(number, head, *lines):
        return [(head, 9, 770), *lines, ("Downloaded from Harbour Press", 8, 30)] if number > 1 else lines

    pages = [
        page(
            1, "", ("Dunes of the", 18, 750), ("North Sea*", 18, 730), *PROSE, "A rising sedi-", ("1", 9, 30)
        ),
        page(2, "2 Coastal Letters", "ment budget.", *map(str.upper, PROSE)),
        page(3, "Ash and Yew 3", "Gulls nest on the shingle bank above the highest line of the spring tide."),
        page(4, "4 Coastal Letters", "7. References", *REFERENCES, "Appendix A", "In 2001, we counted, too."),
    ]
    title, text = text_of("paper.pdf", pdf(*pages, title="Microsoft Word - draft3.doc"))
    assert title == "Dunes of the North Sea"
    assert text.split("\n") == [
        *PROSE,
        "A rising sediment budget.",
        *map(str.upper, PROSE),
        pages[2][1],
        "Appendix A",
        "In 2001, we counted, too.",
    ]


def test_broken_words_ligatures_and_accents_are_mended(text_of):
    lines = [
        "A program for well-known bio\x01lms in G\x02ottingen with sand and storm: program-",
        "ming, well-",
    ]
    lines += ["known, sand-", "storm, non-", "Euclidean, pre-", "and post-test, INFOR-", "MATION."]
    assert text_of("a.pdf", pdf(lines)) == (
        "",
        "A program for well-known biofilms in Göttingen with sand and storm: programming, well-known, "
        "sand-storm, non-Euclidean, pre- and post-test, INFORMATION.",
    )


def test_what_only_resembles_a_margin_or_a_reference_list_is_kept(text_of):
    lines = ["References", "were asked of all who applied in 2019 and of those who came in 2020", *PROSE]
    assert text_of("a.pdf", pdf(lines))[1] == "\n".join(lines)
    assert text_of("form.pdf", pdf(PROSE, PROSE))[1] == "\n".join(PROSE * 2)


def test_a_printed_title_from_the_properties_comes_before_a_journals_name(text_of):
    page = [("Coastal Letters", 24, 760), ("Dunes at dusk", 14, 730), *PROSE, *map(str.upper, PROSE)]
    assert text_of("a.pdf", pdf(page, title="Dunes at Dusk"))[0] == "Dunes at Dusk"


def test_word_has_tables_and_insertions_but_no_deletions_header_or_references(text_of):
    run = "<w:r><w:t>{}</w:t></w:r>".format
    content = word(
        "Harbour Press",
        ("Dunes at dusk", "Title"),
        f"<w:p>{run('Sand')}<w:r><w:noBreakHyphen/></w:r><w:ins>{run('laden')}</w:ins>"
        "<w:del><w:r><w:delText>free</w:delText></w:r></w:del></w:p>",
        f"<w:tbl><w:tr><w:tc><w:p>{run('Marram')}</w:p></w:tc></w:tr></w:tbl>",
        ("References", "Heading 1"),
        REFERENCES[0],
        " ".join(REFERENCES[1:]),
        PROSE[1],
    )
    assert text_of("a.docx", content) == (
        "Dunes at dusk",
        f"Harbour Press\n\nSand-laden\n\nMarram\n\n{PROSE[1]}",
    )
    assert text_of("b.docx", word("Dunes", "Sand moves.", title="Template")) == ("Dunes", "Sand moves.")
    assert text_of("c.docx", word("Sand moves.", "Wind blows."))[0] == ""


def padded(content):
    with zipfile.ZipFile(packed := io.BytesIO(content), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/media/blank.bin", bytes(30_000_000))
    return packed.getvalue()


UNREADABLE = {
    "scan.pdf": (lambda: pdf(PICTURE, PICTURE), "is a scan without text"),
    "blank.pdf": (lambda: pdf([]), "has no text"),
    "locked.pdf": (lambda: pdf(PROSE, trailer=LOCKED), "is encrypted"),
    "cut.pdf": (lambda: pdf(PROSE)[:60], "is damaged"),
    "empty.pdf": (bytes, "is damaged"),
    "locked.docx": (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "is encrypted"),
    "cut.docx": (lambda: word("Sand.")[:5000], "is damaged"),
    "padded.docx": (lambda: padded(word("Sand.")), "unpacks to over"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_named_and_does_not_stop_a_folder(write, name):
    make, cause = UNREADABLE[name]
    path = write(f"in/{name}", make())
    with pytest.raises(ValueError, match=f"{name} {cause}"):
        kpgen.load(path)
    write("in/z.txt", "Sand.")
    with pytest.warns(UserWarning, match=f"{name} {cause}"):
        docs = kpgen.load(path.parent)
    assert docs["abstract"].tolist() == ["", "Sand."] and cause in docs["file_note"][0]


def test_a_partial_scan_is_read_with_a_warning(text_of):
    with pytest.warns(UserWarning, match="2 of 3 pages as pictures"):
        assert text_of("a.pdf", pdf(PROSE, PICTURE, PICTURE))[1] == "\n".join(PROSE)


def test_documents_in_a_zip_archive_are_tagged_and_written_without_their_text(tmp_path):
    pytest.importorskip("en_core_web_sm")
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("a/dunes.pdf", pdf([("Sand dunes", 18, 750), *PROSE]))
        archive.writestr("b.docx", word("Wind turbines need steel towers."))
    kpgen.tag_files(tmp_path / "in.zip", tmp_path / "out.ris", method="firstphrases", top=1)
    records = rispy.load(tmp_path / "out.ris")
    assert [(r["title"], r["file_attachments1"], r["keywords"], r.get("abstract")) for r in records] == [
        ("Sand dunes", "a/dunes.pdf", ["Sand dunes"], None),
        ("b", "b.docx", ["Wind turbines"], None),
    ]
