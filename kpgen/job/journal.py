"""The results of a run so far, on disk, so that the same run goes on after an interruption."""

import json
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from kpgen.corpus.offsets import Span
from kpgen.selection.tagged import Phrase, Tagged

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
