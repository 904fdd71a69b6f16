"""Read a user's file of documents: JSON Lines, CSV or TSV, gzipped or not."""

import csv
import warnings
from pathlib import Path

import pandas as pd

from kpgen.corpus.documents import as_documents, standard_names
from kpgen.corpus.jsonl import read_jsonl, read_lines

_JSON_LINES = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv", ".txt")


def read_documents(path: Path) -> pd.DataFrame:
    """The documents in a file, in its order."""
    _, suffix = split_name(path)
    table = _read_records(path) if suffix in _JSON_LINES else _read_cells(path)
    if table.columns.empty:
        raise ValueError(f"{path} is empty.")
    try:
        docs = as_documents(table)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if docs.empty:
        raise ValueError(f"{path} has a header but no documents.")
    if "abstract" not in standard_names(tuple(table.columns)).values():
        found = ", ".join(map(repr, table.columns))
        warnings.warn(
            f"{path} has no column called 'abstract', so only titles are read. It has {found}.", stacklevel=3
        )
    return docs.infer_objects()


def split_name(path: Path) -> tuple[str, str]:
    """`("inspec.test", ".jsonl")` for `inspec.test.jsonl.gz`. A format that cannot be read is an error."""
    unpacked = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    suffix = unpacked.suffix.lower()
    if suffix not in _JSON_LINES + _DELIMITED:
        raise ValueError(f"cannot read {path}. Save it as .csv, .tsv or .jsonl.")
    return unpacked.stem, suffix


def _read_records(path: Path) -> pd.DataFrame:
    """Keys are renamed in each record, since joined files may say `text` here and `abstract` there."""
    records = []
    for record in read_jsonl(path):
        names = standard_names(tuple(record))
        records.append({names.get(key, key): value for key, value in record.items()})
    return pd.DataFrame(records, dtype=object)


def _read_cells(path: Path) -> pd.DataFrame:
    """Every cell as text, so that `007` and `NA` stay what they are."""
    lines = list(read_lines(path))
    first = next((line for line in lines if not line.isspace()), "")
    delimiter = max(",\t;|", key=first.count)
    csv.field_size_limit(2**31 - 1)  # a cell may hold a whole paper
    try:
        rows = _rows(path, lines, delimiter, quote='"')
    except ValueError:
        if delimiter != "\t":
            raise
        # Spreadsheets quote the cells of a TSV file, but other programs leave a title's "marks" as they are.
        rows = _rows(path, lines, delimiter, quote=None)
    table = pd.DataFrame(rows[1:], columns=rows[0] if rows else [], dtype=object)
    return table.drop(columns="", errors="ignore")


def _rows(path: Path, lines: list[str], delimiter: str, quote: str | None) -> list[list[str]]:
    """The header, then each row that holds anything, at the header's width."""
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, strict=True, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not any(cells) or (rows and cells == rows[0]):  # files joined end to end repeat the header
                continue
            width = len(rows[0] if rows else cells)
            if any(cells[width:]):
                raise ValueError(
                    f"line {reader.line_num} of {path} has {len(cells)} cells, but the header has {width}. "
                    f"Put the header on the first line, and quote cells that contain {delimiter!r}."
                )
            rows.append(cells[:width] + [""] * (width - len(cells)))
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} of {path} has unbalanced quotes ({error}).") from None
    return rows
