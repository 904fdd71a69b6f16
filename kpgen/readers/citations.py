"""The fields that cite a record, such as its authors, journal and pages, whatever its source calls them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import pandas as pd

from kpgen.readers.cells import as_text
from kpgen.readers.columns import export_name, plain

# Whole names, in order of preference.
_NAMES = {
    "authors": (
        *("record authors", "author full names", "authors", "author", "author/s", "author names"),
        *("authorships author display name", "authors primary", "authors, primary"),
    ),
    "type": (
        *("entry type", "reference type", "item type", "document type", "publication type", "content type"),
        *("document identifier", "type"),
    ),
    "journal": (
        *("journal", "journaltitle", "booktitle", "source title", "publication title", "secondary title"),
        *("primary location source display name", "periodical full"),
    ),
    "volume": ("volume", "journal volume"),
    "issue": ("issue", "issue number", "journal issue", "number"),
    "pages": ("pages", "page start", "start page", "art no", "article number", "article-number"),
    "last page": ("page end", "end page"),
    "publisher": ("publisher", "university/institution", "school"),
    "issn": ("issn", "issns", "primary location source issn l"),
    "isbn": ("isbn", "isbns", "isbn/issn"),
    "url": ("url", "link", "links", "pdf link", "external url"),
    "language": ("language", "language of original document"),
}
# The same tag means different things to different vendors: IS is an issue or an ISSN, SP a page or a sponsor.
_TAGS = {
    "RIS": ("au a1", "ty", "t2 jf jo ja j2", "vl", "is", "sp c7", "ep", "pb", "sn", "", "ur", "la"),
    "Web of Science": ("af au", "dt pt", "so", "vl", "is", "bp ar", "ep", "pu", "sn", "bn", "", "la"),
    "PubMed": ("fau au cn", "pt", "jt ta", "vi", "ip", "pg", "", "pb", "is", "isbn", "", "la"),
    "Cochrane": ("au", "pt", "so", "vl", "no", "pg", "", "pb", "sn", "", "us", ""),
    "RefWorks": ("a1", "rt", "jf t2 jo", "vo", "is", "sp", "op", "pb", "sn", "", "ul lk", "la"),
    "Ovid, tagged": ("fa au", "pt", "jn so", "vo", "ip", "pg", "", "pu", "is", "ib", "", "lg"),
}
_TAGS["RIS from EBSCO"] = _TAGS["RIS"]
_CITED_IN_SOURCE = ("Ovid", "Embase")  # journal, volume and pages are one text

_AND = re.compile(r"\s+and\s+(?![^{}]*\})")  # braces keep an institution's name whole
_INITIALS = re.compile(r"^([^,]*[^\W\dA-Z][^,]*?) ((?:[A-Z][.-]{0,2}){1,4})$")
_NOT_THE_NAME = re.compile(r" \(\d+\)$| \d[\d, ]*$|^\[.*\]$")  # Scopus's id, Ovid's footnote, a placeholder
# Springer puts nothing between one name and the next.
_RUN_TOGETHER = re.compile(r"(?<=[^\W\dA-Z_])(?<!\bMc)(?<!\bMac)(?<!\b[DL][aei])(?=[A-Z][^ ]* )")


@lru_cache(maxsize=64)
def _columns(header: tuple[Any, ...]) -> dict[str, list[Any]]:
    names = {plain(column): column for column in reversed(header)}
    source = export_name(list(names))
    wanted = dict(_NAMES)
    for role, tags in zip(_NAMES, _TAGS.get(source, ()), strict=False):
        wanted[role] += tuple(tags.split())
    if source in _CITED_IN_SOURCE:
        wanted["journal"] += ("source",)
    return {role: [names[name] for name in own if name in names] for role, own in wanted.items()}


def citation(record: Mapping[Any, Any]) -> dict[str, str]:
    """The text of each field that the record has, apart from its authors."""
    found = {}
    for role, columns in _columns(tuple(record)).items():
        texts = (as_text(record[name]).strip() for name in columns if pd.api.types.is_scalar(record[name]))
        found[role] = next((text for text in texts if text not in ("", "NA")), "")  # R writes NA for a gap
    return {role: text for role, text in found.items() if text and role != "authors"}


def authors(table: pd.DataFrame) -> list[list[str]] | None:
    """Each record's authors, or None if no column has them."""
    columns = _columns(tuple(table))["authors"]
    lists: list[list[str]] = [[] for _ in range(len(table))]
    for column in columns:
        name, cells = plain(column), table[column].tolist()
        between = _AND if name == "author" and "citation key" in table else None
        if name == "authors" and "Item Title" in table:
            between = _RUN_TOGETHER
        lists = [own or _names(cell, name, between) for own, cell in zip(lists, cells, strict=True)]
    return lists if columns else None


def _names(cell: Any, column: str, between: re.Pattern[str] | None) -> list[str]:
    if isinstance(cell, list):
        names = [name for name in cell if isinstance(name, str)]
    elif not isinstance(cell, str):
        return []
    elif between:
        names = between.split(cell)
    else:
        names = re.split("[;|]", cell)
        # Commas part `Liu R., Adler D.G.`, but not `Liu, R.`
        if len(names) == 1 and column in ("authors", "author names"):
            parts = re.split(r",(?! Jr\b) (?:and )?| and ", cell)
            names = parts if all(" " in part.strip() for part in parts) else names
    bare = (_NOT_THE_NAME.sub("", " ".join(name.split())) for name in names)
    return [name if "," in name else _INITIALS.sub(r"\1, \2", name) for name in bare if name]
