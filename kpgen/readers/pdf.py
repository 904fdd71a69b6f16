"""Read a PDF's title and lines through PDFium, without its running heads and page numbers."""

import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from statistics import median
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from kpgen.readers.cells import LONGEST_TEXT
from kpgen.readers.full_text import LONGEST_TITLE, FullText, is_in

_LOCK = threading.Lock()  # PDFium is not thread-safe
_LINE = re.compile("[^\r\n\ufffe]+\ufffe?")  # PDFium puts U+FFFE for a hyphen and the line break after it
_FEW_CHARACTERS = 200  # a scanned page may have a library's stamp as text
_PAGE_NUMBER = re.compile(r"(?i:page )?[-–— ]*(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?[-–— ]*")
_SECTION = re.compile(r"(?i)[\dI. ]*(?:abstract|introduction|summary|contents)")
_OUTER_NUMBER = re.compile(r"^\d{1,5}\b(?![.,)])|(?<![\w.,])\d{1,5}$")
# TeX's fonts without a Unicode map give their own codes for ligatures, and an accent before its letter.
_LIGATURES = {
    **{"\x0b": "ff", "\x0c": "fi", "\x0e": "ffi", "\x0f": "ffl"},
    **{"\x1b": "ff", "\x1c": "fi", "\x1d": "fl", "\x1e": "ffi", "\x1f": "ffl"},
}
_TEX_LIGATURE = re.compile(
    rf"(?<=[A-Za-z])[{''.join(_LIGATURES)}]|[{''.join(_LIGATURES)}](?=[a-z]{{2}})|[\x1b-\x1f](?=[a-z])"
)
_ACCENTED = re.compile("([¨´˜ˇ˘˚])([aceginorsuyzACENORSUZı])")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")


class _Line(NamedTuple):
    text: str
    height: int  # of its baseline on the page
    size: float  # of its letters, or 0 if it runs up the margin


def read_pdf(data: bytes) -> FullText:
    try:
        with _LOCK, closing(pdfium.PdfDocument(data)) as document:
            pages, scans = _pages(document)
            stated = document.get_metadata_value("Title")
    except (pdfium.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ValueError("is encrypted. Save a copy without the password.") from None
        raise ValueError("is damaged, or is not a PDF.") from None
    advice = "Run it through text recognition (OCR) first."
    if scans == len(pages) or (scans and not any(pages)):
        raise ValueError(f"is a scan without text. {advice}")
    first = next(filter(None, pages), [])
    title, heading = _title(first, stated, pages)
    lines = [line.text for page in _without_margins(pages) for line in page if line not in heading]
    is_partly = 2 * scans > len(pages)
    return FullText(
        title, lines, f"has {scans} of {len(pages)} pages as pictures without text. {advice}" * is_partly
    )


def _pages(document: Any) -> tuple[list[list[_Line]], int]:
    """Each page's lines, and the number of pages that are scans."""
    pages, scans, characters = [], 0, 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as text:
            if (characters := characters + text.count_chars()) > LONGEST_TEXT:
                raise ValueError(f"has over {LONGEST_TEXT:,} characters. Split it.")
            pages.append(list(_lines(text)))
            if text.count_chars() < _FEW_CHARACTERS:
                scans += _is_picture(page)
    return pages, scans


def _is_picture(page: Any) -> bool:
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return 2 * sum((right - left) * (top - low) for left, low, right, top in boxes) > math.prod(
        page.get_size()
    )


def _lines(text: Any) -> Iterator[_Line]:
    matrix = raw.FS_MATRIX()
    for match in _LINE.finditer(text.get_text_range(errors="replace")):
        if line := _spelt(match[0]):
            # From the middle, since a line may open with a drop capital or a footnote's mark.
            middle = next(
                at for at in range(sum(match.span()) // 2, -1, -1) if not match.string[at].isspace()
            )
            at = raw.FPDFText_GetCharIndexFromTextIndex(text, middle)
            raw.FPDFText_GetMatrix(text, at, matrix)
            size = raw.FPDFText_GetFontSize(text, at) * abs(matrix.d)
            yield _Line(line, round(matrix.f), round(size, 1))


def _spelt(line: str) -> str:
    line = _TEX_LIGATURE.sub(lambda code: _LIGATURES[code[0]], line.replace("\ufffe", "-"))
    line = _ACCENTED.sub(_with_accent, line)
    line = re.sub("[ﬀ-ﬆ]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), line)
    return " ".join(_CONTROL.sub(" ", line).split())


def _with_accent(match: re.Match[str]) -> str:
    accent = unicodedata.normalize("NFKD", match[1].replace("ˇ", "\u030c"))[-1]
    letter = unicodedata.normalize("NFC", match[2].replace("ı", "i") + accent)
    is_apostrophe = match[0] == "´s"
    return letter if len(letter) == 1 and not is_apostrophe else match[0]


def _title(first: list[_Line], stated: str, pages: list[list[_Line]]) -> tuple[str, list[_Line]]:
    """The title and its lines. The file's properties may have a template's, so the text must bear it out."""
    opening = [line for page in pages[:5] for line in page]
    usual = median([line.size for line in opening] or [0])
    worded = [line for line in first if len(re.findall(r"[^\W\d]", line.text)) > 3]
    large = [line for line in worded if line.size > 1.1 * usual and not _SECTION.fullmatch(line.text)]
    words = stated.split()
    if len(words) > 1 and is_in(stated, " ".join(line.text for line in first)):
        return stated, [line for line in large if is_in(line.text, stated)]
    if largest := max(large, key=lambda line: line.size, default=None):
        lines = list(takewhile(lambda line: line.size > 0.95 * largest.size, first[first.index(largest) :]))
        if len(title := "\n".join(line.text for line in lines).rstrip("*∗†‡ ")) <= LONGEST_TITLE:
            return title, lines
    text = " ".join(line.text for line in opening)
    return stated if 2 < len(words) < 40 and all(is_in(word, text) for word in words) else "", []


def _without_margins(pages: list[list[_Line]]) -> list[list[_Line]]:
    """Without the outermost lines that are page numbers, hold one, or recur at the same height."""
    edges = [_outermost(page, 2) for page in pages]
    uses = Counter(key for lines in edges for key in set(map(_wording, lines)))
    counts = [{line: _counts(line, at) for line in _outermost(page, 1)} for at, page in enumerate(pages)]
    runs = Counter(count for own in counts for count in set().union(*own.values()))
    kept, often = [], max(2, len(pages) / 10)
    for page, lines, own in zip(pages, edges, counts, strict=True):
        margins = {line for line in lines if uses[_wording(line)] >= often}
        margins |= {line for line in own if _PAGE_NUMBER.fullmatch(line.text)}
        margins |= {line for line in own if any(runs[count] >= often for count in own[line])}
        kept.append([line for line in page if line not in margins])
    left, whole = (sum(len(line.text) for page in some for line in page) for some in (kept, pages))
    return kept if 2 * left > whole else pages  # else these were no margins, but the text of a form or slides


def _outermost(page: list[_Line], rows: int) -> list[_Line]:
    heights = sorted({line.height for line in page if line.size})
    outer = {*heights[:rows], *heights[-rows:]}
    return [line for line in page if line.height in outer or not line.size]


def _wording(line: _Line) -> tuple[str, int]:
    return re.sub(r"[\d\s]", "", line.text), line.height


def _counts(line: _Line, page: int) -> set[tuple[int, int]]:
    """What the line has in common with other pages' lines, if a number at either end counts the pages."""
    return {(int(number) - page, line.height) for number in _OUTER_NUMBER.findall(line.text)}
