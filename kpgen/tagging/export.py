"""Write rows to a file, in the format that its name asks for."""

import csv
import operator
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from kpgen.atomic import replacing
from kpgen.report.escaping import spreadsheet
from kpgen.tagging.cells import Rows, as_json, cell_text
from kpgen.tagging.xlsx import write_xlsx


class Sheet(NamedTuple):
    header: list[str]
    rows: Rows


def format_of(path: str | Path) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise ValueError(f"cannot tell what format {path} should have. End it in {', '.join(_WRITERS)}.")
    return suffix


def write(path: str | Path, sheet: Sheet) -> None:
    with replacing(path) as partial_file:
        _WRITERS[format_of(path)](partial_file, *sheet)


def json_lines(header: list[str], rows: Rows) -> Iterator[str]:
    for row in rows():
        # NaN marks a column that this record's file lacks.
        line = as_json({name: cell for name, cell in zip(header, row, strict=True) if cell == cell})
        # JSON allows these three bare, but many readers end a line at them.
        yield line.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").replace("\x85", r"\u0085") + "\n"


def _write_jsonl(path: Path, header: list[str], rows: Rows) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(json_lines(header, rows))


def _write_delimited(dialect: str, path: Path, header: list[str], rows: Rows) -> None:
    guarded = 0
    # Excel takes a file for UTF-8 only by its BOM.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, dialect)
        for row in chain([header], rows()):
            texts = list(map(cell_text, row))
            safe = list(map(spreadsheet, texts))
            guarded += sum(map(operator.ne, texts, safe))
            writer.writerow(safe)
    if guarded:
        warnings.warn(
            f"{guarded:,} cell(s) would run as formulas, so they now start with an apostrophe. "
            "xlsx and JSON Lines keep them as they are.",
            stacklevel=2,
        )


_WRITERS: dict[str, Callable[..., None]] = {
    ".csv": partial(_write_delimited, "excel"),
    ".tsv": partial(_write_delimited, "excel-tab"),
    ".xlsx": write_xlsx,
    ".jsonl": _write_jsonl,
}
