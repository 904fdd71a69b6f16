"""Read a Word file's title and paragraphs. Headers, footers, footnotes and comments are not among them."""

import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.ns import qn

from kpgen.readers.decoding import File
from kpgen.readers.full_text import LONGEST_TITLE, FullText, is_in

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # what Word wraps an encrypted file in, and what it wrote until 2007
_SIGNS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# A text box is stored twice, and so is text that was moved while changes were tracked.
_COPIES = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", qn("w:moveFrom"))
_UNPACKING = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)
_LISTS = ("toc ", "table of figures", "bibliography", "endnote bibliography")  # the names of styles


def read_word(file: File) -> FullText:
    if next(file.blocks(), b"").startswith(_COMPOUND_FILE):
        raise ValueError("is encrypted, or in Word's old format. Save a copy as .docx, without a password.")
    damaged = ValueError("is damaged, or is not a Word file.")
    try:
        content = file.whole()
    except zipfile.BadZipFile, NotImplementedError:
        raise damaged from None
    try:
        document = docx.Document(content)
        paragraphs, stated = list(_paragraphs(document)), document.core_properties.title
    # lxml's error is a SyntaxError, and a missing part gives a KeyError.
    except (*_UNPACKING, OpcError, SyntaxError, LookupError, ValueError, AttributeError):
        raise damaged from None
    if not paragraphs and document.element.xpath("//w:drawing | //w:pict"):
        raise ValueError("has pictures but no text. Run it through text recognition (OCR) first.")
    lines = [text for _, text in paragraphs]
    at = _title_among(paragraphs, stated)
    return FullText("" if at is None else lines.pop(at), lines)


def _paragraphs(document: Any) -> Iterator[tuple[str, str]]:
    """Each one's style and text. python-docx's own list lacks tables, text boxes and tracked insertions."""
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    for copy in list(document.element.body.iter(*_COPIES)):
        copy.getparent().remove(copy)
    for paragraph in document.element.body.iter(qn("w:p")):
        runs = (run for run in paragraph.iter(qn("w:r")) if next(run.iterancestors(qn("w:p"))) is paragraph)
        parts = (
            part.text or "" if part.tag == qn("w:t") else _SIGNS.get(part.tag, "")
            for run in runs
            for part in run
        )
        style = styles.get(paragraph.style, "")
        if (text := "".join(parts).strip()) and not style.startswith(_LISTS):
            yield style, text


def _title_among(paragraphs: list[tuple[str, str]], stated: str) -> int | None:
    """One in a title's style, or that the file's properties name, or a first one that is no sentence."""
    opening = [(at, *pair) for at, pair in enumerate(paragraphs[:20]) if len(pair[1]) <= LONGEST_TITLE]
    choices = [
        *(at for at, style, _ in opening if style == "title"),
        *(at for at, _, text in opening if is_in(stated, text) and is_in(text, stated)),
        *(at for at, _, text in opening if at == 0 and len(paragraphs) > 1 and text[-1] not in ".,:;"),
    ]
    return choices[0] if choices else None
