"""The `kpgen` command. Each subcommand imports what it needs as it runs, so that `--help` is instant."""

import argparse
import atexit
import gc
import io
import json
import os
import shlex
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import kpgen
from kpgen.engine.cpu import tune_malloc

EXAMPLE = "Example: kpgen tag export.csv -o tagged.xlsx"
_COLUMNS = {
    "id": "the column of ids",
    "title": "the column of titles",
    "abstract": "the column of abstracts, or of any longer text",
    "gold": "the column of keyphrases (default: the authors' keywords)",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. A mistake of the user's is one line on stderr and the exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe's code page lacks most characters
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = _parser().parse_args(argv)
    _quieten_libraries()
    tune_malloc()
    # Collecting among the objects of torch would cost half a second on import, and a second at exit.
    gc.set_threshold(10_000)
    # Triton, which comes with torch for CUDA, would report a page of leaks if its objects were left.
    atexit.register(lambda: None if "triton" in sys.modules else gc.freeze())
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
    parser = _Parser(prog="kpgen", description=kpgen.__doc__, epilog=EXAMPLE)
    parser.add_argument("--version", action="version", version=f"kpgen {kpgen.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for add_command in (_add_tag, _add_fit, _add_finetune, _add_score, _add_run):
        add_command(commands)
    return parser


def _add_tag(commands: Any) -> None:
    parser = commands.add_parser(
        "tag",
        help="add keyphrases to your records",
        usage="kpgen tag FILE... [-o OUT] [OPTION]...",
        description="Add keyphrases to records in CSV, TSV, Excel, JSON, RIS, BibTeX, PubMed, PDF, Word "
        "or plain text. After an interruption, the same command goes on where it stopped.",
        epilog=EXAMPLE,
    )
    parser.set_defaults(command=_tag, resumes=" The same command goes on from here.")
    parser.add_argument("files", nargs="+", metavar="FILE", help="files or folders, gzipped or not")

    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--out",
        help="your records with keyphrases: .csv, .tsv, .xlsx, .jsonl, .ris, .bib or Web of Science's "
        ".txt (default: print them)",
    )
    add("--fill", action="store_true", help="keep the authors' keywords, and fill in those that are missing")
    add("--long", metavar="FILE", help="also a table with a row for each phrase, its score and offsets")
    add("--report", metavar="PAGE.html", help="also a web page with a map, trends and searchable records")
    add("--map", metavar="DIR", help="also a map of the phrases, as VOSviewer's map.txt and network.txt")
    add("--map-size", type=int, metavar="N", help="the most phrases on the map (default: 80)")
    add("--thesaurus", metavar="FILE", help="also the merged phrases, to edit and give back as --vocabulary")

    add = parser.add_argument_group("method").add_argument
    add("--style", metavar="NAME|PATH", help="author, reader, multilingual, or a file from `kpgen fit`")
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
    add("--vocabulary", metavar="FILE", help="give only these terms: a list, a table, SKOS or an Annif file")
    add("--keep-unlisted", action="store_true", help="keep phrases that the vocabulary lacks too")
    add("--label-language", metavar="CODE", help="the language of a SKOS or Annif vocabulary's terms: en, de")
    _add_columns(parser)


def _tag(arguments: argparse.Namespace) -> None:
    from kpgen.tagging.phrase_map import FILES
    from kpgen.tagging.tag import SETTINGS
    from kpgen.tagging.term_lists import file_or_terms

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `kill` too leaves no stray file
    options = _given(arguments, ("fill", "long", "report", "map", "map_size", *SETTINGS))
    options["exclude"] = [item for value in arguments.exclude for item in file_or_terms(value)]
    options["generation"] = _given(arguments, ("n", "backend", "mode"))
    written = [path for path in (arguments.out, arguments.long, arguments.report) if path is not None]
    out = arguments.out if written or arguments.map else "-"
    summary = kpgen.tag_files(arguments.files, out, **_columns(arguments), **options)
    print(summary, file=sys.stderr)
    written += [os.path.join(arguments.map, name) for name in FILES] if summary.map else []  # noqa: PTH118
    if files := [path for path in (*written, arguments.thesaurus) if path not in ("-", None)]:
        print(f"Wrote {', '.join(files)}", file=sys.stderr)
    if not written:
        print("To save the results, add -o tagged.xlsx (or .csv, or .jsonl).", file=sys.stderr)


def _given(arguments: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def _add_fit(commands: Any) -> None:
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
    _add_columns(parser)


def _fit(arguments: argparse.Namespace) -> None:
    from kpgen.atomic import check_outputs
    from kpgen.readers.listing import list_files

    paths = list(filter(os.path.exists, arguments.files))  # a benchmark's name is none
    check_outputs([arguments.out], inputs=list_files(paths) if paths else [])
    split = "test" if arguments.files == ["sample"] else arguments.split  # the sample has no other
    docs, _ = _load_labelled(arguments.files, split, arguments)
    options = {name: getattr(arguments, name) for name in ("encoder", "keep_keywords", "seed", "device")}
    style = kpgen.fit(docs, arguments.style, progress=sys.stderr.isatty(), **options)
    style.save(arguments.out)
    print(style)
    print(f"Use it with: kpgen tag FILE --style {shlex.quote(arguments.out)}", file=sys.stderr)


def _add_finetune(commands: Any) -> None:
    parser = commands.add_parser(
        "finetune",
        help="train a language model on records that have keyphrases",
        description="Fine-tune a language model with LoRA, and print its score on held-out records. Records "
        "without gold are left out. After an interruption, the same command goes on.",
        epilog="Example: kpgen finetune export.csv -o our-model",
    )
    parser.set_defaults(command=_finetune, resumes=" The same command goes on from the last checkpoint.")
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="files or folders of records, or a benchmark's name")
    add("-o", "--out", required=True, metavar="DIR", help="a new folder for the model")
    add("--model", metavar="NAME", help="a causal or encoder-decoder model (default: SmolLM2-135M)")
    add("--prompt", metavar="NAME|FILE", help="the prompt to train with (default: the bare text)")
    add("--split", help="the benchmark's split (default: train, or else validation)")
    add("--limit", type=int, metavar="N", help="use this many of the labelled records")
    add("--validation", type=int, metavar="N", help="hold N of them out (default: a tenth, up to 100)")
    add("--epochs", type=int, metavar="N", help="passes over the records (default: 1)")
    add("--learning-rate", type=float, metavar="X", help="at its peak (default: 0.001)")
    add("--rank", type=int, metavar="N", help="LoRA's rank (default: 16)")
    add("--layers", type=float, metavar="SHARE", help="the share that learn (default: 0.5 if causal, else 1)")
    add("--batch-size", type=int, metavar="N", help="records in a step (default: 4)")
    add("--max-length", type=int, metavar="N", help="the most tokens of a prompt (default: 512)")
    add("--seed", type=int, default=0, help="the seed of the draws and of training (default: 0)")
    add("--device", help="auto (the default), cpu or cuda")
    _add_columns(parser)


def _finetune(arguments: argparse.Namespace) -> None:
    from kpgen.finetuning.finetune import default_split, finetune

    docs, _ = _load_labelled(arguments.files, arguments.split or default_split(arguments.files[0]), arguments)
    training = ("epochs", "learning_rate", "rank", "layers", "batch_size", "max_length", "seed", "device")
    finetune(docs, **_given(arguments, ("model", "out", "prompt", "validation", *training)))
    print(
        f"Use it with: kpgen tag FILE --model {shlex.quote(arguments.out)} --method frequency",
        file=sys.stderr,
    )


def _add_score(commands: Any) -> None:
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
    _add_columns(parser)


def _score(arguments: argparse.Namespace) -> None:
    from kpgen.evaluation.metrics import F1
    from kpgen.report.comparison import against_baseline

    docs, every = _load_labelled(arguments.data, arguments.split, arguments)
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


def _add_run(commands: Any) -> None:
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
        help="generation (default), experiments, extraction, selection, records, extending, errors, "
        "finetuning or all",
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


def _add_columns(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("columns", "Needed only where the usual names are not found.")
    for role, text in _COLUMNS.items():
        group.add_argument(f"--{role}", metavar="COLUMN", help=text)
    parser.add_argument(
        "--encoding",
        metavar="NAME",
        help="the files' encoding, such as cp1252 (default: found from each file)",
    )


def _columns(arguments: argparse.Namespace) -> dict[str, str | None]:
    """The options that the user gave."""
    given = {name: getattr(arguments, name, None) for name in (*_COLUMNS, "encoding")}
    return {name: value for name, value in given.items() if value is not None}


def _load_labelled(sources: list[str], split: str, arguments: argparse.Namespace) -> tuple[Any, Any]:
    """The records that have gold, within `--limit`, and all the records."""
    from kpgen.corpus.documents import labelled, subset

    docs = kpgen.load(sources, split, **_columns(arguments))
    kept = labelled(docs)
    return subset(kept, arguments.limit, arguments.seed), docs
