"""`kpgen tag`"""

import argparse
import signal
import sys
import threading
from typing import Any

import kpgen
from kpgen.cli import records

EXAMPLE = "Example: kpgen tag export.csv -o tagged.xlsx"


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "tag",
        help="add keyphrases to your records",
        usage="kpgen tag FILE... [-o OUT] [OPTION]...",
        description="Add keyphrases to records in CSV, TSV, Excel, JSON, RIS, BibTeX, PubMed or plain text. "
        "After an interruption, the same command goes on where it stopped.",
        epilog=EXAMPLE,
    )
    parser.set_defaults(command=_tag, resumes=" The same command goes on from here.")
    parser.add_argument("files", nargs="+", metavar="FILE", help="files or folders, gzipped or not")

    add = parser.add_argument_group("output").add_argument
    add("-o", "--out", help="your table with keyphrases: .csv, .tsv, .xlsx or .jsonl (default: print them)")
    add("--long", metavar="FILE", help="also a table with a row for each phrase, its score and offsets")
    add("--report", metavar="PAGE.html", help="also a web page of top phrases, trends and searchable records")

    add = parser.add_argument_group("method").add_argument
    add("--style", metavar="NAME|PATH", help="author, reader, or a file from `kpgen fit`")
    add("--learn", action="store_true", help="first adapt the style to the keywords that your records have")
    add(
        "--method",
        metavar="NAME",
        help="a ranker (positionrank, yake, ...) or an aggregation (frequency, ...)",
    )
    add("--model", metavar="NAME", help="a language model, fused with the style unless --method aggregates")
    add("--samples", metavar="FILE", help="a model's stored samples, in place of --model")
    add("-n", type=int, metavar="N", help="the model's samples for each record (default: 10)")
    add("--backend", metavar="NAME", help="local (the default), or openai for the server at OPENAI_BASE_URL")
    add("--mode", metavar="NAME", help="exact (the default) or fast, for a local model")
    add("--device", help="auto (the default), cpu or cuda")
    add("--any-language", action="store_true", help="tag even text in a language the method was not made for")

    add = parser.add_argument_group("phrases").add_argument
    add("--top", type=int, metavar="K", help="K phrases for each record (default: the method decides)")
    add(
        "--absent",
        type=int,
        metavar="N",
        help="N phrases that are not in the text (default: if likely)",
    )
    add("--min-words", type=int, metavar="N", help="the fewest words in a phrase")
    add("--max-words", type=int, metavar="N", help="the most words in a phrase")
    add("--present-only", action="store_true", help="only phrases that occur in the text")
    add("--exclude", action="append", default=[], metavar="FILE|TERMS", help="terms to leave out: 'a; b'")
    add("--vocabulary", metavar="FILE", help="give only these terms, with their synonyms mapped to them")
    add("--keep-unlisted", action="store_true", help="keep phrases that the vocabulary lacks too")
    records.add_columns(parser, gold=True)


def _tag(arguments: argparse.Namespace) -> None:
    from kpgen.tagging.tag import SETTINGS
    from kpgen.tagging.term_lists import file_or_terms

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `kill` too leaves no stray file
    options = _given(arguments, ("long", "report", *SETTINGS))
    options["exclude"] = [item for value in arguments.exclude for item in file_or_terms(value)]
    options["generation"] = _given(arguments, ("n", "backend", "mode"))
    written = [path for path in (arguments.out, arguments.long, arguments.report) if path is not None]
    out = arguments.out if written else "-"
    print(kpgen.tag_files(arguments.files, out, **records.columns(arguments), **options), file=sys.stderr)
    if files := [path for path in written if path != "-"]:
        print(f"Wrote {', '.join(files)}", file=sys.stderr)
    elif not written:
        print("To save the results, add -o tagged.xlsx (or .csv, or .jsonl).", file=sys.stderr)


def _given(arguments: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
