"""Read a file's bytes and text, whether it is gzipped, lies in a zip archive, or is in a legacy encoding."""

import codecs
import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from kpgen.readers.cells import LONGEST_TEXT

LARGEST_WHOLE = 1_000_000_000  # bytes or characters, of a format that cannot be read in parts
# Text packs to a fifth of its size, and a file of one repeated record to a two-hundredth.
_GREATEST_RATIO, _ALWAYS_SAFE = 400, 20_000_000

# Besides UTF-8: what Excel, the databases and reference managers write.
_ENCODINGS = ("utf-16", "cp1252", "mac_roman", "cp1250", "cp1251", "gb18030", "big5", "cp932", "cp949")
_SAMPLE_BYTES = 200_000
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
# UTF-8's accented letters, signs, quotes and Greek, as no text in a Latin encoding has them.
_PLAINLY_UTF8 = re.compile(rb"\xc3[\xa1-\xbf]|\xc2[\xa9\xb0\xb1\xb5]|\xe2\x80[\x90-\xa6]|\xce[\xb1-\xbf]")
_NAME_IT = "Name its encoding with --encoding or encoding=, or save it as UTF-8."


@dataclass(frozen=True)
class File:
    """A file to read. The `path` of an archive's member goes on from the archive's, as in `a.zip/b.ris`."""

    path: Path
    encoding: str | None = None
    archive: zipfile.ZipFile | None = None
    member: zipfile.ZipInfo | None = None

    def __str__(self) -> str:
        return str(self.path)

    @property
    def on_disk(self) -> Path:
        return Path(self.archive.filename or "") if self.archive else self.path

    @property
    def packed_size(self) -> int:
        return self.member.compress_size if self.member else self.path.stat().st_size

    def sibling(self, name: str) -> File | None:
        """The file of that name in the same folder, if there is one."""
        path = self.path.with_name(name)
        if not (self.archive and self.member):
            return replace(self, path=path) if path.is_file() else None
        member = self.archive.NameToInfo.get(self.member.filename.removesuffix(self.path.name) + name)
        return replace(self, path=path, member=member) if member else None

    def blocks(self) -> Iterator[bytes]:
        packed = self.packed_size
        with self._opened() as stream:
            while block := stream.read(2**20):
                check_unpacked(self.path, packed, stream.tell())
                yield block

    def whole(self, advice: str = "Split it.") -> io.BytesIO:
        """The bytes, if they are not too many, nor too many once unpacked, as a workbook is."""
        content, size = io.BytesIO(), 0
        for block in self.blocks():
            if (size := size + content.write(block)) > LARGEST_WHOLE:
                break
        if zipfile.is_zipfile(content):
            size = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
            check_unpacked(self.path, self.packed_size, size)
        if size > LARGEST_WHOLE:
            raise ValueError(f"{self} unpacks to over {LARGEST_WHOLE:,} bytes. {advice}")
        content.seek(0)
        return content

    def lines(self, longest: int = LONGEST_TEXT) -> Iterator[str]:
        """The lines, with their ends as they are and without byte-order marks."""
        encoding = self.encoding or self._detected
        packed, unpacked = self.packed_size, 0
        is_packed = self.path.suffix.lower() == ".gz"  # an archive is checked when it is listed
        damaged = []
        with self._opened() as stream, io.TextIOWrapper(stream, encoding, "surrogateescape", "") as text:
            try:
                for number, line in enumerate(iter(partial(text.readline, longest + 1), ""), start=1):
                    if len(line) > longest:
                        raise ValueError(f"line {number} of {self} has over {longest:,} characters.")
                    if is_packed and (unpacked := unpacked + len(line)) > _ALWAYS_SAFE:
                        check_unpacked(self.path, packed, unpacked)
                    if number == 1 and "\0" in line:
                        raise ValueError(
                            f"{self} is not text, or is UTF-16 without a byte-order mark. {_NAME_IT}"
                        )
                    if not line.isascii() and _has_escaped_byte(line):
                        damaged.append(number)
                        line = _ESCAPED_BYTE.sub("\ufffd", line)
                    yield line.removeprefix("\ufeff")  # on any line, in files joined end to end
            except UnicodeError:
                raise ValueError(f"{self} is not valid {encoding} throughout. {_NAME_IT}") from None
        if damaged:
            warnings.warn(
                f"{len(damaged):,} line(s) of {self}, from line {damaged[0]}, have bytes that are not "
                f"{encoding}. Each such byte is read as U+FFFD.",
                stacklevel=1,  # so that it shows once, though a file is read several times
            )

    def text(self, longest: int) -> str:
        """The whole text, if it has at most `longest` characters."""
        text = io.StringIO(newline="")
        for line in self.lines(longest):
            if text.write(line) and text.tell() > longest:
                raise ValueError(f"{self} has over {longest:,} characters. Split it.")
        return text.getvalue()

    def is_plain_utf8(self) -> bool:
        """Whether the file is UTF-8 without a byte-order mark."""
        is_utf8 = codecs.lookup(self.encoding or self._detected).name == "utf-8"
        return is_utf8 and not next(self.blocks(), b"").startswith(codecs.BOM_UTF8)

    @cached_property
    def _detected(self) -> str:
        # Lines of plain ASCII say nothing about the encoding, and would drown the few that do.
        sample = bytearray()
        for block in self.blocks():
            if not block.isascii():
                sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
            if len(sample) > _SAMPLE_BYTES:
                break
        return _encoding_of(bytes(sample), self.path)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(
                    self.archive.open(self.member) if self.archive and self.member else self.path.open("rb")
                )
                is_gzip = self.path.suffix.lower() == ".gz"
                yield stack.enter_context(gzip.GzipFile(fileobj=stream)) if is_gzip else stream
        except (gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError, EOFError, zlib.error) as error:
            fault = "cannot be unpacked" if self.archive else "is not a whole gzip file"
            raise ValueError(f"{self} {fault}: {error}.") from None


def read_lines(path: str | Path, longest: int = LONGEST_TEXT, encoding: str | None = None) -> Iterator[str]:
    """The lines of the file at a path."""
    return File(Path(path).expanduser(), encoding).lines(longest)


def check_unpacked(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_SAFE, _GREATEST_RATIO * packed):
        raise ValueError(f"{path} unpacks to over {_GREATEST_RATIO} times its size, as no real export does.")


def check_encoding(encoding: str | None) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), "utf-8" if encoding is None else encoding)
    except LookupError, TypeError:
        raise ValueError(
            f"there is no encoding called {encoding!r}. Usual ones are utf-8, {', '.join(_ENCODINGS)}."
        ) from None


def _has_escaped_byte(line: str) -> bool:
    try:
        line.encode()  # several times as fast as a search
    except UnicodeEncodeError:
        return True
    return False


def _encoding_of(sample: bytes, path: Path) -> str:
    """UTF-8, or else the encoding that chardet finds."""
    # Detectors rule UTF-8 out at its first bad byte, though legacy text has few well-formed characters.
    text = sample.decode("utf-8", "ignore")
    if len(sample) - len(text.encode()) <= len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"

    import chardet  # takes longer to import than most files take to load

    ranked = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=("utf-8", *_ENCODINGS), no_match_encoding=None
    )
    confidence = {match["encoding"]: match["confidence"] for match in ranked}
    best = ranked[0]["encoding"]
    if best is None:
        raise ValueError(f"{path} is not text in an encoding that can be recognised. {_NAME_IT}")
    is_latin = best in ("Windows-1252", "Windows-1250", "MacRoman") or confidence[best] < 0.1
    if is_latin and (mixed := _PLAINLY_UTF8.search(sample)):
        raise ValueError(
            f"{path} mixes UTF-8, as in {mixed[0].decode()!r}, with another encoding. {_NAME_IT}"
        )
    readings = zip(*(sample.decode(name, "replace").split(" ") for name in (best, "cp1252")), strict=False)
    word, western = next((pair for pair in readings if pair[0] != pair[1]), ("", ""))
    # These two share most of their letters, so a narrow lead tells nothing.
    if word and best == "Windows-1250" and confidence.get("Windows-1252", 0) > 0.6 * confidence[best]:
        raise ValueError(
            f"{path} may be in cp1252, where it has {western!r:.40}, or in cp1250, where that is "
            f"{word!r:.40}. {_NAME_IT}"
        )
    if word and confidence[best] < 1:
        warnings.warn(
            f"{path} is read as {best}, in which it has {word!r:.40}. If that is wrong, name its encoding "
            "with --encoding or encoding=.",
            stacklevel=2,
        )
    return best
