"""The sample store: a folder for each set of settings, and in it one append-only file for each writer.

No file has two writers, so the store needs no lock and is safe on a network drive. A kill can only cut
the last line of a file, and such a line is passed over.
"""

import json
import os
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from hashlib import sha256
from threading import get_ident
from typing import Any

from kpgen import paths
from kpgen.generation.backend import Sample

VERSION = 1
KEY_LENGTH = 32
_KEY = slice(len('{"prompt": "'), len('{"prompt": "') + KEY_LENGTH)


def key(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:KEY_LENGTH]


@cache
def _file_name(process: int, thread: int) -> str:
    """Names sort by age, so of two writers that drew the same sample the earlier one always counts."""
    return f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.jsonl"


class Store:
    """The samples drawn under one set of settings, by the key of their prompt and their number."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.header = json.dumps({"version": VERSION, "settings": settings}, sort_keys=True)
        self.folder = paths.cache() / "samples" / f"v{VERSION}" / key(self.header)

    def read(self, prompts: Collection[str]) -> dict[tuple[str, int], Sample]:
        found: dict[tuple[str, int], Sample] = {}
        for path in sorted(self.folder.glob("*.jsonl")):
            with path.open(encoding="ascii", errors="replace") as lines:
                for line in lines:
                    if line[_KEY] in prompts:
                        with suppress(json.JSONDecodeError):
                            record = json.loads(line)
                            place = record.pop("prompt"), record.pop("sample")
                            found.setdefault(place, Sample(**record))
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
