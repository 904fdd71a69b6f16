"""Read a user's files and folders as a stream of chunks."""

import warnings
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from kpgen.corpus.benchmarks import is_benchmark
from kpgen.corpus.documents import Ids, as_documents
from kpgen.corpus.gold import index_term
from kpgen.readers.cells import as_text
from kpgen.readers.columns import USUAL, Columns, NoText, layout, plain
from kpgen.readers.decoding import File
from kpgen.readers.formats import records_in, split_name
from kpgen.readers.full_text import document_fields
from kpgen.readers.listing import Paths, Source, sources

CHUNK_CHARACTERS = 4_000_000

Record = dict[str, Any]


class Chunk(NamedTuple):
    """Some records twice over, row for row: as the user's files have them, and as documents."""

    table: pd.DataFrame
    docs: pd.DataFrame
    file: File | None = None  # None where each record is a file of its own


def read_records(
    paths: Paths, columns: Columns = USUAL, size: int | None = 1000, skip: Collection[Path] = ()
) -> Iterator[Chunk]:
    """The records of files and folders in order, at most `size` at a time, or with None a file at a time.

    Ids are unique over all chunks. A record without one takes its number, counted from 0 over all files.
    """
    ids, count, listed = Ids(), 0, sources(paths, skip, columns.encoding)
    opened = ((source, records_in(source.file, columns)) for source in listed)
    for are_texts, group in groupby(opened, key=lambda pair: pair[1] is None):
        if are_texts:
            for batch in _batches((_text_record(source, len(listed) == 1) for source, _ in group), size):
                table = pd.DataFrame(batch, dtype=object)
                count += len(table)
                # A report is too long for a spreadsheet's cell, so the user's table only names its file.
                yield Chunk(table.filter(["file", "title", "file_note"]), as_documents(table, ids=ids))
            continue
        for (file, folder), records in group:
            try:
                for chunk in _chunks(file.path, _batches(records or (), size), columns, ids, count):
                    count += len(chunk.docs)
                    yield chunk._replace(file=file)
            except NoText as error:
                if folder is None:
                    raise
                warnings.warn(f"Skipped {error}", stacklevel=2)
    if not count:
        raise ValueError("none of the files has titles or abstracts.")


def _chunks(
    path: Path, batches: Iterable[list[Record]], columns: Columns, ids: Ids, count: int
) -> Iterator[Chunk]:
    header: dict[str, Any] = {}
    term = None
    try:
        for batch in batches:
            is_first = not header
            for record in batch:  # a key stays a column after its last record, so that it keeps its role
                if not record.keys() <= header.keys():
                    header |= dict.fromkeys(record)
            table = pd.DataFrame(batch, range(count, count + len(batch)), list(header), dtype=object)
            docs = as_documents(table, columns, ids)
            if is_first:
                _warn_of_columns(path, list(header), batch[0], columns)
            if not (term or columns.gold) and (
                term := index_term(table, layout(tuple(header), columns).gold)
            ):
                warnings.warn(
                    f"The keywords in {path} include a database's index terms, such as {term!r}, which are "
                    "not the authors' own. They are read without stars and qualifiers.",
                    stacklevel=2,
                )
            count += len(batch)
            yield Chunk(table.reset_index(drop=True), docs.assign(as_is=True) if is_benchmark(path) else docs)
    except ValueError as error:
        if str(path) in str(error):
            raise
        raise (NoText if isinstance(error, NoText) else ValueError)(f"{path}: {error}") from None
    if not header:
        raise NoText(f"{path} is empty, or has a header but no documents.")


def _warn_of_columns(path: Path, header: list[str], first: Record, columns: Columns) -> None:
    found = layout(tuple(header), columns)
    if not found.abstract and columns.title is None:
        warnings.warn(
            f"{path} has no column called 'abstract', so only titles are read. "
            f"It has {', '.join(map(repr, header))}. Name one with --abstract or abstract=.",
            stacklevel=2,
        )
    for used in found.title[:1] + found.abstract[:1] + found.gold[:1]:
        twins = [name for name in first if plain(name.removesuffix(" (2)")) == plain(used)]
        if len(twins) > 1 and used not in columns.named().values():
            warnings.warn(f"{path} has the columns {twins}. The first is read.", stacklevel=2)


def _text_record(source: Source, alone: bool) -> Record:
    file, folder = source
    name = Path(file.path.relative_to(folder) if folder else file.path.name)
    return {
        "id": name.with_name(split_name(name)[0]).as_posix(),
        **document_fields(file, alone),
        "file": as_text(name.as_posix()),
    }


def _batches(records: Iterable[Record], size: int | None) -> Iterator[list[Record]]:
    batch: list[Record] = []
    characters = 0
    for record in records:
        batch.append(record)
        if size:
            characters += sum(len(cell) for cell in record.values() if isinstance(cell, str | list | dict))
            if len(batch) == size or characters > CHUNK_CHARACTERS:
                yield batch
                batch, characters = [], 0
    if batch:
        yield batch
