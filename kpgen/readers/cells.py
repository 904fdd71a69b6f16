"""Read an id, a text, a year or a DOI from a cell, whatever type its source gave it."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

LONGEST_TEXT = 10_000_000  # characters: three times "War and Peace"

_SURROGATE = re.compile("[\ud800-\udfff]")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_END_OF_TITLE = re.compile(r"<eos>|\[sep\]", re.IGNORECASE)
_ARTICLE_NUMBER = re.compile(r"[?&]arnumber=(\d+)")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?=(?:[01]\d[0-3]\d)?(?!\d))")
# In a citation: all before Embase's label of the date, and pages, which can look like years.
_NOT_THE_YEAR = re.compile(r"^.*Date of Publication:|(?<=[\d)]):\w+(?:-\w+)?|\bpp\.? \d+(?:-\d+)?")
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_DOI_IN_LINK = re.compile(r"10\.\d{4,9}%2F[^\s&]+|(?<==doi:)10\.[^\s&]+", re.IGNORECASE)


def is_missing(cell: Any) -> bool:
    return cell is None or cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and cell != cell)


def as_text(cell: Any) -> str:
    """A cell's text. 7.0 gives `7`, since one gap in a column of whole numbers makes them all floats."""
    if isinstance(cell, str):
        # Half a surrogate pair, which JSON allows, is refused by tokenizers and by Arrow.
        return cell if cell.isascii() else _SURROGATE.sub("\ufffd", cell)
    if is_missing(cell):
        return ""
    if not pd.api.types.is_scalar(cell):
        raise ValueError(f"an id, title, abstract or phrase must be text, not {cell!r:.80}.")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def as_id(cell: Any) -> str:
    """A cell as an id, or "" if it is empty. IEEE Xplore's link gives its article number."""
    text = as_text(cell).strip()
    number = "arnumber=" in text and _ARTICLE_NUMBER.search(text)
    return number[1] if number else text


def as_prose(cell: Any) -> str:
    """A title or abstract, also from a list of tokens or from OpenAlex's positions of each word."""
    if isinstance(cell, str) and cell.startswith('{"') and cell.endswith("]}"):  # positions, in a CSV file
        with suppress(json.JSONDecodeError):
            index = json.loads(cell)
            cell = index if _is_index(index) else cell
    if _is_index(cell):
        cell = [word for _, word in sorted((at, word) for word in cell for at in cell[word])]
    if isinstance(cell, list | tuple | np.ndarray):
        cell = " ".join(_BRACKETS.get(token, token) for token in map(as_text, cell))
    if len(text := as_text(cell)) > LONGEST_TEXT:
        raise ValueError(f"the text {text[:40]!r}... has over {LONGEST_TEXT:,} characters. Split it.")
    return text


def _is_index(cell: Any) -> bool:
    return isinstance(cell, dict) and all(
        isinstance(positions, list) and all(isinstance(at, int) for at in positions)
        for positions in cell.values()
    )


def title_and_body(source: str) -> tuple[str, str]:
    """The two parts of a corpus's `title <eos> body`."""
    *title, body = _END_OF_TITLE.split(source, maxsplit=1)
    return "".join(title).strip(), body.strip()


def as_year(cell: Any) -> int | None:
    text = str(cell)
    year = _YEAR.search(_NOT_THE_YEAR.sub(" ", text) if len(text) > 12 else text)
    return int(year[0]) if year else None


def as_doi(cell: Any) -> str:
    """A bare DOI in lower case, also from a link, a list or BibTeX's `\\_`."""
    if not isinstance(cell, str):
        return ""
    linked = ("%" in cell or "=" in cell) and _DOI_IN_LINK.search(cell)
    doi = _DOI.search(unquote(linked[0]) if linked else cell)
    return as_text(doi[0]).lower().replace("\\_", "_").rstrip(".,;}") if doi else ""
