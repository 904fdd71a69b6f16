"""`kpgen fit`"""

import argparse
import os
import shlex
import sys
from typing import Any

import kpgen
from kpgen.cli import records


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "fit",
        help="learn a style from records that have keyphrases",
        description="Adapt a style to your own labelled records, and print its cross-validated score beside "
        "that of the style it started from. Records without gold are left out.",
        epilog="Example: kpgen fit export.csv -o ours.style",
    )
    parser.set_defaults(command=_fit)
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="files or folders of records, or a benchmark's name")
    add("-o", "--out", required=True, metavar="STYLE", help="the file to write")
    add("--style", metavar="NAME|PATH", help="the style to start from (default: whichever suits the records)")
    add("--encoder", metavar="NAME|FOLDER", help="another encoder, such as a multilingual one")
    add(
        "--keep-keywords",
        action="store_true",
        help="offer the records' keywords as absent phrases; the style's file then holds them as text",
    )
    add("--split", default="train", help="the benchmark's split (default: train)")
    add("--limit", type=int, metavar="N", help="fit on this many of the labelled records")
    add("--seed", type=int, default=0, help="the seed of that draw and of the folds (default: 0)")
    add("--device", default="auto", help="auto (the default), cpu or cuda")
    records.add_columns(parser, gold=True)


def _fit(arguments: argparse.Namespace) -> None:
    from kpgen.atomic import check_outputs
    from kpgen.readers.listing import list_files

    paths = list(filter(os.path.exists, arguments.files))  # a benchmark's name is none
    check_outputs([arguments.out], inputs=list_files(paths) if paths else [])
    split = "test" if arguments.files == ["sample"] else arguments.split  # the sample has no other
    docs, _ = records.load_labelled(arguments.files, split, arguments)
    options = {name: getattr(arguments, name) for name in ("encoder", "keep_keywords", "seed", "device")}
    style = kpgen.fit(docs, arguments.style, progress=sys.stderr.isatty(), **options)
    style.save(arguments.out)
    print(style)
    print(f"Use it with: kpgen tag FILE --style {shlex.quote(arguments.out)}", file=sys.stderr)
