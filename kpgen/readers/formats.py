"""Choose the reader for a file: by its ending, or by its first lines where endings are not to be trusted."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kpgen.readers.bibtex import bibtex_records
from kpgen.readers.columns import Columns
from kpgen.readers.delimited import delimited_records, find_shape, read_head, read_rows
from kpgen.readers.field_tags import find_tagging, tagged_records
from kpgen.readers.jsonl import json_records
from kpgen.readers.pairs import find_pair, paired_records
from kpgen.readers.sheets import sheet_records, sheet_rows

_DELIMITED = (".csv", ".tsv", ".tab")
_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".jsonl", ".ndjson", ".json")
_BIBTEX = (".bib", ".bibtex")
_TAGGED = (".ris", ".nbib", ".medline", ".ciw")
_TEXT = (".txt", ".text", ".md")
SUFFIXES = (*_DELIMITED, *_SHEETS, *_JSON, *_BIBTEX, *_TAGGED, *_TEXT)
# Reference managers open a file with comments, and Scopus with the date.
_FIRST_ENTRY = re.compile(r"(?:%.*+\s*+|Scopus\s++EXPORT DATE.*+\s*+)*+@[A-Za-z]++\s?\{")


def split_name(path: Path) -> tuple[str, str]:
    """`("inspec.test", ".jsonl")` for `inspec.test.jsonl.gz`."""
    unpacked = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return unpacked.stem, unpacked.suffix.lower()


def records_in(path: Path, columns: Columns) -> Iterator[dict[str, Any]] | None:
    """The file's records, or None if it is plain text, and so one document."""
    _, suffix = split_name(path)
    if suffix in _JSON:
        return json_records(path, columns)
    if suffix in _DELIMITED:
        return delimited_records(path, columns)
    if suffix in _SHEETS:
        return sheet_records(path, columns)
    if pair := find_pair(path):
        return paired_records(*pair)
    head = read_head(path)
    if tagging := find_tagging(head):
        return tagged_records(path, tagging)
    if suffix in _TAGGED:
        raise ValueError(f"{path} has no record that opens with 'TY  - ' (RIS) or 'PMID- ' (PubMed).")
    opening = "".join(head).lstrip()
    if suffix in _BIBTEX or _FIRST_ENTRY.match(opening):
        return bibtex_records(path)
    if suffix == ".md":
        return None
    if opening.startswith(('{"', '[{"')):
        return json_records(path, columns)
    return delimited_records(path, columns) if _is_table(head, columns) else None


def rows_in(path: Path) -> Iterator[list[Any]] | None:
    """The rows of a table that may have no header, or None if the file's ending is not a table's."""
    _, suffix = split_name(path)
    if suffix in _SHEETS:
        return sheet_rows(path)
    return read_rows(path) if suffix in _DELIMITED else None


def _is_table(head: list[str], columns: Columns) -> bool:
    """A report may have a line that says "Abstract", but hardly two columns' names, or tabs on every line."""
    shape = find_shape(head, columns)
    if shape.recognised and (columns.title or columns.abstract):
        return True
    if shape.recognised > 1 and (shape.separator == "\t" or shape.header_end <= 2):
        return True
    tabs = [line.strip(" \r\n").lstrip("\t").count("\t") for line in head if line.strip()]
    return len(tabs) > 1 and min(tabs) == max(tabs) > 0
