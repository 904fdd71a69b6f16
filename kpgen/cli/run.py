"""`kpgen run`"""

import argparse
from typing import Any


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "run",
        help="run a study's notebooks",
        description="Run a study's notebooks in order. With no parameters, they use the embedded sample.",
        epilog="Example: kpgen run -p dataset inspec -p limit 100",
    )
    parser.set_defaults(command=_run, resumes=" Finished samples are stored, and a rerun goes on from there.")
    parser.add_argument(
        "study",
        nargs="?",
        default="generation",
        help="generation (default), experiments, extraction, selection, records, extending, errors or all",
    )
    parser.add_argument(
        "-p",
        "--parameter",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter of the notebooks, such as dataset, limit or model; may be repeated",
    )
    parser.add_argument("--out", metavar="DIR", help="the folder in which each run gets a subfolder")


def _run(arguments: argparse.Namespace) -> None:
    from kpgen.studies import run

    values = dict(arguments.parameters)
    if arguments.out:
        values["out"] = arguments.out
    finished = []
    try:
        for plan in run.plan(arguments.study, values):
            run.execute(plan)
            finished.append(plan.parameters)
    finally:
        for parameters in finished:
            print(f"Results of {parameters.study} are in {parameters.folder}", flush=True)
