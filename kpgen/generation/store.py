"""The sample store: a folder for each set of settings, and in it one append-only file for each writer.

No file has two writers, so the samples are safe on a network drive. A line that a kill has cut, or that
is damaged in any other way, is passed over. Locks only keep two calls from paying for the same samples.
"""

import json
import os
import time
import uuid
from array import array
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from threading import get_ident
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from pydantic_core import from_json

from kpgen import paths
from kpgen.generation.backend import Sample

VERSION = 1
KEY_LENGTH = 32
_KEY = slice(len('{"prompt": "'), len('{"prompt": "') + KEY_LENGTH)
_SAMPLE = TypeAdapter(Sample)
LOCK_WAIT = 30  # seconds, for a lock that is held only while claims are compared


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

    def read(
        self, prompts: Collection[str], keep: Callable[[Sample], bool] = lambda sample: True
    ) -> dict[tuple[str, int], Sample]:
        found: dict[tuple[str, int], Sample] = {}
        wanted = np.array([hash(prompt) for prompt in prompts], np.int64)
        known = _indexes.pop(self.folder, {})  # taken out, so that no two threads extend the same index
        indexes = {path: known.get(path) or _Index() for path in sorted(self.folder.glob("*.jsonl"))}
        for path, index in indexes.items():
            with path.open("rb") as file:
                for line in index.lines(file, wanted):
                    with suppress(ValueError, KeyError, TypeError):
                        record = from_json(line)
                        sample = _SAMPLE.validate_python(record)
                        if not _is_doubtful(sample) and keep(sample):
                            found.setdefault((record["prompt"], record["sample"]), sample)
        _indexes[self.folder] = indexes
        return found

    @contextmanager
    def writer(self) -> Iterator[Callable[[str, int, Sample], None]]:
        """A function that stores one sample before it returns."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / _file_name(os.getpid(), get_ident())).open("a", encoding="ascii") as file:

            def write(prompt: str, number: int, sample: Sample) -> None:
                record = {"prompt": prompt, "sample": number, **vars(sample)}
                if not sample.weights:
                    del record["weights"]
                print(json.dumps(record), file=file, flush=True)

            # A new line first, in case an earlier call left half of one on a full disk.
            print("" if file.tell() else self.header, file=file, flush=True)
            yield write

    @contextmanager
    def claim(self, prompts: Collection[str]) -> Iterator[set[str]]:
        """Those of `prompts` that no other call is drawing. They are this call's until the block ends.

        A claim is a list of prompts and a lock. A killed process loses its lock, which voids its list.
        """
        folder = self.folder / "claims"
        mine, free = folder / f"{uuid.uuid4().hex}.txt", set(prompts)
        guard, lock = _lock(folder / "all", LOCK_WAIT), _lock(mine)
        with ExitStack() as held:
            with (
                suppress(OSError),
                guard,
            ):  # on a drive without locks, paying twice is better than not running
                for claim in folder.glob("*.txt"):
                    if _is_held(claim):
                        with suppress(FileNotFoundError):  # its call has just ended
                            free -= set(claim.read_text(errors="replace").split())
                    else:
                        _remove(claim)
                held.callback(_remove, mine)
                held.enter_context(lock)
                mine.write_text("\n".join(free))
            yield free


def _is_doubtful(sample: Sample) -> bool:
    """Version 0.1.0 stored some failures of a server as refusals, which have no words and name no model."""
    return sample.finish == "refusal" and not (sample.text or sample.served)


def _lock(path: Path, timeout: float = 0) -> FileLock:
    return FileLock(path.with_suffix(".lock"), timeout, fallback_to_soft=False)


def _is_held(claim: Path) -> bool:
    try:
        with _lock(claim):
            return False
    except Timeout:
        return True


def _remove(claim: Path) -> None:
    for path in (claim, claim.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()
