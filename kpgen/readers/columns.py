"""Which columns of a table hold the id, title, abstract and gold, as exports and corpora name them."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple


class Columns(NamedTuple):
    """How the user's tables are written: their own names for columns, in any letter case, and the encoding.

    What is left out is found: a column by its usual names, and the encoding from the file's bytes.
    """

    id: str | None = None
    title: str | None = None
    abstract: str | None = None
    gold: str | None = None
    encoding: str | None = None

    def named(self) -> dict[str, str]:
        """The user's name for each role that has one."""
        return {role: name for role, name in zip(_ROLES, self, strict=False) if name is not None}


USUAL = Columns()
_ROLES = ("id", "title", "abstract", "gold")
STANDARD = ("id", "title", "abstract", "keyphrases")
_AUTHORS = ("author keywords", "author keyword", "authors keywords", "de", "ot", "keyword heading")
# Whole names, in order of preference. Those of two letters are tags, and count only beside `_TEXT_TAGS`.
_NAMES = {
    "id": (
        *("record id", "citation key", "id", "eid", "ut", "ut (unique wos id)", "key", "publication id"),
        *("lens id", "proquest document id", "reference id", "ref id", "pmid", "an", "doi", "do"),
        *("item doi", "pdf link", "accession number"),
    ),
    "title": (
        *("title", "article title", "document title", "item title", "display name", "ti", "t1"),
        *("primary title", "title primary", "bti"),
    ),
    "abstract": (
        "abstract",
        "abstract note",
        "abstract inverted index",
        "ab",
        "n2",
        "notes abstract",
        "text",
    ),
    "gold": (
        *(*_AUTHORS, "input keyphrases", "keyphrases", "keywords", "key words", "keyword"),
        *("identifier / keyword", "key concepts", "kw", "ky", "k1"),
    ),
    "year": (
        *("year", "publication year", "pubyear", "pub year", "year of publication", "py", "y1", "yr", "dp"),
        *("publication date", "date of publication", "early access date", "earlyaccessdate", "date", "da"),
        *("versions", "update date"),
    ),
    "doi": ("doi", "item doi", "doi number", "digital object identifier", "di", "do", "aid", "lid", "l3"),
}
_TEXT_TAGS = ("ti", "t1", "bti", "ab", "n2")


class _Export(NamedTuple):
    """A source that uses a usual name for something else, or has names that others could not share."""

    signs: tuple[str, ...]  # a header has all of one of these lists of names
    roles: dict[str, tuple[str, ...]]


# The first that fits a header is taken.
_EXPORTS = {
    "PubMed": _Export(("pmid, ti", "pmid, bti"), {}),
    "RIS from EBSCO": _Export(("ty, dp, l3",), {"id": (*_NAMES["id"], "l3")}),
    "RIS": _Export(("ty",), {}),
    # OT is the original title.
    "RefWorks": _Export(("rt, t1",), {"gold": ("k1", "input keyphrases", "keyphrases")}),
    "Ovid, tagged": _Export(
        ("ui, ti", "vn, ti"),
        {"id": ("record id", "ui", "an", "do"), "gold": ("kw", "id"), "year": ("yr", "dp", "so")},
    ),
    "Cochrane": _Export(("id, ti, yr", "ti, ky"), {"gold": ("ky", "input keyphrases", "keyphrases")}),
    # ID holds Keywords Plus and DA the day of the export. An early-access record has no PY.
    "Web of Science": _Export(
        ("ti, ut", "ti, pt", "ti, de"), {"id": ("record id", "ut", "di"), "year": ("py", "ey", "ea")}
    ),
    "Web of Science, BibTeX": _Export(("citation key, unique-id",), {"year": ("year", "earlyaccessdate")}),
    # These two may have the year only within the citation.
    "Ovid": _Export(
        ("source, accession number", "source, unique identifier"),
        {
            "id": ("record id", "id", "unique identifier", "accession number", *_NAMES["id"]),
            "year": (*_NAMES["year"], "source"),
        },
    ),
    "Embase": _Export(
        ("source, author names",),
        {"year": (*_NAMES["year"], "source"), "doi": ("doi", "full text link", "open url link")},
    ),
    "EndNote": _Export(
        ("record number, title", "reference type, accession number"),
        {"id": ("record id", "id", "reference id", "record number", "accession number", *_NAMES["id"])},
    ),
    # OpenAlex's keywords are a machine's.
    "OpenAlex": _Export(("abstract inverted index", "display name, publication year"), {"gold": _AUTHORS}),
    "midas": _Export(
        ("extractive keyphrases",), {"abstract": ("document",), "gold": ("extractive keyphrases",)}
    ),
}
# What `kpgen tag` adds where files of several layouts share one table, whose header then fits none of them.
SETTLED = {
    "title": "record_title",
    "abstract": "record_abstract",
    "year": "record_year",
    "doi": "record_doi",
    "gold": "record_keywords",
}
FILLED = "kpgen_note"  # the column in which `--fill` lists the keywords that it wrote
OPTIONAL = ("genre", "stemmed", "as_is", "reader_keyphrases", "author_keyphrases", "alternatives")


class Layout(NamedTuple):
    """The columns that can fill each role, best first. A record takes the first of them that it has."""

    id: list[Any]
    title: list[Any]
    abstract: list[Any]
    gold: list[Any]
    year: list[Any]
    doi: list[Any]

    def recognised(self) -> int:
        """How many roles are filled, or 0 if there is no text: the mark of a header row."""
        return sum(map(bool, self)) if self.title or self.abstract else 0


class NoText(ValueError):
    """A table has neither titles nor abstracts."""


def plain(name: Any) -> str:
    """`author keywords` for `Author_Keywords `, and for R's `Author.Keywords`."""
    return " ".join(re.sub(r'[_."\ufeff]', " ", str(name)).lower().split())


@lru_cache(maxsize=64)
def layout(header: tuple[Any, ...], columns: Columns = USUAL) -> Layout:
    """The roles of a header's columns. A role that nothing fills has an empty list."""
    names: dict[str, list[Any]] = {}
    for column in header:
        names.setdefault(plain(column), []).append(column)
    has_tags = not names.keys().isdisjoint(_TEXT_TAGS)  # else `de` may well be German
    usual = {name: names[name] for name in names if has_tags or len(name) > 2 or name == "id"}
    for column in written_by_tag(header):
        usual.pop(plain(column), None)
    roles = {
        role: [column for name in wanted for column in usual.get(name, ())]
        for role, wanted in (_NAMES | _particulars(list(usual))).items()
    }
    if is_documents(header):
        roles |= {role: [name] for role, name in zip(_ROLES, STANDARD, strict=True)}
        roles |= {role: [role] for role in ("year", "doi") if role in header}
    elif "keyphrases note" in names or FILLED in header:
        roles |= {role: [name] for role, name in SETTLED.items() if name in header}
    given = {
        role: [name] if name in header else names.get(plain(name), [])
        for role, name in columns.named().items()
    }
    taken = [column for role, found in given.items() if role != "id" for column in found]
    free = {role: [column for column in found if column not in taken] for role, found in roles.items()}
    return Layout(**free | given)


def checked_layout(header: Sequence[Any], columns: Columns = USUAL) -> Layout:
    """`layout`, or an error that lists the columns found."""
    found = layout(tuple(header), columns)
    names = [str(column) for column in header if str(column).strip()]
    listed = f"Columns found: {', '.join(f'{name!r:.60}' for name in names[:100]) or 'none'}."
    for role, name in columns.named().items():
        if not getattr(found, role):
            near = get_close_matches(str(name), names, n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise ValueError(f"there is no column {name!r} to be the {role}. {listed}{hint}")
    if not found.recognised():
        raise NoText(
            f"no column is called 'title' or 'abstract'. {listed} "
            "Name yours with --title and --abstract, or with title= and abstract= in kpgen.load."
        )
    return found


def is_documents(header: Sequence[Any]) -> bool:
    """Whether these are the columns of a documents table, in which every role is settled."""
    return {*STANDARD, "source_id"} <= set(header) and "keyphrases_note" not in header


def is_corpus(header: Sequence[Any]) -> bool:
    """Whether these are the columns of a research corpus, whose text is not to be cleaned."""
    names = set(map(plain, header))
    return bool(names & {"prmu", "extractive keyphrases"}) or _is_paired(names)


def written_by_tag(header: Sequence[Any]) -> list[Any]:
    """The columns of phrases that `kpgen tag` wrote, and their notes. It calls earlier ones `input_...`."""
    names = set(map(plain, header))
    if "keyphrases note" not in names:
        return []
    earlier = {name for name in names if name.startswith("input keyphrases")}
    if 2 * sum(" note" in name for name in earlier) < len(earlier):  # the first has no note: it is the user's
        earlier.discard("input keyphrases")
    return [column for column in header if plain(column) in {"keyphrases", "keyphrases note", *earlier}]


def _is_paired(names: set[str]) -> bool:
    return {"source", "target"} <= names and not names.intersection(_NAMES["title"] + _NAMES["abstract"])


def _particulars(header: list[str]) -> dict[str, tuple[str, ...]]:
    """The names that take the place of the usual ones under this header."""
    name = export_name(header)
    return _by_neighbours(header) | (_EXPORTS[name].roles if name else {})


def export_name(header: list[str]) -> str:
    """The source that these plain names show, or "" if its names are the usual ones."""
    names = set(header)
    fitting = (name for name in _EXPORTS for sign in _EXPORTS[name].signs if names >= {*sign.split(", ")})
    return next(fitting, "")


def _by_neighbours(header: list[str]) -> dict[str, tuple[str, ...]]:
    """Names whose meaning depends on which others a table has."""
    names = set(header)
    if _is_paired(names):
        return {"title": ("source",), "abstract": ("source",), "gold": ("target",)}
    particulars: dict[str, tuple[str, ...]] = {}
    if {"question", "tags"} <= names and "abstract" not in names:  # StackExchange
        particulars |= {"abstract": ("question",), "gold": ("tags",)}
    elif names.intersection(_NAMES["title"]) and names.isdisjoint(_NAMES["abstract"]):
        particulars["abstract"] = ("summary", "description")
    if "name" in names and names <= {"name", "title", "abstract", "fulltext", "keywords", "keyword"}:
        particulars["id"] = ("name",)
    if names.intersection(_AUTHORS):  # the other keywords are then the database's
        particulars["gold"] = (*_AUTHORS, "input keyphrases", "kw")
    if "eid" in names:  # Scopus's last column, which slips into the unnamed ones when a row is too wide
        spilt = [name for name in header[header.index("eid") :] if re.fullmatch(r"column \d+", name)]
        particulars["id"] = (*reversed(spilt), *_NAMES["id"])
    return particulars
