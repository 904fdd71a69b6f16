"""Find the records that overlapping exports repeat."""

from hashlib import blake2b

import pandas as pd

from kpgen.corpus.documents import readable
from kpgen.tagging.scratch import scratch_database
from kpgen.text.spelling import letters


class Repeats:
    """Remembers the records that it is shown.

    A record is a repeat if it shares its title and one more thing with an earlier one: the abstract, the DOI
    or the id. A title alone will not do (`Editorial`), nor a DOI (a book's chapters), nor an id (`1`).
    """

    def __init__(self) -> None:
        self._database = scratch_database(self, "CREATE TABLE seen (mark PRIMARY KEY, id) WITHOUT ROWID")

    def first_ids(self, docs: pd.DataFrame) -> list[str]:
        """For each document, the id of the earlier one that it repeats, or ""."""
        docs = readable(docs)
        names = ("id", "title", "abstract", "doi", "source_id")
        columns = (docs[name].fillna("").tolist() if name in docs else [""] * len(docs) for name in names)
        firsts = []
        for id_, *fields in zip(*columns, strict=True):
            marks = _marks(*fields)
            seen = (self._database.execute("SELECT id FROM seen WHERE mark = ?", [mark]) for mark in marks)
            first = next((row[0] for rows in seen for row in rows), "")
            self._database.executemany(
                "INSERT OR IGNORE INTO seen VALUES (?, ?)", [(mark, first or id_) for mark in marks]
            )
            firsts.append(first)
        return firsts


def _marks(title: str, abstract: str, doi: str, source_id: str) -> list[bytes]:
    title, abstract = letters(title), letters(abstract)
    shared = [abstract, doi, source_id] if title else [abstract]
    return [
        blake2b(ascii((title, kind, text)).encode(), digest_size=12).digest()
        for kind, text in enumerate(shared)
        if text
    ]
