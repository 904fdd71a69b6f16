"""`kpgen score`"""

import argparse
import json
import sys
from typing import Any

import kpgen
from kpgen.cli import records


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "score",
        help="score predictions against the gold",
        description="Print precision, recall and F1 in percent, with a signature of how they were computed. "
        "Records without gold are left out.",
        epilog="Example: kpgen score predictions.jsonl --data inspec",
    )
    parser.set_defaults(command=_score)
    add = parser.add_argument
    add("predictions", help="JSON Lines with `id`, `keyphrases` and maybe an uncut `ranking`")
    add(
        "--data",
        required=True,
        action="append",
        metavar="NAME|FILE",
        help="the documents and their gold; repeat it for several files",
    )
    add("--split", default="test", help="the benchmark's split (default: test)")
    add("--limit", type=int, metavar="N", help="the subset that a run with this limit used")
    add("--seed", type=int, default=0, help="the seed of that subset (default: 0)")
    add(
        "--convention",
        default="standard",
        metavar="NAME",
        help="standard (the default), chan2019, mohan2025 or popova2024",
    )
    add("--json", action="store_true", help="print one flat object; the signature goes to stderr")
    records.add_columns(parser, gold=True)


def _score(arguments: argparse.Namespace) -> None:
    from kpgen.evaluation.joining import restricted

    predictions = kpgen.load_predictions(arguments.predictions)
    docs, unlabelled = records.load_labelled(arguments.data, arguments.split, arguments)
    spare = restricted(predictions, unlabelled).index.difference(restricted(predictions, docs).index)
    report = kpgen.evaluate(predictions.drop(spare), docs, arguments.convention)
    if arguments.json:
        print(json.dumps(report.to_dict()))
        print(report.signature, file=sys.stderr)
    else:
        print(report)
