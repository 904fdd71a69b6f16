"""A job's working files: the spool of its input, read once, and the journal from which it resumes."""

import errno
import json
import pickle
import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import IO, Any, NamedTuple

import pandas as pd

from kpgen.corpus.documents import flags, readable
from kpgen.corpus.files import CHUNK_CHARACTERS
from kpgen.paths import cache
from kpgen.tagging.duplicates import Repeats
from kpgen.tagging.tag import Tagger
from kpgen.tagging.tagged import Offset, Phrase, Tagged
from kpgen.tagging.xlsx import cell_parts, cell_text

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
KEEPS = "keeps_keywords"  # the column that marks the documents which `fill` does not tag
_KEPT_SECONDS = 30 * 24 * 3600


class Journal:
    """Each distinct text's result, by its key."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __len__(self) -> int:
        return self._database.execute("SELECT COUNT(*) FROM results").fetchone()[0]

    def __contains__(self, key: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM results WHERE key = ?", [key]).fetchone())

    def __getitem__(self, key: str) -> Tagged:
        (packed,) = self._database.execute("SELECT result FROM results WHERE key = ?", [key]).fetchone()
        ranking, *rest = json.loads(zlib.decompress(packed))
        phrases = [
            Phrase._make([*fields, spans and [*map(Offset._make, spans)]]) for *fields, spans in ranking
        ]
        return Tagged(phrases, *rest)

    def update(self, results: Mapping[str, Tagged]) -> None:
        """Store all of the results or, if the process is killed, none."""
        with self._database:
            # zlib adds a checksum, by which a damaged result is known.
            rows = ((key, zlib.compress(json.dumps(tagged).encode(), 1)) for key, tagged in results.items())
            self._database.executemany("INSERT OR IGNORE INTO results VALUES (?, ?)", rows)


@contextmanager
def working_folder() -> Iterator[Path]:
    """Where spools and journals lie. They hold the user's records, so no other user may read them."""
    folder = cache() / "tagging"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(OSError):  # not every file system has permissions
            folder.chmod(0o700)
        yield folder
    except (sqlite3.OperationalError, OSError) as error:
        if isinstance(error, OSError) and folder.is_dir() and error.errno not in _NO_ROOM:
            raise
        reason = getattr(error, "strerror", error)
        raise OSError(
            f"cannot keep working files in {folder}: {reason}. Make room, or set KPGEN_CACHE."
        ) from None


@contextmanager
def open_journal(folder: Path, run: str, resume: bool) -> Iterator[Journal]:
    """The journal of a run. It is deleted when the block ends well, and else after a month."""
    for other in folder.glob("*.sqlite*"):
        with suppress(FileNotFoundError):  # another run has just finished
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()
    path = folder / f"{run}.sqlite"
    try:
        database = _checked_database(path, resume)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # a message may quote the damaged bytes
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise  # the disk is at fault, and the results may be sound
        for damaged in folder.glob(f"{path.name}*"):
            damaged.unlink()
        database = _checked_database(path, resume)
    with closing(database):
        yield Journal(database)
    path.unlink(missing_ok=True)


def _checked_database(path: Path, resume: bool) -> sqlite3.Connection:
    """Lock a journal for this run, and drop the results that are damaged, so that they are redone."""
    path.touch(0o600)  # SQLite gives its own temporary files the same permissions
    database = sqlite3.connect(path, timeout=0)
    try:
        database.create_function("intact", 1, _is_intact)
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS results (key PRIMARY KEY, result);"
        )
        if database.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            raise sqlite3.DatabaseError("the journal is damaged")
        database.execute("DELETE FROM results WHERE NOT (? AND intact(result))", [resume])
        database.commit()
    except BaseException as error:
        database.close()
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise OSError("the same job is running already. Wait for it, or stop it.") from None
        raise
    return database


def _is_intact(result: bytes) -> bool:
    try:
        return bool(zlib.decompress(result))
    except zlib.error, TypeError:
        return False


class SpooledChunk(NamedTuple):
    table: pd.DataFrame  # the user's
    docs: pd.DataFrame
    keys: list[str]  # equal for records that must get the same result
    repeats: list[str]  # the id of the earlier record that each repeats, or ""
    has_title: list[bool]
    has_abstract: list[bool]
    originals: list[Any]  # the records as their file has them, if the output has its format


class Spool:
    """The batches of a run, in a temporary `file`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._batches = file, 0
        self._repeats, self._digest = Repeats(), blake2b(digest_size=16)
        self.records = 0
        self.columns: list[str] = []
        self.is_mixed = False  # some records lack some of those columns
        self.id_columns: set[str] = set()  # those that hold every record's id
        self.other_ids = False  # a column called `id` holds something else
        self.oversize: Counter[str] = Counter()  # cells too long for Excel, by column

    def add(self, table: pd.DataFrame, docs: pd.DataFrame, tagger: Tagger, originals: list[Any]) -> None:
        cleaned = readable(docs)
        tagger.check(cleaned[[not keeps for keeps in flags(docs, KEEPS)]])
        ids = docs["id"].tolist()
        texts = {name: list(map(cell_text, table[name].tolist())) for name in table}
        same = {name for name, cells in texts.items() if cells == ids}
        self.id_columns = self.id_columns & same if self.records else same
        self.other_ids |= "id" in texts and "id" not in same
        self.is_mixed |= self.records > 0 and set(texts) != set(self.columns)
        self.columns += [name for name in texts if name not in self.columns]
        self.oversize.update(
            name for name, cells in texts.items() for cell in cells if len(cell_parts(cell)) > 1
        )

        by_id = ["id"] if tagger.samples is not None else []
        own = ["keyphrases"] if KEEPS in docs else []
        shaping = [name for name in ("title", "abstract", "genre", "as_is", *by_id, *own) if name in docs]
        rows = zip(*(docs[name].tolist() for name in shaping), strict=True)
        keys = [blake2b(ascii(row).encode(), digest_size=16).hexdigest() for row in rows]
        self._digest.update("".join(keys).encode())
        has_title, has_abstract = (
            [bool(text.strip()) for text in cleaned[name].tolist()] for name in ("title", "abstract")
        )
        batch = SpooledChunk(
            table, docs, keys, self._repeats.first_ids(cleaned), has_title, has_abstract, originals
        )
        pickle.dump(batch, self._file)
        self._batches += 1
        self.records += len(docs)

    @property
    def fingerprint(self) -> str:
        return self._digest.hexdigest()

    def __iter__(self) -> Iterator[SpooledChunk]:
        self._file.seek(0)
        for _ in range(self._batches):
            yield pickle.load(self._file)

    def regrouped(self, size: int) -> Iterator[pd.DataFrame]:
        """The documents, indexed by their keys, about `size` at a time, however small the files were."""
        parts, keys, characters = [], [], 0
        for number, batch in enumerate(self, start=1):
            parts.append(batch.docs)
            keys += batch.keys
            characters += batch.docs["abstract"].str.len().sum()
            if len(keys) >= size or characters > CHUNK_CHARACTERS or number == self._batches:
                yield pd.concat(parts).set_axis(keys)
                parts, keys, characters = [], [], 0
