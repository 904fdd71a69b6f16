"""Time every public function, command and notebook, each in a new process, and print a Markdown table.

    python benchmarks/speed.py [--size small|large] [--cpu] [PATTERN ...]

The documents are benchmark abstracts, saved as a user's CSV file. A scripted model fills a temporary store
with their samples beforehand, so no time here is that of drawing: benchmarks/sampler.py measures that.
The first case that needs a model downloads it, so run the small size twice.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd

import kpgen
from kpgen.engine.local_model import LocalBackend
from kpgen.generation.backend import Sample
from kpgen.generation.samples import save_samples
from kpgen.studies import run as pipeline

SMALL = 20
SOURCES = {
    "inspec": ("test", "validation", "train"),
    "kp20k": ("test", "validation"),
    "semeval2017": ("test", "validation"),
    "krapivin": ("test",),
    "semeval2010": ("train",),
}
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Each case's large size, ten times the usual: a test set has 500 documents, and a laptop's study takes 100.
CALLS = {
    'load("docs.csv")': 5000,
    "generate(docs)": 5000,
    'load_samples("samples.jsonl")': 5000,
    'parse(text) for text in samples["text"]': 5000,
    "aggregate(samples, docs)": 5000,
    'load_predictions("predictions.jsonl")': 5000,
    "evaluate(voted, docs).to_dict()": 5000,
    'compare({"voted": voted, "first": voted[voted["rank"] < 6]}, docs)': 5000,
    "errors(voted, docs)": 5000,
    'compare({"voted": voted}, docs, metrics=["all/f1@o", "all/map@10", "all/ndcg@10", "all/mrr@10"])': 5000,
    "evaluate_semantic(voted, docs, ENCODER)": 1000,
    "is_present(p, d.title, d.abstract) for d in docs.itertuples() for p in d.keyphrases": 5000,
    'extract(docs, "multipartiterank")': 5000,
    'extract(docs, "embedrank-mmr")': 1000,
    "derive_stop_words(docs)": 1000,
    "tag(docs)": 1000,
    'tag_files("docs.csv", "tagged.jsonl")': 1000,
    "fit(docs)": 500,
    "finetune(docs)": 300,
    "highlight(docs, voted)._repr_html_()": 5000,
    'overview(docs, voted).save("report.html")': 5000,
}
COMMANDS = {
    "--help": None,
    "score predictions.jsonl --data docs.csv": 5000,
    "score predictions.jsonl first.txt last.txt --data docs.csv": 5000,
    "tag docs.csv -o tagged.xlsx": 1000,
    "fit docs.csv -o fitted.style": 500,
    **{
        f"run {study} -p dataset docs.csv": 1000
        for study in pipeline.STUDIES
        if study not in ("experiments", "finetuning")
    },
    "run experiments -p grid grid.yaml": 1000,
}
GRID = (
    "{models: HuggingFaceTB/SmolLM2-360M-Instruct, datasets: docs.csv, prompts: [baseline, absent, length]}"
)


def documents(count: int) -> pd.DataFrame:
    table = pd.DataFrame()
    for name, split in ((name, split) for name, splits in SOURCES.items() for split in splits):
        if len(table) < count:
            table = pd.concat([table, kpgen.load(name, split)], ignore_index=True)
    table = table.head(count)
    return table[["title", "abstract"]].assign(keywords=table["keyphrases"].map("; ".join))


def scripted(_, jobs, decoding, usage):
    """Replies of ten phrases, from a pool of 60 runs of the document's words in which some are popular."""
    for job in jobs:
        draw, words = random.Random(job.key), f"{job.chat.title} {job.chat.abstract}".split()
        starts = draw.choices(range(len(words)), k=60)
        pool = [" ".join(words[at : at + draw.randint(1, 3)]).strip('.,"') for at in starts]
        for number in job.numbers:
            phrases = draw.choices(pool, [1 / rank for rank in range(1, 61)], k=10)
            yield job, number, Sample(json.dumps(phrases), -40 * draw.random(), 50, "stop")


def prepare(table: pd.DataFrame, for_studies: bool) -> None:
    """Write the inputs into the working folder."""
    table.to_csv("docs.csv", index=False)
    Path("grid.yaml").write_text(GRID)
    docs = kpgen.load("docs.csv")
    with patch.object(LocalBackend, "draw", scripted):
        samples = kpgen.generate(docs, progress=False)
        others = [{"temperature": 0}, *({"prompt": name} for name in ("baseline", "absent", "length"))]
        for settings in others * for_studies:
            kpgen.generate(docs, progress=False, **settings)
    voted = kpgen.aggregate(samples, docs)
    for name, frame in {"docs": docs, "samples": samples, "voted": voted}.items():
        frame.to_pickle(f"{name}.pickle")
    save_samples(samples, "samples.jsonl")
    lists = voted.dropna(subset="phrase").groupby("id")["phrase"].agg(list).rename("keyphrases")
    lists.reset_index().to_json("predictions.jsonl", orient="records", lines=True)
    for name, part in {"first": slice(5), "last": slice(-5, None)}.items():
        lines = [";".join(phrases[part]) for phrases in lists[docs["id"]]]
        Path(f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")


def arguments(case: str) -> list[str]:
    """Python's arguments for a command, or for a call with the tables that it names."""
    if case in COMMANDS:
        return ["-m", "kpgen", *case.split(), *["--out", "runs"] * case.startswith("run")]
    tables = set(re.findall(r'(?<![\w"])(?:docs|samples|voted)\b', case))
    reads = [f"{name} = pd.read_pickle('{name}.pickle')" for name in tables]
    return [
        "-c",
        "; ".join(["import kpgen, pandas as pd", f"ENCODER = {ENCODER!r}", *reads, f"[kpgen.{case}]"]),
    ]


def cpu_of_children() -> float:
    return os.times().children_user + os.times().children_system


def timed(case: str, clock: Callable[[], float]) -> str:
    """Seconds from start to exit, and those of each notebook."""
    start = clock()
    done = subprocess.run([sys.executable, *arguments(case)], capture_output=True, text=True)
    seconds = clock() - start
    if done.returncode:
        sys.exit(f"{case} failed:\n{done.stderr}")
    notebooks = sorted(Path("runs").glob(f"{case.split()[1]}_*/*.ipynb")) if case.startswith("run") else []
    each = [json.loads(path.read_bytes())["metadata"]["papermill"]["duration"] for path in notebooks]
    return f"{seconds:.1f}" + (f" ({', '.join(f'{one:.1f}' for one in each)})" if len(each) > 1 else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "patterns", nargs="*", default=[""], help="only the cases that start with one of these"
    )
    parser.add_argument("--size", choices=["small", "large"], help="only this size")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a machine that is busy")
    options = parser.parse_args()
    clock = cpu_of_children if options.cpu else time.perf_counter
    cases = {
        case: large for case, large in (CALLS | COMMANDS).items() if case.startswith(tuple(options.patterns))
    }
    by_size = {} if options.size == "large" else {SMALL: list(cases)}
    for case, large in cases.items():
        if large and options.size != "small":
            by_size.setdefault(large, []).append(case)
    print("| Case | Documents | Seconds |\n|---|---|---|")
    for count, chosen in by_size.items():
        table = documents(count)
        with (
            TemporaryDirectory() as folder,
            chdir(folder),
            patch.dict(os.environ, KPGEN_CACHE=f"{folder}/cache"),
        ):
            prepare(table, for_studies=any(case.startswith("run") for case in chosen))
            for case in chosen:
                print(f"| `{case}` | {count:,} | {timed(case, clock)} |", flush=True)


if __name__ == "__main__":
    main()
