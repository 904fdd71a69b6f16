"""Read JSON Lines, and JSON in the shapes that lists of records come in."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kpgen.readers.columns import Columns, layout
from kpgen.readers.decoding import LARGEST_WHOLE, File

_ADVICE = "JSON Lines has one whole {...} object on each line."


def read_jsonl(path: str | Path) -> Iterator[dict[str, Any]]:
    """The object on each line that is not blank."""
    for number, value in _lines(File(Path(path).expanduser())):
        if not isinstance(value, dict):
            raise ValueError(f"line {number} of {path} is not an object. {_ADVICE}")
        yield value


def json_records(file: File, columns: Columns) -> Iterator[dict[str, Any]]:
    """The records of JSON Lines, of one object, of a list, or of an object that holds a list of them."""
    for number, value in _values(file):
        value = _unwrapped(value, columns) if isinstance(value, dict) else value
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict | str):
                raise ValueError(f"line {number} of {file} holds {record!r:.40}, which is not a record.")
            yield record if isinstance(record, dict) else {"text": record}


def _unwrapped(value: dict[str, Any], columns: Columns) -> Any:
    """The list of records that an object holds, or the object if it is a record itself."""
    found = layout(tuple(value), columns)
    if found.recognised() and _is_by_column(value):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    if found.abstract:
        return value
    # A list can have a title, and so can a paper's references.
    keys = [key for key in value if not found.title or key in ("results", "items", "records", "data")]
    lists = [value[key] for key in keys if _holds_documents(value[key], columns)]
    return lists[0] if len(lists) == 1 else value


def _is_by_column(value: dict[str, Any]) -> bool:
    """Whether an object is a table such as `{"title": [...], "abstract": [...]}`, not one text's tokens."""
    lengths = {len(cells) if isinstance(cells, list) else 0 for cells in value.values()}
    return len(value) > 1 and len(lengths) == 1 and 0 not in lengths


def _holds_documents(value: Any, columns: Columns) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and layout(tuple(first), columns).recognised() > 0


def _values(file: File) -> Iterator[tuple[int, Any]]:
    """The value on each line, unless the first line is only the start of one."""
    lines = _lines(file)
    try:
        yield next(lines)
    except StopIteration:
        return
    except _Unfinished:
        yield 1, _parse(file.text(LARGEST_WHOLE), file, 1)
    yield from lines


class _Unfinished(ValueError):
    """A text ends in the middle of a JSON value."""


def _lines(file: File) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(LARGEST_WHOLE), start=1):
        if line and not line.isspace():
            yield number, _parse(line.rstrip(), file, number)


def _parse(text: str, file: File, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        kind = _Unfinished if error.pos == len(text) else ValueError
        where = f"line {first_line + error.lineno - 1} of {file}"
        raise kind(f"{where} is not JSON ({error.msg}). {_ADVICE}") from None
    except RecursionError:
        raise ValueError(f"line {first_line} of {file} is nested too deeply to be a record.") from None
