"""The whole job of `kpgen tag`."""

import errno
import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeAlias

import pandas as pd
from tqdm import tqdm

import kpgen
from kpgen.corpus.files import read_records
from kpgen.paths import cache
from kpgen.readers.columns import Columns
from kpgen.readers.listing import Paths, as_paths
from kpgen.tagging import checks, outputs, sheets
from kpgen.tagging import export as formats
from kpgen.tagging import resume as journal
from kpgen.tagging.results import Results
from kpgen.tagging.resume import Spool
from kpgen.tagging.summary import Summary
from kpgen.tagging.tag import Tagger
from kpgen.tagging.tagged import Tagged, located

# Records between two saves: a few seconds' work. A ranker's statistics are computed anew for each chunk.
CHUNK, CHUNK_FOR_RANKERS = 250, 1000
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Spread: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def tag_files(
    paths: Paths,
    out: str | Path | None = None,
    *,
    long: str | Path | None = None,
    report: str | Path | None = None,
    overview: bool = False,
    id: str | None = None,
    title: str | None = None,
    abstract: str | None = None,
    progress: bool = True,
    spread: Spread = map,
    **options: Any,
) -> Summary:
    """Tag the records in files or folders, with any `options` of `kpgen.tag`, a chunk at a time.

    out: the user's table with keyphrases added, as .csv, .tsv, .xlsx or .jsonl, or "-" to print it.
    long: a table with a row for each phrase, in one of those formats.
    report: an HTML page. With that, or with `overview`, the summary has the collection's `overview`.
    id, title, abstract: the names of those columns, where they are not recognised.
    progress: show a bar if stderr is a terminal.
    spread: calls a function on each chunk and yields the results in any order, as a cluster does.
    """
    inputs = as_paths(paths)
    tables = as_paths(path for path in (None if out == outputs.STDOUT else out, long) if path is not None)
    skip = checks.check_paths(tables, None if report is None else Path(report), inputs, _files_among(options))
    if options.get("model") is not None:
        options["generation"] = {
            "progress": progress and sys.stderr.isatty(),
            **(options.get("generation") or {}),
        }
    tagger = Tagger(**options)

    with _working_folder() as folder, TemporaryFile(dir=folder) as file:
        spool = Spool(file)
        for table, docs in read_records(inputs, Columns(id, title, abstract), CHUNK, skip):
            spool.add(table, docs, tagger)
        if out is not None and outputs.is_table(out):
            checks.check_limits(out, spool)
        detailed = out is None or not outputs.is_table(out) or bool(long or report or overview)
        job = kpgen.__version__, spool.fingerprint, tagger.fingerprint, [*map(Path.resolve, tables)], detailed
        run = sha256(ascii(job).encode()).hexdigest()
        # The sample store resumes a model's work, and it alone knows whether the model is still the same.
        with journal.opened(folder, run, resume=tagger.model is None) as done:
            _tag_the_rest(spool, tagger, detailed, done, progress, spread)
            results = Results(spool, done, tagger.name)
            if out is not None:
                outputs.write_records(out, spool, results.records)
            if long is not None:
                formats.write(long, sheets.long_table(results.records))
            if overview or report is not None:
                results.summary.overview = results.overview(inputs)
                if report is not None:
                    results.summary.overview.save(report)
    return results.summary


def _files_among(options: dict[str, Any]) -> list[Path]:
    """The styles, samples and lists of terms that the run reads."""
    values = [item for value in options.values() for item in (value if isinstance(value, list) else [value])]
    return list(filter(os.path.isfile, as_paths(value for value in values if isinstance(value, str | Path))))


@contextmanager
def _working_folder() -> Iterator[Path]:
    folder = cache() / "tagging"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
    except (sqlite3.DatabaseError, OSError) as error:
        if isinstance(error, OSError) and folder.is_dir() and error.errno not in _NO_ROOM:
            raise
        reason = getattr(error, "strerror", error)
        raise OSError(
            f"cannot keep working files in {folder}: {reason}. Make room, or set KPGEN_CACHE."
        ) from None


def _tag_the_rest(
    spool: Spool, tagger: Tagger, detailed: bool, done: journal.Journal, progress: bool, spread: Spread
) -> None:
    if progress and len(done):
        print(f"Resuming: {len(done):,} records were tagged before.", file=sys.stderr)
    tagger.survey(batch.docs for batch in spool)

    def pending() -> Iterator[pd.DataFrame]:
        for docs in spool.regrouped(CHUNK_FOR_RANKERS if tagger.method.is_ranker else CHUNK):
            new = docs[[key not in done for key in docs.index] & ~docs.index.duplicated()]
            bar.update(len(docs) - len(new))
            if len(new):
                yield new

    with tqdm(total=spool.records, unit=" records", leave=False, disable=None if progress else True) as bar:
        for results in spread(partial(_by_key, tagger, detailed), pending()):
            done.update(results)
            bar.update(len(results))


def _by_key(tagger: Tagger, detailed: bool, docs: pd.DataFrame) -> dict[str, Tagged]:
    """Unless an output is `detailed`, it has no use for offsets or the uncut ranking."""
    results = tagger.each(docs.reset_index(drop=True))
    kept = located(docs, results, only_cut=True) if detailed else map(Tagged.only_cut, results)
    return dict(zip(docs.index, kept, strict=True))
