"""The `kpgen` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import io
import json
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import kpgen


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. A mistake of the user's is one line on stderr and the exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe's code page lacks most characters
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"kpgen: warning: {message}", file=sys.stderr)
            arguments.command(arguments)
    except (ValueError, OSError) as error:
        print(f"kpgen: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "\nkpgen: stopped. Finished samples are stored, and a rerun goes on from there.", file=sys.stderr
        )
        return 130
    return 0


def _run(arguments: argparse.Namespace) -> None:
    from kpgen import pipeline

    values = dict(arguments.parameters)
    if arguments.out:
        values["out"] = arguments.out
    finished = []
    try:
        for parameters in pipeline.plan(arguments.study, values):
            pipeline.execute(parameters)
            finished.append(parameters)
    finally:
        for parameters in finished:
            print(f"Results of {parameters.study} are in {parameters.folder}", flush=True)


def _score(arguments: argparse.Namespace) -> None:
    predictions = kpgen.load_predictions(arguments.predictions)
    docs = kpgen.load(arguments.data, arguments.split, arguments.limit, arguments.seed)
    report = kpgen.evaluate(predictions, docs, convention=arguments.convention)
    if arguments.json:
        print(json.dumps(report.to_dict()))
        print(report.signature, file=sys.stderr)
    else:
        print(report)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="kpgen", description=kpgen.__doc__)
    parser.add_argument("--version", action="version", version=f"kpgen {kpgen.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    run = commands.add_parser(
        "run",
        help="run a study's notebooks",
        description="Run a study's notebooks in order. With no parameters, they use the embedded sample.",
        epilog="Example: kpgen run -p dataset inspec -p limit 100",
    )
    run.set_defaults(command=_run)
    run.add_argument(
        "study",
        nargs="?",
        default="generation",
        help="generation (the default), experiments, extraction or all",
    )
    run.add_argument(
        "-p",
        "--parameter",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter of the notebooks, such as dataset, limit or model; may be repeated",
    )
    run.add_argument("--out", metavar="DIR", help="the folder in which each run gets a subfolder")

    score = commands.add_parser(
        "score",
        help="score predictions against the gold",
        description="Print precision, recall and F1 in percent, with a signature of how they were computed.",
        epilog="Example: kpgen score predictions.jsonl --data inspec",
    )
    score.set_defaults(command=_score)
    score.add_argument("predictions", help="JSON Lines with `id`, `keyphrases` and maybe an uncut `ranking`")
    score.add_argument("--data", required=True, metavar="NAME|FILE", help="the documents and their gold")
    score.add_argument("--split", default="test", help="the benchmark's split (default: test)")
    score.add_argument("--limit", type=int, metavar="N", help="the subset that a run with this limit used")
    score.add_argument("--seed", type=int, default=0, help="the seed of that subset (default: 0)")
    score.add_argument(
        "--convention",
        default="standard",
        metavar="NAME",
        help="standard (the default), chan2019, mohan2025 or popova2024",
    )
    score.add_argument(
        "--json", action="store_true", help="print one flat object; the signature goes to stderr"
    )
    return parser
