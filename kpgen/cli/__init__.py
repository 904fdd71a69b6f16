"""The `kpgen` command. Each subcommand imports what it needs as it runs, so that `--help` is instant."""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import kpgen
from kpgen.cli import fit, run, score, tag
from kpgen.engine.cpu import tune_malloc


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. A mistake of the user's is one line on stderr and the exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe's code page lacks most characters
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = _parser().parse_args(argv)
    _quieten_libraries()
    tune_malloc()
    # Collecting among the objects of torch would cost half a second on import, and a second at exit.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"kpgen: warning: {message}", file=sys.stderr)
            arguments.command(arguments)
    except BrokenPipeError:  # `kpgen tag ... | head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"kpgen: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"\nkpgen: stopped.{getattr(arguments, 'resumes', '')}", file=sys.stderr)
        return 130
    return 0


def _quieten_libraries() -> None:
    """Errors reach the user through kpgen. Only a terminal is shown a download's progress."""
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="kpgen", description=kpgen.__doc__, epilog=tag.EXAMPLE)
    parser.add_argument("--version", action="version", version=f"kpgen {kpgen.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (tag, fit, score, run):
        module.add_to(commands)
    return parser
