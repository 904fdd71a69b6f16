"""Check a run's output paths before the work, and write them after it."""

import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

from kpgen.job.spool import Spool
from kpgen.report.atomic import check_outputs
from kpgen.report.export import formats, sheets, xlsx

STDOUT = "-"


def check_paths(
    out: str | Path | None, long: str | Path | None, report: str | Path | None, inputs: Iterable[Path]
) -> None:
    tables = [path for path in (None if out == STDOUT else out, long) if path is not None]
    check_outputs(tables if report is None else [*tables, report], inputs)
    for table in tables:
        formats.format_of(table)
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the report is a web page, so end {report} in .html.")


def check_limits(out: str | Path | None, spool: Spool) -> None:
    """Say before tagging starts what will pass Excel's limits."""
    if out is None or out == STDOUT or (kind := formats.format_of(out)) == ".jsonl":
        return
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
    elif formats.format_of(out) == ".jsonl":
        formats.write(out, objects)
    else:
        formats.write(out, sheets.wide_table(spool.columns, records, with_ids=not spool.id_columns))


def _print(lines: Iterable[str]) -> None:
    try:
        sys.stdout.writelines(lines)
        sys.stdout.flush()
    except OSError as error:
        raise type(error)(f"cannot print the records: {error.strerror}.") from None
