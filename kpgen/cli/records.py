"""The options that say which records to read, and which of their columns."""

import argparse
from typing import Any

import kpgen

_COLUMNS = {
    "id": "the column of ids",
    "title": "the column of titles",
    "abstract": "the column of abstracts, or of any longer text",
    "gold": "the column of keyphrases (default: the authors' keywords)",
}


def add_columns(parser: argparse.ArgumentParser, gold: bool) -> None:
    group = parser.add_argument_group("columns", "Needed only where the usual names are not found.")
    for role, text in _COLUMNS.items():
        if gold or role != "gold":
            group.add_argument(f"--{role}", metavar="COLUMN", help=text)
    parser.add_argument(
        "--encoding",
        metavar="NAME",
        help="the files' encoding, such as cp1252 (default: found from each file)",
    )


def columns(arguments: argparse.Namespace) -> dict[str, str | None]:
    """The options that the user gave."""
    given = {name: getattr(arguments, name, None) for name in (*_COLUMNS, "encoding")}
    return {name: value for name, value in given.items() if value is not None}


def load_labelled(sources: list[str], split: str, arguments: argparse.Namespace) -> tuple[Any, Any]:
    """The records that have gold, within `--limit`, and all the records."""
    from kpgen.corpus.documents import labelled, subset

    docs = kpgen.load(sources, split, **columns(arguments))
    kept = labelled(docs)
    return subset(kept, arguments.limit, arguments.seed), docs
