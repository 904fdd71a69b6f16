"""The tagged records as tables: each output's columns, its formats, and what is checked before the work.

The user's own columns all stay, under another name where kpgen needs theirs.
"""

import csv
import operator
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, count
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from kpgen.atomic import check_outputs, replacing
from kpgen.corpus.documents import HASH, as_documents
from kpgen.readers.columns import SETTLED, Columns, layout
from kpgen.readers.formats import rows_in
from kpgen.readers.jsonl import read_jsonl
from kpgen.readers.listing import list_files
from kpgen.report.escaping import spreadsheet
from kpgen.tagging import xlsx
from kpgen.tagging.resume import Spool, SpooledChunk
from kpgen.tagging.tagged import Offset, Tagged
from kpgen.tagging.xlsx import Rows, as_json, cell_text, write_xlsx


class Sheet(NamedTuple):
    header: list[str]
    rows: Rows


def format_of(path: str | Path, others: Iterable[str] = ()) -> str:
    suffix, known = Path(path).suffix.lower(), [*_WRITERS, *others]
    if suffix not in known:
        raise ValueError(f"cannot tell what format {path} should have. End it in {', '.join(known)}.")
    return suffix


def write(path: str | Path, sheet: Sheet) -> None:
    with replacing(path) as partial_file:
        _WRITERS[format_of(path)](partial_file, *sheet)


def json_lines(header: list[str], rows: Rows) -> Iterator[str]:
    for row in rows():
        # NaN marks a column that this record lacks.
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
            guarded += sum(map(operator.ne, texts, safe, strict=True))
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


NOTE, URIS = "keyphrases_note", "keyphrase_uris"
LONG_HEADER = ["id", "rank", "phrase", "score", "present", "offsets", "year", "doi"]
# The columns into which several exports merge, each with the documents' own name for it.
COMMON = {
    "record_authors": "authors",
    **{name: "keyphrases" if role == "gold" else role for role, name in SETTLED.items()},
}
_REREAD = ("keyphrases", "year", "doi")
_ADDED = ["keyphrases", NOTE]
_DIGITS = 4


class TaggedRow(NamedTuple):
    id: str
    text_hash: str  # "" unless the id was made up
    cells: list[Any]  # one for each common column, if there are any, and for each of the user's
    tagged: Tagged
    note: str
    repeat: bool
    year: str = ""
    doi: str = ""


type TaggedRows = Callable[[], Iterable[TaggedRow]]
type Uris = Mapping[str, str]  # of a vocabulary's terms. Without any, no output has a place for them


def wide_table(columns: list[str], records: TaggedRows, with_ids: bool, uris: Uris) -> Sheet:
    """The user's table, then the phrases joined as VOSviewer and bibliometrix expect."""

    def rows() -> Iterator[list[Any]]:
        for record in records():
            joined = "; ".join(phrase.text.replace(";", ",") for phrase in record.tagged.cut)
            linked = ["; ".join(uris.get(phrase.text, "") for phrase in record.tagged.cut)] if uris else []
            yield [*record.cells, joined, *linked, record.note, *[record.id] * with_ids]

    added = ["keyphrases", *[URIS] * bool(uris), NOTE, *["record_id"] * with_ids]
    return Sheet([*_making_room(columns, added), *added], rows)


def objects(columns: list[str], records: TaggedRows, own_ids: bool, uris: Uris) -> Sheet:
    """One object for each record, as `kpgen score` reads it. `own_ids`: the user's `id` column will do."""
    added = [*_ADDED, "ranking", "details"]
    names = _making_room(columns, added)
    kept = [at for at, name in enumerate(names) if name != HASH and (name != "id" or not own_ids)]
    if "id" in names and not own_ids:
        names[names.index("id")] = _free("source_id", names)

    def rows() -> Iterator[list[Any]]:
        for id_, hash_, cells, tagged, note, *_ in records():
            details = [
                {
                    "phrase": phrase.text,
                    **({"uri": uris.get(phrase.text, "")} if uris else {}),
                    "score": round(phrase.score, _DIGITS),
                    "present": phrase.present,
                    "offsets": [span._asdict() for span in phrase.offsets or ()],
                }
                for phrase in tagged.cut
            ]
            cut, ranking = ([phrase.text for phrase in phrases] for phrases in (tagged.cut, tagged.ranking))
            yield [id_, *(cells[at] for at in kept), cut, note, ranking, details, hash_ or nan]

    return Sheet(["id", *(names[at] for at in kept), *added, HASH], rows)


def long_table(records: TaggedRows, with_hashes: bool, uris: Uris) -> Sheet:
    """A row for each phrase. Repeated records are left out, so that counts made from it are right."""

    def rows() -> Iterator[list[Any]]:
        for record in records():
            for rank, (text, score, present, offsets) in enumerate(
                () if record.repeat else record.tagged.cut, 1
            ):
                cells = [record.id, rank, text, round(score, _DIGITS), present, _places(offsets or [])]
                cells += [int(record.year) if record.year else None, record.doi]
                yield cells + [uris.get(text, "")] * bool(uris) + [record.text_hash or nan] * with_hashes

    return Sheet(LONG_HEADER + ["uri"] * bool(uris) + [HASH] * with_hashes, rows)


def listing(records: TaggedRows, uris: Uris) -> Iterator[str]:
    """Lines to read in a terminal."""
    for record in records():
        texts = (phrase.text for phrase in record.tagged.cut)
        phrases = "; ".join(f"{text} <{uris[text]}>" if text in uris else text for text in texts)
        line = f"{record.id}: {phrases}{' ' * bool(phrases)}{f'({record.note})' * bool(record.note)}"
        yield "".join(filter(str.isprintable, line)).rstrip() + "\n"  # no escape code reaches the terminal


def _places(offsets: list[Offset]) -> str:
    return "; ".join(f"{field} {start}-{end}" for field, start, end in offsets)


def _making_room(columns: list[str], added: list[str]) -> list[str]:
    names = list(columns)
    for at, name in enumerate(columns):
        if name.strip().lower() in added:
            names[at] = _free(f"input_{name}", names)
    return names


def _free(name: str, names: list[str]) -> str:
    taken = {other.lower() for other in names}
    choices = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(choice for choice in choices if choice.lower() not in taken)


def common_columns(spool: Spool, given: Columns) -> list[str]:
    """The columns to add where files name their fields differently, or would be misread as one table."""
    header, layouts = [*_making_room(spool.columns, _ADDED), *_ADDED], []
    for batch in spool if spool.is_mixed else ():
        layouts.append(layout(tuple(batch.table), given))
        joined = batch.table.reindex(columns=spool.columns).set_axis(header[: -len(_ADDED)], axis=1)
        try:
            reread = as_documents(joined.reindex(columns=header), given)
        except ValueError:
            return list(COMMON)
        if any(texts_of(reread, name) != texts_of(batch.docs, name) for name in _REREAD):
            return list(COMMON)
    firsts = ({getattr(own, role)[0] for own in layouts if getattr(own, role)} for role in SETTLED)
    return list(COMMON) if any(len(names) > 1 for names in firsts) else []


def common_cells(batch: SpooledChunk, given: Columns) -> Iterator[tuple[Any, ...]]:
    """Each record's cells in the common columns. A whole document is too long for a cell, and is left out."""
    cells = {name: texts_of(batch.docs, name) for name in COMMON.values()}
    if not layout(tuple(batch.table), given).abstract:
        cells["abstract"] = [""] * len(batch.docs)
    years = [int(year) if year else "" for year in cells["year"]]
    return zip(*{**cells, "year": years}.values(), strict=True)


def texts_of(docs: pd.DataFrame, name: str) -> list[str]:
    """A column as cells' text, which is empty if there is no such column."""
    return list(map(cell_text, docs[name].tolist())) if name in docs else [""] * len(docs)


STDOUT = "-"


def is_table(out: str | Path) -> bool:
    """Whether the records are written for a spreadsheet, with their phrases in one cell."""
    return Path(out).suffix.lower() in (".csv", ".tsv", ".xlsx")


def write_records(
    out: str | Path, spool: Spool, common: list[str], records: TaggedRows, fill: bool, uris: Uris
) -> None:
    columns = [*common, *_making_room(spool.columns, common)]
    sheet = objects(columns, records, own_ids=not spool.other_ids, uris=uris)
    if out == STDOUT:
        _print(listing(records, uris) if sys.stdout.isatty() else json_lines(*sheet))
    elif is_table(out) and fill:
        write(out, Sheet(columns, lambda: (record.cells for record in records())))
    elif is_table(out):
        write(out, wide_table(columns, records, with_ids=not spool.id_columns, uris=uris))
    else:
        write(out, sheet)


def _print(lines: Iterable[str]) -> None:
    try:
        sys.stdout.writelines(lines)
        sys.stdout.flush()
    except OSError as error:
        raise type(error)(f"cannot print the records: {error.strerror}.") from None


def check_paths(tables: list[Path], report: Path | None, inputs: list[Path], others: list[Path]) -> set[Path]:
    """Refuse outputs that cannot be written, or would replace the `inputs` or the `others` that are read.

    Gives the files that are no records, should they lie in a folder of those: `others`, and earlier outputs.
    """
    skip = {path.resolve() for path in (*others, *filter(_is_earlier_output, tables))}
    check_outputs(tables if report is None else [*tables, report], [*list_files(inputs, skip), *others])
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the report is a web page, so end {report} in .html.")
    return skip


def _is_earlier_output(path: Path) -> bool:
    with suppress(ValueError):
        if path.is_file():
            header = list(next(rows_in(path) or read_jsonl(path), []))
            return NOTE in header or header[:6] == LONG_HEADER[:6]
    return False


def check_limits(table: str | Path, spool: Spool) -> None:
    """Say what will pass Excel's limits."""
    kind = format_of(table)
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
        xlsx.check_columns(len(spool.columns) + 3 + len(COMMON) * spool.is_mixed)
        if spool.records > xlsx.MAX_ROWS:
            warnings.warn(
                f"a sheet holds {xlsx.MAX_ROWS:,} records, so the rest go in further sheets.", stacklevel=3
            )
