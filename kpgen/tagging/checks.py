"""Find out before the work what would go wrong in writing its results."""

import warnings
from contextlib import suppress
from pathlib import Path

from kpgen.atomic import check_outputs
from kpgen.readers.formats import rows_in
from kpgen.readers.jsonl import read_jsonl
from kpgen.readers.listing import list_files
from kpgen.tagging import export as formats
from kpgen.tagging import sheets, xlsx
from kpgen.tagging.resume import Spool


def check_paths(tables: list[Path], report: Path | None, inputs: list[Path], others: list[Path]) -> set[Path]:
    """Refuse outputs that cannot be written, or would replace the `inputs` or the `others` that are read.

    Gives the files that are no records, should they lie in a folder of those: `others`, and earlier outputs.
    """
    for table in tables:
        formats.format_of(table)
    skip = {path.resolve() for path in (*others, *filter(_is_earlier_output, tables))}
    check_outputs(tables if report is None else [*tables, report], [*list_files(inputs, skip), *others])
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the report is a web page, so end {report} in .html.")
    return skip


def _is_earlier_output(path: Path) -> bool:
    with suppress(ValueError):
        if path.is_file():
            header = list(next(rows_in(path) or read_jsonl(path), []))
            return sheets.NOTE in header or header == sheets.LONG_HEADER
    return False


def check_limits(table: str | Path, spool: Spool) -> None:
    """Say what will pass Excel's limits."""
    kind = formats.format_of(table)
    if spool.oversize:
        fate = "Each continues in columns named '… (part 2)' and so on."
        if kind != ".xlsx":
            fate = "They are written whole, but Excel would misread their rows: for Excel, write xlsx."
        warnings.warn(
            f"{spool.oversize.total():,} cell(s) in {', '.join(map(repr, spool.oversize))} pass the "
            f"{xlsx.MAX_CHARACTERS:,} characters that a cell of Excel holds. {fate}",
            stacklevel=3,
        )
    if kind == ".xlsx":
        xlsx.check_columns(len(spool.columns) + 3)
        if spool.records > xlsx.MAX_ROWS:
            warnings.warn(
                f"a sheet holds {xlsx.MAX_ROWS:,} records, so the rest go in further sheets.", stacklevel=3
            )
