import json
import warnings
from random import Random
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat
import pytest
import yaml

import kpgen
from kpgen.generation.backend import Sample
from kpgen.generation.samples import samples_table
from kpgen.report import plotting
from kpgen.studies import notebook


@pytest.fixture
def calls(monkeypatch):
    """Put a scripted model behind `kpgen.generate`, and return the list of its calls.

    A sample has each gold phrase with a chance of a half, and three wrong phrases of its own.
    """
    made = []

    def generate(docs, model, prompt, n, temperature, seed, search="sample", **settings):
        made.append({"model": model, "n": n, "temperature": temperature, "docs": docs, **settings})
        if model == "broken":
            raise OSError("out of memory")
        rows = []
        for id_, gold, text in zip(docs["id"], docs["keyphrases"], docs["abstract"], strict=True):
            for number in range(n if temperature or search == "beam" else 1):
                random = Random(f"{model} {prompt} {temperature} {seed} {search} {id_} {number}")
                phrases = [phrase for phrase in gold if random.random() < 0.5]
                phrases += [*random.sample(text.split(), 2), f"wrong {number}"]
                random.shuffle(phrases)
                rows.append((id_, number, Sample(json.dumps(phrases), -random.random(), 9, "stop")))
        table = samples_table(rows).assign(temperature=1.0 if model == "reasoning" else temperature)
        table.attrs["prompt"] = {"name": prompt or ("own" if model == "tuned" else "topics"), "user": ""}
        return table

    monkeypatch.setattr(kpgen, "generate", generate)
    return made


@pytest.fixture
def grid_file(tmp_path):
    def write(**settings):
        path = tmp_path / "grid.yaml"
        path.write_text(yaml.safe_dump({"models": ["small"], "datasets": ["sample"], **settings}))
        return str(path)

    return write


@pytest.fixture
def figures(monkeypatch):
    """Each figure that a notebook saves, by name. Rendering them would take most of a test's time."""
    saved = {}
    monkeypatch.setattr(plotting, "save", lambda figure, stem: saved.update({stem.name: figure}))
    return saved


@pytest.fixture
def play(tmp_path, figures):
    """Run some of a study's notebooks as papermill would, but in this process. Gives the last one's names."""

    def run(study, steps=slice(None), **injected):
        for path in notebook.notebooks(study)[steps]:
            names = {}
            for cell in nbformat.read(path, 4).cells:
                if "parameters" in cell.metadata.get("tags", ()):
                    (file := tmp_path / f"{study}-{path.stem}.py").write_text(cell.source)
                    exec(compile(cell.source, file, "exec"), names)
                    names |= injected | {"out": str(tmp_path / "runs")}
                elif cell.cell_type == "code":
                    exec(cell.source, names)
        return SimpleNamespace(**names)

    with plt.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "More than 20 figures")
        yield run
    plt.close("all")


@pytest.fixture
def own_systems(write):
    """Two functions and a file with the sample's gold, under labels that LaTeX and file names dislike."""
    code = write("mine.py", "def first(lists):\n    return lists[0]\n\ndef nothing(lists):\n    return []\n")
    lines = kpgen.load("sample")[["id", "keyphrases"]].to_json(orient="records", lines=True)
    return {
        "_R&D $1$ 50%": f"{code}:first",
        "_r/d #1 {50}": f"{code}:nothing",
        "An oracle with a name as long as a sentence": str(write("oracle.jsonl", lines)),
    }
