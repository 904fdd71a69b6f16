"""Read lists of terms, and thesauri, as librarians keep them."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from kpgen.readers.decoding import read_lines
from kpgen.readers.formats import rows_in, split_name
from kpgen.tagging import skos
from kpgen.tagging.skos import Label, Labelled

type Terms = str | Path | Iterable[str | Path] | Mapping[str, Any] | pd.DataFrame
type Entry = tuple[str, list[str]]  # a preferred term and its synonyms

# Column names, in lower case and without spaces. The first one found holds the preferred term.
_REPLACEMENTS = ("replaceby", "use", "preferred", "preferredterm", "preferredlabel", "preflabel")
_TERMS = ("term", "label", "descriptor", "heading", "subject", "keyword", "keyphrase", "phrase", "name")
_SYNONYMS = re.compile(r"(synonym|variant|alias|altlabel|alternative|entryterm|usedfor|uf$|nonpreferred).*")
_ADDRESS = re.compile(r"<(https?|urn):\S+>|https?://\S+")
_SEPARATOR = re.compile(r"[;|\t\n]")
_NO_WORDING = "-"  # it has no token, so no text has it
_LABEL_COLUMN = re.compile(r"label_([a-z]{2,3}(?:-\w+)?)", re.IGNORECASE)  # in Annif's CSV


class Subject(NamedTuple):
    """An entry of a vocabulary."""

    term: str
    synonyms: list[str]
    uri: str = ""
    wording: str = ""  # what a text would call it, if the term is in another language


def read_subjects(source: Terms, language: str | None = None, of_texts: Sequence[str] = ()) -> list[Subject]:
    """A vocabulary with its terms in a `language`, and its wordings in the languages `of_texts`.

    Other languages' labels are not sought in a text, since the German `Rat` is no rat.
    """
    items = list(_items(source))
    concepts = [item for item in items if isinstance(item, Labelled)]
    shown = skos.chosen_language(concepts, language, [*of_texts, "en"])
    tags = {label.language.partition("-")[0] for concept in concepts for label in concept.preferred}
    sought = [name for name in of_texts if name in tags] or [shown, shown.partition("-")[0]]
    subjects = []
    for item in items:
        if isinstance(item, Subject):
            subjects.append(item)
            continue
        own, others = (skos.in_language(labels, sought) for labels in (item.preferred, item.others))
        if terms := skos.in_language(item.preferred, [shown]) or own:
            wording = terms[0] if terms[0] in own else next(iter(own + others), _NO_WORDING)
            synonyms = [label for label in dict.fromkeys(own + others) if label != wording]
            subjects.append(Subject(terms[0], synonyms, item.uri, wording * (wording != terms[0])))
    return subjects


def read_entries(source: Terms) -> list[Entry]:
    """The entries of a file, a table, a list of terms and `Path`s, `{term: [synonyms]}` or `{synonym: term}`.

    An entry whose term is "" holds words to ignore, as an empty `replace by` does in VOSviewer.
    """
    return [(subject.term, subject.synonyms) for subject in read_subjects(source)]


def _items(source: Terms) -> Sequence[Subject | Labelled]:
    if isinstance(source, str | Path):
        return _from_file(Path(source).expanduser())
    if isinstance(source, pd.DataFrame):
        return list(_from_rows([list(source.columns), *source.fillna("").to_numpy().tolist()]))
    if isinstance(source, Mapping):
        return [
            Subject(_term(value), [_term(key)])
            if isinstance(value, str)
            else Subject(_term(key), _terms(value or []))
            for key, value in source.items()
        ]
    items = list(source) if isinstance(source, Iterable) else [source]
    files = [entry for item in items if isinstance(item, Path) for entry in _items(item)]
    return files + [Subject(term, []) for term in _terms([x for x in items if not isinstance(x, Path)])]


def read_terms(source: Terms, vocabulary: Iterable[Subject] = ()) -> list[str]:
    """Every wording in a source of entries. `a, b` also gives `a` and `b`, unless the vocabulary has it."""
    wordings, headings = _wordings(read_entries(source)), set(map(str.casefold, _wordings(vocabulary)))
    lists = [wording for wording in wordings if "," in wording and wording.casefold() not in headings]
    return wordings + _terms(",".join(lists).split(","))


def file_or_terms(value: str) -> list[Path | str]:
    """A name with a list's ending is taken as a file, so that a mistyped one is not silently a term."""
    is_file = value.lower().removesuffix(".gz").endswith((".txt", ".csv", ".tsv", ".xlsx", ".xls", ".json"))
    if ";" not in value and (is_file or os.path.isfile(value)):  # noqa: PTH113 (Path fails on a long list)
        return [Path(value)]
    return [*value.split(";")]


def _wordings(entries: Iterable[Entry | Subject]) -> list[str]:
    return [wording for entry in entries for wording in (entry[0], *entry[1]) if wording]


def _from_file(path: Path) -> Sequence[Subject | Labelled]:
    if not path.is_file():
        raise FileNotFoundError(
            f"no list of terms is at {path}. Give a file with a term on each line, or a list."
        )
    _, kind = split_name(path)
    if kind in skos.FORMATS:
        return skos.read_skos(path)
    if kind == ".json":
        try:
            return _items(json.loads("".join(read_lines(path))))
        except ValueError as error:
            raise ValueError(f"cannot read the terms in {path}: {error}") from None
    if rows := rows_in(path):
        return list(_from_rows(rows))
    if kind not in (".txt", ""):
        raise ValueError(
            f"cannot read terms from {path}. Save them as .txt, .csv, .tsv, .xlsx or .json, "
            "or SKOS as Turtle (.ttl) or RDF/XML (.rdf)."
        )
    # A comma parts nothing here, since headings have them: `Diabetes Mellitus, Type 2`.
    return list(_from_rows(line.split("\t") for line in read_lines(path) if not line.startswith("#")))


def _from_rows(rows: Iterable[list[Any]]) -> Iterator[Subject | Labelled]:
    """Without a header, a row is a preferred term and then its synonyms."""
    table = [cells for row in rows if any(cells := [str(cell).strip() for cell in row])]
    if table and _ADDRESS.fullmatch(table[0][0]):
        # Annif's layout is an address, a label and perhaps a notation, with no header.
        yield from (Subject(term, [], row[0].strip("<>")) for row in table for term in _terms(row[1:2]))
        return
    names = (
        [re.sub(r"^skos:|[\W_]", "", name.lower()).removesuffix("s") for name in table[0]] if table else []
    )
    named = [names.index(name) for name in (*_REPLACEMENTS, *_TERMS) if name in names]
    languages = {
        at: found[1].lower()
        for at, name in enumerate(table[0] if table else ())
        if (found := _LABEL_COLUMN.fullmatch(name))
    }
    for row in table[1:]:
        row += [""] * (len(names) - len(row))
    uris = [row[names.index("uri")].strip("<>") if "uri" in names else "" for row in table[1:]]
    if not named and languages and "uri" in names:
        for uri, row in zip(uris, table[1:], strict=True):
            yield Labelled(
                uri, [Label(_term(row[at]), name) for at, name in languages.items() if row[at]], []
            )
        return
    if not named:
        for row in table:
            if terms := _split(row):
                yield Subject(terms[0], terms[1:])
        return
    synonyms = [at for at, name in enumerate(names) if _SYNONYMS.fullmatch(name) or at in named[1:]]
    for uri, row in zip(uris, table[1:], strict=True):
        term, others = row[named[0]], _split(row[at] for at in synonyms)
        if term or names[named[0]] == "replaceby":
            yield Subject(term, others, uri * (names[named[0]] not in ("use", "replaceby")))
        elif others:  # a term that points to no other is itself preferred
            yield Subject(others[0], others[1:], uri)


def _split(cells: Iterable[str]) -> list[str]:
    return _terms(part for cell in cells for part in _SEPARATOR.split(cell) if not _ADDRESS.fullmatch(part))


def _terms(items: Any) -> list[str]:
    return list(filter(None, map(_term, items if isinstance(items, Iterable) else [items])))


def _term(item: Any) -> str:
    if not isinstance(item, str):
        raise ValueError(f"a term is a string, not {item!r:.80}.")
    return " ".join(item.split())
