"""Read the input once, learn what the outputs must hold, and keep the chunks on disk for later passes."""

import pickle
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from typing import IO, NamedTuple

import pandas as pd

from kpgen.corpus.documents import readable
from kpgen.corpus.files import CHUNK_CHARACTERS
from kpgen.report.export.cells import cell_text
from kpgen.report.export.xlsx import pieces
from kpgen.report.repeats import Repeats
from kpgen.selection.tag import Tagger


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
