"""Read lists of gold phrases from cells, which may hold lists already or text such as `a; b`."""

import ast
import json
import re
from contextlib import suppress
from itertools import dropwhile
from typing import Any

import numpy as np
import pandas as pd

from kpgen.readers.added_keywords import own_keywords
from kpgen.readers.cells import as_text, is_missing
from kpgen.readers.columns import SETTLED, plain
from kpgen.text.cleaning import clean

_QUOTED_LIST = re.compile(r"""\[\s*['"].*|[({]\s*['"].*['"],?\s*[)}]""", re.DOTALL)
_QUOTED_ITEM = re.compile(r"""('(?:[^'\\]|\\.)*+(?:'|\Z)|"(?:[^"\\]|\\.)*+(?:"|\Z))\s*,?""", re.DOTALL)
_BARE_LIST = re.compile(r"\[[^\[\]]*\]")
# Columns whose phrases may hold commas and bars, and are always parted by semicolons.
_SEMICOLONS = frozenset(
    {
        "de",
        "id",
        "ot",
        "mh",
        "ky",
        "target",
        "index keywords",
        "keywords plus",
        "mesh terms",
        "keyword heading",
        "record keywords",
    }
)
# A comma parts nothing within brackets or a chemical's name: `cyst (diagnosis, surgery)`, `1,4-dioxane`.
_BETWEEN_COMMAS = re.compile(
    r"(?:\([^()]*\)|\[[^\[\]]*\]|[^,]|(?<=[\d'′]),(?=\d)|(?<=\b[NOS]),(?=[NOS]['′]?[-,]))+"
)

# Columns in which a database may put its index terms, alone or among the authors' keywords.
_MIXED = frozenset({"kw", "ky", "k1", "keywords"})
_HEADINGS = frozenset({"mh", "mesh terms", "mesh subject headings", "subject headings"})
_STAR = re.compile(r"^\*(?=[\w\"'(])")  # of a major topic, and not of `*-algebra`
_NO_TERMS = "No terms assigned"
# MeSH's qualifiers, and those that Emtree adds. Only these are cut, since `input/output` is one keyword.
_QUALIFIER = (
    r"\*?(?:abnormalities|administration (?:&|and) dosage|adverse (?:effects|drug reaction)|agonists"
    "|analogs (?:&|and) derivatives|analysis|anatomy (?:&|and) histology|antagonists (?:&|and) inhibitors"
    "|biosynthesis|blood(?: supply)?|cerebrospinal fluid|chemical synthesis|chemically induced|chemistry"
    "|classification|clinical trial|complications?|congenital(?: disorder)?|cytology|deficiency|diagnosis"
    "|diagnostic imaging|diet therapy|disease management|drug [a-z]+|economics|education|embryology"
    "|enzymology|epidemiology|ethics|ethnology|etiology|genetics|growth (?:&|and) development|history"
    "|immunology|injuries|innervation|instrumentation|isolation (?:&|and) purification"
    "|legislation (?:&|and) jurisprudence|metabolism|methods|microbiology|mortality|nursing"
    "|organization (?:&|and) administration|parasitology|pathogenicity|pathology|pharmacokinetics"
    "|pharmacology|physiology|physiopathology|poisoning|prevention(?: (?:&|and) control)?|psychology"
    "|radiation effects|radiotherapy|rehabilitation|secondary|side effect|standards"
    "|statistics (?:&|and) numerical data|supply (?:&|and) distribution|surgery|therapeutic use|therapy"
    "|toxicity|transmission|transplantation|trends|ultrastructure|urine|utilization|veterinary|virology)"
)
_OVID_QUALIFIERS = r"/[a-z]{2}(?:, [a-z]{2})* \[[^\[\]]+\]"
# As Ovid, PubMed and Cochrane write them: `/ep [Epidemiology]`, `/*epidemiology`, ` [*epidemiology]`.
_QUALIFIERS = re.compile(
    rf"(?:{_OVID_QUALIFIERS}| ?/{_QUALIFIER}(?=$| ?/)| \[(?:\*[^\[\]]+|{_QUALIFIER}(?:, [^\[\]]+)?)\]|/$).*"
)
_INDEXED = re.compile(rf"{_STAR.pattern}|[/\[]\*[a-z]|{_OVID_QUALIFIERS}|^(?:Humans|Animals)$")


def read_gold(table: pd.DataFrame, columns: list[Any]) -> dict[str, list[Any]]:
    """`keyphrases` from the first of `columns` that each record has, and a corpus's `alternatives`."""
    golds: list[list[str]] = [[] for _ in range(len(table))]
    for column in reversed(columns):
        cells = own_keywords(table, column)
        own = phrase_lists(cells, plain(column), "citation key" in table and column != SETTLED["gold"])
        # An empty `keyphrases` is an answer. Other columns are empty where exports were put in one table.
        said = [
            bool(new) or (column == "keyphrases" and not is_missing(cell))
            for cell, new in zip(cells, own, strict=True)
        ]
        golds = [new if is_said else old for is_said, old, new in zip(said, golds, own, strict=True)]
    if columns == ["extractive_keyphrases"] and "abstractive_keyphrases" in table:
        more = phrase_lists(table["abstractive_keyphrases"].tolist())
        golds = [gold + phrases for gold, phrases in zip(golds, more, strict=True)]
    if columns == ["KW"] and "AN" in table:
        golds = list(map(_without_keywords_plus, golds, table["AN"].tolist(), strict=True))
    if columns == ["author_keywords"] and {"citation key", "source", "keywords"} <= set(table):
        rows = zip(golds, read_gold(table, ["keywords"])["keyphrases"], table["source"].tolist(), strict=True)
        golds = [gold if gold or source == "Scopus" else other for gold, other, source in rows]
    if columns == ["target"]:
        variants = list(map(_with_variants, golds))
        return {
            "keyphrases": [list(own) for own in variants],
            "alternatives": [{first: own[first] for first in own if own[first]} for own in variants],
        }
    return {"keyphrases": golds}


def phrase_lists(cells: list[Any], column: str = "", bibtex: bool = False) -> list[list[str]]:
    """The phrases in each cell of the column with this plain name. BibTeX entries differ in separator."""
    if bibtex or column in _SEMICOLONS:
        separator = "," if bibtex else ";"
    else:
        separator = usual_separator([cell for cell in cells if isinstance(cell, str) and cell.strip()])
    lists = []
    for cell in cells:
        if not isinstance(cell, list | tuple | set | np.ndarray):
            cell = _split(as_text(cell).strip(), separator)
        lists.append([phrase for item in cell if (phrase := _phrase(item))])
    if column == "ot":  # PubMed stars the authors' keywords too
        return [[_STAR.sub("", phrase) for phrase in phrases] for phrases in lists]
    if column in _MIXED or column in _HEADINGS:
        always = column == "ky" or column in _HEADINGS
        return [
            _bare_terms(phrases) if always or _indexed_term(cell) else phrases
            for cell, phrases in zip(cells, lists, strict=True)
        ]
    return lists


def index_term(table: pd.DataFrame, columns: list[Any]) -> str | None:
    """A keyword, as it is written, whose marks show that a database assigned it."""
    cells = (cell for column in columns if plain(column) in _MIXED for cell in table[column].tolist())
    return next((term for term in map(_indexed_term, cells) if term and term != _NO_TERMS), None)


def _indexed_term(cell: Any) -> str | None:
    """The first keyword that shows a cell to hold index terms."""
    if not isinstance(cell, str) or not ("*" in cell or "/" in cell or _NO_TERMS in cell):
        return None
    terms = list(map(str.strip, re.split("[;\n|]", cell)))
    return next(filter(_INDEXED.search, terms), _NO_TERMS if _NO_TERMS in terms else None)


def _bare_terms(terms: list[str]) -> list[str]:
    """Each index term once, without its star and qualifiers."""
    bare = (_QUALIFIERS.sub("", _STAR.sub("", term)) for term in terms)
    return [term for term in dict.fromkeys(bare) if term and term != _NO_TERMS]


def _without_keywords_plus(gold: list[str], accession: Any) -> list[str]:
    """In RIS, Web of Science appends its own keywords to the authors', in capitals."""
    if not as_text(accession).startswith("WOS:"):
        return gold
    return list(dropwhile(str.isupper, reversed(gold)))[::-1]


def _with_variants(targets: list[str]) -> dict[str, list[str]]:
    """Each phrase of a corpus's target line, and the other wordings that follow it after bars."""
    phrases = (phrase.strip() for target in targets for phrase in target.split("<peos>"))
    wordings = ([wording.strip() for wording in phrase.split("|")] for phrase in phrases)
    return {first: others for first, *others in wordings if first}


def mapping(cell: Any) -> dict[str, list[str]]:
    """A cell of `alternatives`."""
    if isinstance(cell, str) and cell.startswith("{"):
        return _literal(cell)
    return cell if isinstance(cell, dict) else {}


def _phrase(item: Any) -> str:
    if isinstance(item, str) and item.isascii():  # nearly all are
        return item.strip()
    if isinstance(item, dict):  # OpenAlex
        item = item.get("display_name", item.get("keyword", item))
    return as_text(item).strip()


def _split(text: str, separator: str) -> list[Any]:
    if _QUOTED_LIST.fullmatch(text):
        with suppress(json.JSONDecodeError):
            return json.loads(text)
        # numpy prints no commas, and Python would join its neighbouring items into one phrase.
        items = _QUOTED_ITEM.sub(r"\1,", text[1:-1])
        return _literal(f"[{items}]")
    if _BARE_LIST.fullmatch(text):
        text = text[1:-1]
    text = clean(text, title=True).text  # before splitting, since `&amp;` ends in a semicolon
    if separator not in text or (separator == "," and ";" in text):
        separator = ";"
    return _BETWEEN_COMMAS.findall(text) if separator == "," else text.split(separator)


def usual_separator(texts: list[str]) -> str:
    """A semicolon, unless most cells have another mark and only stray ones have a semicolon."""
    semicolons = sum(";" in text for text in texts)
    for mark in "|\n,":
        if sum(mark in text for text in texts) > max(len(texts) / 2, 5 * semicolons):
            return mark
    return ";"


def _literal(text: str) -> Any:
    """A list or dictionary as pandas writes it to a CSV file."""
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        raise ValueError(f"cannot read the list {text!r:.80}. Separate keyphrases with ';'.") from None
