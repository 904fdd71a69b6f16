"""The sample store: a folder for each set of settings, and in it one append-only file for each writer.

No file has two writers, so the store needs no lock and is safe on a network drive. A kill can only cut
the last line of a file, and such a line is passed over.
"""

import json
import os
import time
import uuid
from array import array
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import get_ident
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from kpgen import paths
from kpgen.generation.backend import Sample

VERSION = 1
KEY_LENGTH = 32
_KEY = slice(len('{"prompt": "'), len('{"prompt": "') + KEY_LENGTH)


def key(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:KEY_LENGTH]


def store_root(store: str | Path | None) -> Path:
    """The folder that the argument `store` stands for."""
    return (paths.cache() / "samples" if store is None else Path(store).expanduser()).absolute()


@cache
def _file_name(process: int, thread: int) -> str:
    """Names sort by age, so of two writers that drew the same sample the earlier one always counts."""
    return f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.jsonl"


class _Index:
    """Where a file's lines start, by prompt, so that a process that asks batch by batch reads each once."""

    def __init__(self) -> None:
        self.prompts, self.starts = array("q"), array("q")
        self.end, self.last = 0, b""

    def lines(self, file: BinaryIO, wanted: np.ndarray) -> Iterator[bytes]:
        file.seek(self.end - len(self.last))
        if file.read(len(self.last)) != self.last:  # it was replaced, not added to
            del self.prompts[:], self.starts[:]
            self.end, self.last = file.seek(0), b""
        for line in file:
            if line.endswith(b"\n"):  # else its writer may be half-way through it
                self.prompts.append(hash(line[_KEY].decode(errors="replace")))
                self.starts.append(self.end)
                self.end, self.last = self.end + len(line), line
        for place in np.flatnonzero(pd.Index(np.array(self.prompts)).isin(wanted)):
            file.seek(self.starts[place])
            yield file.readline()


_indexes: dict[Path, dict[Path, _Index]] = {}


class Store:
    """The samples drawn under one set of settings, by the key of their prompt and their number."""

    def __init__(self, settings: dict[str, Any], root: str | Path | None = None) -> None:
        self.header = json.dumps({"version": VERSION, "settings": settings}, sort_keys=True)
        self.folder = store_root(root) / f"v{VERSION}" / key(self.header)

    def read(self, prompts: Collection[str]) -> dict[tuple[str, int], Sample]:
        found: dict[tuple[str, int], Sample] = {}
        wanted = np.array([hash(prompt) for prompt in prompts], np.int64)
        known = _indexes.pop(self.folder, {})  # taken out, so that no two threads extend the same index
        indexes = {path: known.get(path) or _Index() for path in sorted(self.folder.glob("*.jsonl"))}
        for path, index in indexes.items():
            with path.open("rb") as file:
                for line in index.lines(file, wanted):
                    with suppress(ValueError):
                        record = json.loads(line)
                        place = record.pop("prompt"), record.pop("sample")
                        found.setdefault(place, Sample(**record))
        _indexes[self.folder] = indexes
        return found

    @contextmanager
    def writer(self) -> Iterator[Callable[[str, int, Sample], None]]:
        """A function that stores one sample before it returns."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / _file_name(os.getpid(), get_ident())).open("a", encoding="ascii") as file:

            def write(prompt: str, number: int, sample: Sample) -> None:
                print(
                    json.dumps({"prompt": prompt, "sample": number, **asdict(sample)}), file=file, flush=True
                )

            # A new line first, in case an earlier call left half of one on a full disk.
            print("" if file.tell() else self.header, file=file, flush=True)
            yield write
