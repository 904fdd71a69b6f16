"""Run the studies that the docs report, and write figures/ from their runs.

python benchmarks/figures.py [FOLDER | FOLDER=DATASET]...

Each folder of figures/ gets a run's tables and figures, and its executed notebooks without benchmark
text, progress bars or local paths. Samples come from the store, or are drawn. `records` needs a
collection's file, as in `records=export.ris`, and is skipped without one.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from kpgen import paths
from kpgen.names import check_name
from kpgen.studies import run

FIGURES = Path(__file__).resolve().parents[1] / "figures"
DATA = Path(os.environ.get("KPGEN_DATA", "")).expanduser().absolute()
LLAMA = "predictions/inspec.test.llama3.jsonl.gz"  # docs/finetuning.md says where it is from
# Each folder of figures/, with its study and parameters.
RUNS: dict[str, tuple[str, dict[str, Any]]] = {
    "generation": ("generation", {"dataset": "inspec", "limit": 100, "ranker": "best"}),
    "generation-baseline": ("generation", {"dataset": "inspec", "prompt": "baseline"}),
    "experiments": ("experiments", {"grid": "laptop", "encoder": "sentence-transformers/all-MiniLM-L6-v2"}),
    "experiments-sample": ("experiments", {}),
    "extraction": ("extraction", {"dataset": "all", "model": None}),
    "selection": ("selection", {"dataset": "inspec", "style": "author", "limit": 100, "train_limit": 96}),
    "records": ("records", {"dataset": None, "limit": 2000}),
    "extending": ("extending", {}),
    "errors": ("errors", {}),
    "finetuning": (
        "finetuning",
        {"dataset": "inspec", "limit": 100, "style": "reader", "systems": f"Llama-3 8B={DATA / LLAMA}"},
    ),
}
RESULTS = (".tex", ".pdf", ".png")  # each with the CSV or text file of its name, unlike a stage's own files
QUOTING = ("table9", "table10")  # these show whole documents, so they come from the embedded sample alone


def publish(folder: Path, target: Path, on_sample: bool) -> None:
    """Copy the tables, figures and notebooks of the run in `folder` to `target`."""
    target.mkdir(parents=True, exist_ok=True)
    for result in [path for path in folder.rglob("*") if path.suffix in RESULTS]:
        for path in result.parent.glob(f"{result.stem}.*") if on_sample or result.stem not in QUOTING else ():
            shutil.copyfile(path, target / path.name)
    for path in folder.glob("*.ipynb"):
        nbformat.write(for_browsing(nbformat.read(path, 4), on_sample), target / path.name)
    for path in target.glob("*.ipynb"):
        mend_links(path, RUNS[target.name][0])


def mend_links(path: Path, study: str) -> None:
    """A link to a notebook that has no executed copy leads to its source."""

    def mended(link: re.Match[str]) -> str:
        if (path.parent / link[0]).exists():
            return link[0]
        return os.path.normpath(f"../../notebooks/{study}/{link[0]}")

    path.write_text(re.sub(r"(?<=\]\()[\w./-]+\.ipynb", mended, path.read_text("utf-8")), "utf-8")


def for_browsing(notebook: Any, on_sample: bool) -> Any:
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        cell.source = cell.source.replace(str(DATA / LLAMA), f"$KPGEN_DATA/{LLAMA}")
        cell.metadata = {"tags": tags} if tags else {}  # the rest is timings
        if "injected-parameters" in tags:
            cell.source = re.sub(r'"/[^"]*/', '"', cell.source).rstrip()  # a file keeps only its name
        if cell.cell_type == "code":
            shown = [] if "shows-text" in tags and not on_sample else cell.outputs
            cell.outputs = [output for output in shown if output.get("name") != "stderr"]
    text = nbformat.writes(notebook)
    for local in (FIGURES.parent, paths.cache(), Path.home(), Path(tempfile.gettempdir())):
        if f"{local}/" in text:
            raise ValueError(f"an executed notebook shows a path under {local}.")
    return notebook


if __name__ == "__main__":
    wanted = [argument.partition("=")[::2] for argument in sys.argv[1:] or RUNS]
    for name, dataset in [(check_name("folder", name, RUNS), dataset) for name, dataset in wanted]:
        study, values = RUNS[name]
        if not (dataset or values.get("dataset", "sample")):
            print(f"Skipped {name}, which needs a file of records: {name}=FILE.", file=sys.stderr)
            continue
        (plan,) = run.plan(study, values | ({"dataset": dataset} if dataset else {}))
        run.execute(plan)
        publish(plan.parameters.folder, FIGURES / name, on_sample=not plan.given)
