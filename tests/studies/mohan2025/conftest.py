import json
from random import Random

import pytest
import yaml

from kpgen.generation.backend import Sample
from kpgen.generation.samples import samples_table
from kpgen.studies.experiments import Parameters
from kpgen.studies.mohan2025 import experiment, stages


@pytest.fixture
def calls(monkeypatch):
    """Put a scripted model behind the studies, and return the list of its calls.

    A sample has each gold phrase with a chance of a half, and three wrong phrases of its own.
    """
    made = []

    def generate(docs, model, prompt, n, temperature, seed, search, **settings):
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
        samples = samples_table(rows)
        samples.attrs["temperature"] = 1.0 if model == "reasoning" else temperature
        return samples

    monkeypatch.setattr(experiment, "generate", generate)
    monkeypatch.setattr(stages, "generate", generate)
    return made


@pytest.fixture
def grid_file(tmp_path):
    def write(**settings):
        path = tmp_path / "grid.yaml"
        path.write_text(yaml.safe_dump({"models": ["small"], "datasets": ["sample"], **settings}))
        return str(path)

    return write


@pytest.fixture
def study(grid_file, tmp_path):
    def make(dry_run=False, **settings):
        run = Parameters(grid=grid_file(**settings), dry_run=dry_run, out=str(tmp_path))
        run.folder.mkdir(exist_ok=True)
        return experiment.Experiment(run)

    return make


@pytest.fixture
def finished(study, calls):
    def run(**settings):
        made = study(**settings)
        made.generate()
        made.score()
        return made

    return run
