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
        "Several files get intervals, and paired tests against the first. Records without gold are left out.",
        epilog="Example: kpgen score predictions.jsonl --data inspec",
    )
    parser.set_defaults(command=_score)
    add = parser.add_argument
    add("predictions", nargs="+", help="JSON Lines with `id` and `keyphrases`, or a line for each document")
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
    add("--subset", action="store_true", help="pass over predictions for documents that were not asked for")
    add("--metric", action="append", metavar="NAME", help="a score such as all/map@10; may be repeated")
    add("--json", action="store_true", help="print one object; the signature goes to stderr")
    records.add_columns(parser, gold=True)


def _score(arguments: argparse.Namespace) -> None:
    from kpgen.evaluation.metrics import F1
    from kpgen.report.comparison import against_baseline

    docs, every = records.load_labelled(arguments.data, arguments.split, arguments)
    systems = {path: _predictions(path, docs, every, arguments.subset) for path in arguments.predictions}
    first, *others = systems
    if others:
        table = kpgen.compare(systems, docs, metrics=arguments.metric or F1, convention=arguments.convention)
        text = "\n\n".join([str(table), *(against_baseline(table, name) for name in others)])
        scores = {name: json.loads(table.results.loc[name].to_json(orient="index")) for name in systems}
        signature = table.signature
    else:
        report = kpgen.evaluate(systems[first], docs, arguments.convention)
        scores, signature = {key: report[key] for key in arguments.metric or report}, report.signature
        lines = [f"{key} = {report[key]:.1f}" for key in arguments.metric or ()]
        text = "\n".join([*lines, signature]) if lines else str(report)
    print(json.dumps(scores) if arguments.json else text)
    if arguments.json:
        print(signature, file=sys.stderr)


def _predictions(path: str, docs: Any, every: Any, subset: bool) -> Any:
    """A file's predictions for `docs`, which are those of `every` record that are scored."""
    from kpgen.evaluation.joining import counted_ids, restricted, with_ids

    table = kpgen.load_predictions(path)
    try:
        table = with_ids(table, docs if len(table) == len(docs) else every)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    wanted = restricted(table, docs)
    unlabelled = restricted(table, every[[not gold for gold in every["keyphrases"]]])
    spare = table.drop(wanted.index.union(unlabelled.index))
    if spare.empty or subset:
        return wanted
    if len(wanted) < len(docs):
        return table.drop(
            unlabelled.index.difference(wanted.index)
        )  # scoring says what is amiss on both sides
    raise ValueError(
        f"{path} has {counted_ids(spare['id'], 'unknown ')}, not in the documents. "
        "Add --subset to score only the documents that were asked for."
    )
