"""What the cells of any input look like as text."""

import json
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from kpgen.readers.cells import is_missing

Rows: TypeAlias = Callable[[], Iterable[list[Any]]]  # a writer may go through them more than once


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if is_missing(cell):
        return ""
    if isinstance(cell, list) and all(isinstance(item, str) and ";" not in item for item in cell):
        return "; ".join(cell)
    return as_json(cell) if isinstance(cell, list | dict | bool) else str(cell)
