"""Read a file's bytes, gzipped or not. A damaged archive or a bomb is refused."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

LARGEST_WHOLE = 1_000_000_000  # bytes or characters, of a format that cannot be read in parts
# Text packs to a fifth of its size, and a file of one repeated record to a two-hundredth.
_GREATEST_RATIO, _ALWAYS_SAFE = 400, 20_000_000


def open_bytes(path: Path) -> io.BufferedReader | gzip.GzipFile:
    return gzip.GzipFile(path) if path.suffix.lower() == ".gz" else path.open("rb")


def read_blocks(path: Path) -> Iterator[bytes]:
    packed = path.stat().st_size
    try:
        with open_bytes(path) as file:
            while block := file.read(2**20):
                check_unpacked(path, packed, file.tell())
                yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}.") from None


def check_unpacked(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_SAFE, _GREATEST_RATIO * packed):
        raise ValueError(f"{path} unpacks to over {_GREATEST_RATIO} times its size, as no real export does.")
