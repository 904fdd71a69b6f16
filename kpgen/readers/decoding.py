"""Read a file's text, gzipped or not, in whichever encoding it was saved."""

import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from turbohtml.detect import Detection, EncodingDetector

from kpgen.readers.cells import LONGEST_TEXT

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


# What Excel and the databases write. A French address makes Windows-1252 win wherever there is doubt.
_ENCODINGS = "utf-8 utf-8-sig utf-16le utf-16be windows-1252 windows-1251 gbk big5 shift_jis euc-kr"
_DETECTION = Detection(allowed=frozenset(_ENCODINGS.split()), tld="fr")
_GARBLED = re.compile("Ã[¡-¿]|Â[©°±µ]|â€")


def read_lines(path: str | Path, longest: int = LONGEST_TEXT) -> Iterator[str]:
    """The lines of a file, with their line ends as they are and without byte-order marks."""
    path = Path(path).expanduser()
    detector = EncodingDetector(_DETECTION)
    for block in read_blocks(path):
        detector.feed(block)
    encoding = detector.close().encoding or "UTF-8"
    unwarned = encoding == "windows-1252"
    advice = "Save it again as UTF-8 text, or give it the ending of its real format."
    with io.TextIOWrapper(open_bytes(path), encoding, newline="") as file:
        try:
            for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), start=1):
                if len(line) > longest:
                    raise ValueError(f"line {number} of {path} has over {longest:,} characters.")
                if number == 1 and "\0" in line:
                    raise ValueError(f"{path} is not text, or is UTF-16 without a byte-order mark. {advice}")
                if unwarned and not line.isascii() and (garbled := _GARBLED.search(line)):
                    unwarned = False
                    warnings.warn(
                        f"{path} mixes encodings: line {number} reads {garbled[0]!r} in Windows-1252. "
                        "Export it again, or save it as UTF-8.",
                        stacklevel=2,
                    )
                yield line.removeprefix("\ufeff")  # on any line, in files joined end to end
        except UnicodeError:
            raise ValueError(f"{path} is not valid {encoding} throughout. {advice}") from None


def read_text(path: Path, longest: int) -> str:
    """The whole of a file, if it has at most `longest` characters."""
    text = io.StringIO(newline="")
    for line in read_lines(path, longest):
        if text.write(line) and text.tell() > longest:
            raise ValueError(f"{path} has over {longest:,} characters. Split it.")
    return text.getvalue()
