"""Choose the reader for a file: by its ending, or by its text where endings are not to be trusted."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from kpgen.readers.bibtex import bibtex_records
from kpgen.readers.columns import Columns
from kpgen.readers.decoding import LARGEST_WHOLE, File
from kpgen.readers.field_tags import FORMATS, RIS, TaggedFormat, tagged_records
from kpgen.readers.jsonl import json_records
from kpgen.readers.tables import (
    HEAD_ROWS,
    delimited_records,
    delimited_rows,
    find_shape,
    read_head,
    split_line,
)
from kpgen.readers.workbooks import sheet_records, sheet_rows
from kpgen.readers.xml_exports import xml_records

_DELIMITED = (".csv", ".tsv", ".tab")
_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".jsonl", ".ndjson", ".json")
_BIBTEX = (".bib", ".bibtex")
_TAGGED = (".ris", ".nbib", ".medline", ".ciw", ".isi", ".enw", ".ovd")
_TEXT = (".txt", ".text", ".md")
TYPESET = (".pdf", ".docx")
SUFFIXES = (*_DELIMITED, *_SHEETS, *_JSON, *_BIBTEX, *_TAGGED, ".xml", *_TEXT, *TYPESET)

BIBTEX, DELIMITED = "BibTeX", "delimited text"
_READERS: dict[str, Callable[[File, Columns], Iterator[dict[str, Any]]]] = {
    BIBTEX: lambda file, _: bibtex_records(file),
    DELIMITED: delimited_records,
    "JSON": json_records,
    "workbook": sheet_records,
    "XML": lambda file, _: xml_records(file),
    "pair": lambda file, _: _paired_records(*find_pair(file) or ()),
}

_OPENING = 500_000  # characters in which a format is looked for: a search history can be long
# Reference managers open a file with comments, and Scopus with the date.
_FIRST_ENTRY = re.compile(r"\s*+(?:%.*+\s*+|Scopus\s++EXPORT DATE.*+\s*+)*+@[A-Za-z]++\s?\{")
_FIRST_OBJECT = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')
_FIRST_ELEMENT = re.compile(r"\s*+<(?:\?xml |xml>|(?:!DOCTYPE )?PubmedArticleSet)")
# A line that each record has once, in the exports that are not read.
_UNREAD = {
    "Scopus's plain text": "SOURCE: Scopus\n",
    "PubMed's abstracts or summaries": r"PMID: \d+|\d+: .*(?:\n.+){0,9}?\sPMID:\s\d+",
    "BibTeX under other text": r"@[A-Za-z]+ ?\{.*,",
    "LexisNexis's text": r" *\d+ of \d+ DOCUMENTS\n|End of Document\n",
    "MARC": "=LDR ",
    "Refer": "%T ",
    "a list of numbered records": r"(?i:record):? #?\d+(?: of \d+)?\n",
    "a list of records with labelled abstracts": r"(?:Abstract|ABSTRACT|AB) *[:-]\s",
    "a list of records with labelled titles": (
        r"(?:TI|T1) *[:-]\s|(?i:title *:.*\n+(?:.+\n+){0,2}?(?:authors?|source|journal|year|summary) *:)"
    ),
}

_PARTNERS = {"src": "trg", "context": "allkeywords"}
_SIDE = re.compile(r"(?<![^\W_])(src|trg|context|allkeywords)(?=\.txt(?:\.gz)?$)")


def split_name(path: Path) -> tuple[str, str]:
    """`("inspec.test", ".jsonl")` for `inspec.test.jsonl.gz`."""
    unpacked = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return unpacked.stem, unpacked.suffix.lower()


def records_in(file: File, columns: Columns) -> Iterator[dict[str, Any]] | None:
    """The file's records, or None if it is one document."""
    format = format_of(file, columns)
    if isinstance(format, TaggedFormat):
        return tagged_records(file.lines(), format)
    return _READERS[format](file, columns) if format else None


def format_of(file: File, columns: Columns) -> TaggedFormat | str | None:
    """A tagged format or the name of another, or None if the file is one document."""
    _, suffix = split_name(file.path)
    if suffix in TYPESET:
        return None
    if suffix in _JSON:
        return "JSON"
    if suffix in _DELIMITED:
        return DELIMITED
    if suffix in _SHEETS:
        return "workbook"
    if suffix == ".xml":
        return "XML"
    if find_pair(file):
        return "pair"
    opening = _opening(file)
    if _FIRST_ENTRY.match(opening):
        return BIBTEX
    if suffix != ".md" and _FIRST_OBJECT.match(opening):
        return "JSON"
    if suffix != ".md" and _FIRST_ELEMENT.match(opening):
        return "XML"
    if tagged := _tagged_format(opening, suffix):
        return tagged
    if suffix in _BIBTEX:
        return BIBTEX
    if suffix == ".md":
        return None
    if suffix not in _TAGGED and _is_table(read_head(file), columns):
        return DELIMITED
    _refuse_records(file, opening)
    if suffix in _TAGGED:
        raise ValueError(
            f"{file} has no record that opens with 'TY  - ' (RIS), 'PMID- ' (PubMed), "
            "'PT ' (Web of Science), '%0 ' (EndNote) or '<1>' (Ovid)."
        )
    return None


def rows_in(path: Path) -> Iterator[list[Any]] | None:
    """The rows of a table that may have no header, or None if the file's ending is not a table's."""
    _, suffix = split_name(path)
    if suffix in _SHEETS:
        return sheet_rows(File(path))
    return delimited_rows(File(path)) if suffix in _DELIMITED else None


def _opening(file: File) -> str:
    """The file's first part, with a line feed before each line, which makes a search for lines fast."""
    lines, size = [""], 0
    for line in file.lines(LARGEST_WHOLE):
        lines.append(line[:_OPENING].rstrip())
        if (size := size + len(line)) > _OPENING:
            break
    return "\n".join(lines) + "\n"


def _starts(mark: str, opening: str) -> list[int]:
    return [match.start() for match in re.finditer(f"\n(?={mark})", opening)]


def _tagged_format(opening: str, suffix: str) -> TaggedFormat | None:
    """The format whose record comes first, unless it lies so far down that a report may be quoting it."""
    found = [(starts[0], format) for format in FORMATS if (starts := _starts(format.mark, opening))]
    if not found:
        return None
    start, format = min(found, key=lambda pair: pair[0])
    is_early = opening.count("\n", 0, start) < HEAD_ROWS
    has_late_type = format is RIS and re.match(RIS.field, opening.lstrip())
    return format if is_early or has_late_type or format.preamble or suffix in _TAGGED else None


def _refuse_records(file: File, opening: str) -> None:
    """A text with several records in it is not one document."""
    marks = {f"{format.name} under other text": format.mark for format in FORMATS} | _UNREAD
    for name, mark in marks.items():
        if len(_starts(mark, opening)) > 1:
            raise ValueError(
                f"{file} looks like {name}, which cannot be read. Export the records as RIS or CSV. "
                "If it is one document, give it the ending .md."
            )


def _is_table(head: list[str], columns: Columns) -> bool:
    """A report may have a line that says "Abstract", but hardly two columns' names, or rows of one width."""
    shape = find_shape(head, columns)
    if shape.recognised and (columns.title or columns.abstract):
        return True
    if shape.recognised > 1 and (shape.separator == "\t" or shape.header_end <= 2):
        return True
    lines = [line.strip(" \r\n").lstrip("\t") for line in head if line.strip()]
    tabs = {line.count("\t") for line in lines}
    if len(lines) > 1 and len(tabs) == 1 and tabs != {0}:
        return True
    # Prose has a space after its commas. A header has none, and its names are short.
    if any(len(name) > 40 for name in shape.header):
        return False
    if (
        len(lines) < 3
        or len(shape.header) < 2
        or f"{shape.separator} " in lines[0]
        or shape.separator == "\t"
    ):
        return False
    return {len(split_line(line, shape.separator)) for line in lines} == {len(shape.header)}


def find_pair(file: File) -> tuple[File, File] | None:
    """A corpus's files of texts and of gold, if `file` is one of them and the other lies beside it."""
    if side := _SIDE.search(file.path.name):
        sides = next(sides for sides in _PARTNERS.items() if side[1] in sides)
        texts, gold = (file.sibling(_SIDE.sub(name, file.path.name)) for name in sides)
        if texts and gold:
            return texts, gold
    return None


def _paired_records(texts: File, gold: File) -> Iterator[dict[str, str]]:
    """A record for each line, blank or not, since only its number ties the two files."""
    for source, target in zip_longest(texts.lines(), gold.lines()):
        if source is None or target is None:
            shorter, longer = (texts, gold) if source is None else (gold, texts)
            raise ValueError(f"{shorter} has fewer lines than {longer}, so their lines cannot be paired.")
        yield {"source": source.rstrip("\r\n"), "target": target.rstrip("\r\n")}
