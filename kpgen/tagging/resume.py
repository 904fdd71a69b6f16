"""Read the input once, learn what the outputs must hold, and keep the chunks on disk for later passes."""

import json
import pickle
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import IO, NamedTuple

import pandas as pd

from kpgen.corpus.documents import readable
from kpgen.corpus.files import CHUNK_CHARACTERS
from kpgen.tagging.cells import cell_text
from kpgen.tagging.repeats import Repeats
from kpgen.tagging.tag import Tagger
from kpgen.tagging.tagged import Phrase, Span, Tagged
from kpgen.tagging.xlsx import pieces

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
        (text,) = self._database.execute("SELECT result FROM results WHERE key = ?", [key]).fetchone()
        ranking, *rest = json.loads(text)
        phrases = [Phrase._make([*fields, spans and [*map(Span._make, spans)]]) for *fields, spans in ranking]
        return Tagged(phrases, *rest)

    def update(self, results: Mapping[str, Tagged]) -> None:
        """Store all of the results or, if the process is killed, none."""
        with self._database:
            rows = ((key, json.dumps(tagged, separators=(",", ":"))) for key, tagged in results.items())
            self._database.executemany("INSERT OR IGNORE INTO results VALUES (?, ?)", rows)


@contextmanager
def opened(folder: Path, run: str, resume: bool) -> Iterator[Journal]:
    """The journal of a run. It is deleted when the block ends well, and else after a month."""
    for other in folder.glob("*.sqlite*"):
        with suppress(FileNotFoundError):  # another run has just finished
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()
    path = folder / f"{run}.sqlite"
    with closing(sqlite3.connect(path, timeout=0)) as database:
        try:
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS results (key PRIMARY KEY, result);"
                f"{'' if resume else 'DELETE FROM results;'} COMMIT;"
            )
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise OSError("the same job is running already. Wait for it, or stop it.") from None
            raise
        yield Journal(database)
    path.unlink(missing_ok=True)


class Batch(NamedTuple):
    table: pd.DataFrame  # the user's
    docs: pd.DataFrame
    keys: list[str]  # equal for records that must get the same result
    repeats: list[str]  # the id of the earlier record that each repeats, or ""
    has_title: list[bool]
    has_abstract: list[bool]


class Spool:
    """The batches of a run, in a temporary `file`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._batches = file, 0
        self._repeats, self._digest = Repeats(), blake2b(digest_size=16)
        self.records = 0
        self.columns: list[str] = []
        self.id_columns: set[str] = set()  # those that hold every record's id
        self.other_ids = False  # a column called `id` holds something else
        self.oversize: Counter[str] = Counter()  # cells too long for Excel, by column

    def add(self, table: pd.DataFrame, docs: pd.DataFrame, tagger: Tagger) -> None:
        cleaned = readable(docs)
        tagger.check(cleaned)
        ids = docs["id"].tolist()
        texts = {name: list(map(cell_text, table[name].tolist())) for name in table}
        same = {name for name, cells in texts.items() if cells == ids}
        self.id_columns = self.id_columns & same if self.records else same
        self.other_ids |= "id" in texts and "id" not in same
        self.columns += [name for name in texts if name not in self.columns]
        self.oversize.update(name for name, cells in texts.items() for cell in cells if len(pieces(cell)) > 1)

        by_id = ["id"] if tagger.samples else []
        shaping = [name for name in ("title", "abstract", "genre", "as_is", *by_id) if name in docs]
        rows = zip(*(docs[name].tolist() for name in shaping), strict=True)
        keys = [blake2b(ascii(row).encode(), digest_size=16).hexdigest() for row in rows]
        self._digest.update("".join(keys).encode())
        filled = ([bool(text.strip()) for text in cleaned[name].tolist()] for name in ("title", "abstract"))
        batch = Batch(table, docs, keys, self._repeats.first_ids(cleaned), *filled)
        pickle.dump(batch, self._file)
        self._batches += 1
        self.records += len(docs)

    @property
    def fingerprint(self) -> str:
        return self._digest.hexdigest()

    def __iter__(self) -> Iterator[Batch]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))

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
