"""Which columns of a table hold the id, title, abstract and gold, as exports and corpora name them."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple


class Columns(NamedTuple):
    """The user's own names for columns, in any letter case. Those left out are found by their usual names."""

    id: str | None = None
    title: str | None = None
    abstract: str | None = None
    gold: str | None = None


USUAL = Columns()
STANDARD = ("id", "title", "abstract", "keyphrases")
_AUTHORS = ("author keywords", "author keyword", "authors keywords", "de", "ot")
# Whole names, in order of preference. Two-letter ones are tags of Web of Science, RIS and PubMed.
_NAMES = {
    "id": (
        *(
            "record id",
            "citation key",
            "id",
            "eid",
            "ut",
            "ut (unique wos id)",
            "key",
            "publication id",
            "pmid",
        ),
        *("an", "doi", "do", "pdf link"),
    ),
    "title": ("title", "article title", "document title", "display name", "ti", "t1", "primary title", "bti"),
    "abstract": (
        "abstract",
        "abstract note",
        "abstract inverted index",
        "ab",
        "n2",
        "notes abstract",
        "text",
    ),
    "gold": (*_AUTHORS, "input keyphrases", "keyphrases", "keywords", "key words", "keyword", "kw"),
    "year": (
        *("year", "publication year", "pubyear", "py", "y1", "dp", "publication date", "date", "da"),
        *("versions", "update date"),
    ),
    "doi": ("doi", "di", "do", "aid", "lid"),
}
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
    has_tags = not names.keys().isdisjoint(("ti", "t1", "ab", "n2"))  # else `de` may well be German
    usual = {name: names[name] for name in names if has_tags or len(name) > 2 or name == "id"}
    for name in _predictions(list(names)):
        usual.pop(name, None)
    roles = {
        role: [column for name in wanted for column in usual.get(name, ())]
        for role, wanted in (_NAMES | _particulars(list(usual))).items()
    }
    if is_documents(header):
        roles |= {role: [name] for role, name in zip(Columns._fields, STANDARD, strict=True)}
    given = {
        role: [name] if name in header else names.get(plain(name), [])
        for role, name in columns._asdict().items()
        if name is not None
    }
    taken = [column for role, found in given.items() if role != "id" for column in found]
    free = {role: [column for column in found if column not in taken] for role, found in roles.items()}
    return Layout(**free | given)


def checked_layout(header: Sequence[Any], columns: Columns = USUAL) -> Layout:
    """`layout`, or an error that lists the columns found."""
    found = layout(tuple(header), columns)
    names = [str(column) for column in header if str(column).strip()]
    listed = f"Columns found: {', '.join(f'{name!r:.60}' for name in names[:100]) or 'none'}."
    for role, name in columns._asdict().items():
        if name is not None and not getattr(found, role):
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


def _predictions(names: list[str]) -> list[str]:
    """The columns that `kpgen tag` wrote, each beside a note. It calls earlier ones `input_...`."""
    if "keyphrases note" not in names:
        return []
    earlier = [name for name in names if name.startswith("input keyphrases")]
    all_noted = 2 * sum(" note" in name for name in earlier) >= len(earlier)
    return ["keyphrases", *earlier] if all_noted else ["keyphrases"]


def _is_paired(names: set[str]) -> bool:
    return {"source", "target"} <= names and not names.intersection(_NAMES["title"] + _NAMES["abstract"])


def _particulars(header: list[str]) -> dict[str, tuple[str, ...]]:
    """Where a source uses a usual name for something else, or has names that others could not share."""
    names = set(header)
    # In Web of Science, ID holds Keywords Plus and DA the day of the export.
    if "ti" in names and "ty" not in names and names & {"ut", "pt", "de"}:
        return {"id": ("record id", "ut", "di"), "year": ("py",)}
    if "abstract inverted index" in names or {"display name", "publication year"} <= names:
        return {"gold": _AUTHORS}  # OpenAlex's keywords are a machine's
    if "extractive keyphrases" in names:
        return {"abstract": ("document",), "gold": ("extractive keyphrases",)}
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
