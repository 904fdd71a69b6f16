"""Check a run's output paths before the work, and write them after it."""

import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from kpgen.atomic import check_outputs
from kpgen.corpus.delimited import read_rows
from kpgen.corpus.jsonl import read_jsonl
from kpgen.corpus.listing import Paths, list_files
from kpgen.corpus.sheets import sheet_rows
from kpgen.job.spool import Spool
from kpgen.report.export import formats, sheets, xlsx

STDOUT = "-"

Output: TypeAlias = str | Path | None


def check_paths(out: Output, long: Output, report: Output, inputs: Paths, others: list[Path]) -> set[Path]:
    """Refuse outputs that cannot be written, or would replace the `inputs` or the `others` that are read.

    Gives the files that are no records, should they lie in a folder of those: `others`, and earlier outputs.
    """
    tables = [Path(path).expanduser() for path in (None if out == STDOUT else out, long) if path is not None]
    skip = {path.resolve() for path in (*others, *filter(_is_earlier_output, tables))}
    check_outputs(tables if report is None else [*tables, report], [*list_files(inputs, skip), *others])
    for table in tables:
        formats.format_of(table)
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the report is a web page, so end {report} in .html.")
    return skip


def _is_earlier_output(path: Path) -> bool:
    readers: dict[str, Any] = {
        ".csv": read_rows,
        ".tsv": read_rows,
        ".xlsx": sheet_rows,
        ".jsonl": read_jsonl,
    }
    with suppress(ValueError):
        if path.is_file() and (read := readers.get(path.suffix.lower())):
            header = list(next(read(path), []))
            return sheets.NOTE in header or header == sheets.LONG_HEADER
    return False


def is_table(out: Output) -> bool:
    """Whether the records are written for a spreadsheet, with their phrases in one cell."""
    return out is not None and out != STDOUT and formats.format_of(out) != ".jsonl"


def check_limits(out: Output, spool: Spool) -> None:
    """Say before tagging starts what will pass Excel's limits."""
    if not is_table(out):
        return
    kind = formats.format_of(str(out))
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


def write_records(out: str | Path, spool: Spool, records: sheets.Records) -> None:
    objects = sheets.objects(spool.columns, records, own_ids=not spool.other_ids)
    if out == STDOUT:
        _print(sheets.listing(records) if sys.stdout.isatty() else formats.json_lines(*objects))
    elif is_table(out):
        formats.write(out, sheets.wide_table(spool.columns, records, with_ids=not spool.id_columns))
    else:
        formats.write(out, objects)


def _print(lines: Iterable[str]) -> None:
    try:
        sys.stdout.writelines(lines)
        sys.stdout.flush()
    except OSError as error:
        raise type(error)(f"cannot print the records: {error.strerror}.") from None
