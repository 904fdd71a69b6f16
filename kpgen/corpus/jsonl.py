"""Read text files, gzipped or not, and the JSON Lines in them."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def read_lines(path: str | Path) -> Iterator[str]:
    """The lines of a UTF-8 file, with or without a BOM, unpacked if its name ends in `.gz`."""
    path = Path(path).expanduser()
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            yield from lines
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}.") from None


def read_jsonl(path: str | Path) -> Iterator[dict[str, Any]]:
    """The object on each line that is not blank."""
    for number, line in enumerate(read_lines(path), start=1):
        if line.isspace():
            continue
        advice = "JSON Lines has one whole {...} object on each line."
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number} of {path} is not JSON ({error.msg}). {advice}") from None
        if not isinstance(record, dict):
            raise ValueError(f"line {number} of {path} is not an object. {advice}")
        yield record
