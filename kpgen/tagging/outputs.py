"""Write the tagged records to a file, a pipe or the terminal."""

import sys
from collections.abc import Iterable
from pathlib import Path

from kpgen.tagging import export as formats
from kpgen.tagging import sheets
from kpgen.tagging.resume import Spool

STDOUT = "-"


def is_table(out: str | Path) -> bool:
    """Whether the records are written for a spreadsheet, with their phrases in one cell."""
    return out != STDOUT and formats.format_of(out) != ".jsonl"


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
