"""The usual fields of a record from another format, as RIS or BibTeX."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, count
from typing import NamedTuple
from urllib.parse import quote

import pandas as pd

from kpgen.readers.bibtex import Entry
from kpgen.readers.citations import citation
from kpgen.readers.columns import Columns, layout
from kpgen.tagging.keyword_fields import bibtex_text
from kpgen.tagging.xlsx import cell_text
from kpgen.text.editing import Edited
from kpgen.text.markup import without_latex


class _Kind(NamedTuple):
    names: str  # how sources call it, as a pattern
    ris: str
    bibtex: str
    container: str = "journal"  # BibTeX's field for where it appeared


# The first that fits is taken: a `Book Review` is an article, and a `Book Chapter` no book.
_KINDS = (
    _Kind(r"conf|proceedings|^cpaper$|^c$", "CPAPER", "inproceedings", "booktitle"),
    _Kind(r"chap|section|incollection|inbook", "CHAP", "incollection", "booktitle"),
    _Kind(r"thes|dissertation", "THES", "phdthesis", "series"),
    _ARTICLE := _Kind(r"article|jour|review|letter|editorial|magazine|^j$", "JOUR", "article"),
    _Kind(r"book|^b$", "BOOK", "book", "series"),
    _Kind(r"^(?:tech|technical )?report$|^rprt$", "RPRT", "techreport", "series"),
)
_OTHER = _Kind("", "GEN", "misc", "howpublished")
_RIS_TAGS = {
    **{"title": "TI", "journal": "T2", "year": "PY", "volume": "VL", "issue": "IS", "pages": "SP"},
    **{"last page": "EP", "publisher": "PB", "issn": "SN", "isbn": "SN", "doi": "DO", "url": "UR"},
    **{"file": "L1", "language": "LA", "id": "ID", "accession": "AN", "abstract": "AB"},
}
_VERBATIM = ("doi", "url", "file")  # BibTeX's styles and Zotero read these without LaTeX
_RANGE = re.compile(r"(\w+) ?[-‐–]+ ?(\w+)")
_FORMULA = re.compile(r"((?<!\\)\$[^$]+\$)")


class Reference(NamedTuple):
    kind: _Kind
    authors: list[str]
    fields: dict[str, str]
    keywords: list[str]


def references(table: pd.DataFrame, docs: pd.DataFrame, given: Columns) -> Iterator[Reference]:
    is_document = "file" in table and not layout(tuple(table), given).abstract  # a whole text is no abstract
    for record, doc in zip(table.to_dict("records"), docs.to_dict("records"), strict=True):
        own = {name: cell_text(doc.get(name)) for name in ("title", "abstract", "year", "doi", "source_id")}
        fields = citation(record) | own
        id_ = fields.pop("source_id")
        if is_document:
            fields |= {"title": own["title"] or id_, "abstract": "", "file": cell_text(record["file"])}
        elif id_.lower() != own["doi"]:
            # In RIS, such an accession number means that closing keywords in capitals are Keywords Plus.
            fields["id" if id_.startswith("WOS:") else "accession"] = id_
        fields["url"] = re.split(r"; |\s", fields.get("url", ""))[0]
        if pages := _RANGE.fullmatch(fields.get("pages", "")):
            fields |= {"pages": pages[1], "last page": pages[2]}
        names = list(filter(None, cell_text(doc.get("authors")).split("; ")))
        if isinstance(record.get("citation key"), str):
            fields = {name: text if name in _VERBATIM else _printed(text) for name, text in fields.items()}
            names = list(map(_printed, names))
        said = fields.pop("type", "").lower()
        fitting = (kind for kind in _KINDS if re.search(kind.names, said))
        kind = next(fitting, _ARTICLE if "journal" in fields else _OTHER)
        filled = {name: " ".join(text.split()) for name, text in fields.items() if text.strip()}
        yield Reference(kind, names, filled, [" ".join(keyword.split()) for keyword in doc["keyphrases"]])


def _printed(latex: str) -> str:
    """Accents and signs as letters. Formulas stay as they are written."""
    parts = _FORMULA.split(latex)
    parts[::2] = (
        without_latex(Edited(part)).text if "\\" in part else re.sub("[{}]", "", part) for part in parts[::2]
    )
    return "".join(parts)


def as_ris(reference: Reference) -> str:
    kind, authors, fields, keywords = reference
    lines = [
        ("TY", kind.ris),
        *(("AU", " ".join(name.split())) for name in authors),
        *((tag, fields[name]) for name, tag in _RIS_TAGS.items() if name in fields),
        *(("KW", keyword) for keyword in keywords),
        ("ER", ""),
    ]
    return "".join(f"{tag}  - {text}\n" for tag, text in lines) + "\n"


def as_bibtex(reference: Reference, keys: dict[str, int]) -> Entry:
    """`keys` are those in use, in lower case, and get the new one."""
    kind, authors, fields, keywords = reference
    names = (
        f"{{{name}}}" if re.search(r"(?i) and |,.*,.*,|,$", name) else name
        for name in map(bibtex_text, authors)
    )
    values = {"author": " and ".join(names)}
    for name in filter(fields.__contains__, _RIS_TAGS):
        text = fields[name]
        if name in _VERBATIM:
            values[name] = re.sub(r"[{}\\]", lambda sign: quote(sign[0]), text)
        elif name == "last page":
            values["pages"] = "--".join(filter(None, (values.get("pages"), bibtex_text(text))))
        elif name not in ("id", "accession"):
            publisher = {"THES": "school", "RPRT": "institution"}.get(kind.ris, "publisher")
            renamed = {"journal": kind.container, "issue": "number", "publisher": publisher}
            values[renamed.get(name, name)] = bibtex_text(text)
    # Commas part keywords for most programs, but not where a keyword has one.
    texts = list(map(bibtex_text, keywords))
    values["keywords"] = (
        "; ".join(texts) + ";" * (len(texts) == 1) if "," in "".join(texts) else ", ".join(texts)
    )
    written = [(name, f",\n  {name} = ", f"{{{text}}}") for name, text in values.items() if text]
    return Entry(f"\n@{kind.bibtex}{{{_free_key(reference, keys)}", written, ",\n}\n")


def _free_key(reference: Reference, keys: dict[str, int]) -> str:
    """The first author's family name and the year, as in `Hulth2003`, and then `Hulth2003-2`."""
    first = reference.authors[0] if reference.authors else ""
    name = first.partition(",")[0] if "," in first else first.rpartition(" ")[2]
    letters = re.sub("[^A-Za-z]", "", unicodedata.normalize("NFKD", name))
    stem = (letters or "record") + reference.fields.get("year", "")
    numbered = (f"{stem}-{number}" for number in count(keys.get(stem.lower(), 1) + 1))
    key = next(key for key in chain([stem], numbered) if key.lower() not in keys)
    keys[stem.lower()] = keys.get(stem.lower(), 0) + 1
    keys.setdefault(key.lower(), 1)
    return key
