import json
import runpy
import sys

import nbformat
import papermill
import pytest

from kpgen import paths
from kpgen.cli import main
from kpgen.studies import run as pipeline

TOY = """
from kpgen.studies.parameters import StudyParameters

class Parameters(StudyParameters):
    study = "generation"
    name: str = ""
    loops: bool = True
"""
START = (
    "from kpgen.studies.notebook import start\nfrom toy import Parameters\nrun = start(Parameters, globals())"
)


@pytest.fixture
def toy_study(tmp_path, monkeypatch):
    """Makes the generation study a notebook for each piece of code given."""
    (tmp_path / "toy.py").write_text(TOY)
    model = runpy.run_path(str(tmp_path / "toy.py"))["Parameters"]
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(pipeline, "parameter_model", lambda study: model)
    monkeypatch.setattr(paths, "NOTEBOOKS", tmp_path / "{notebooks}")
    (paths.NOTEBOOKS / "generation").mkdir(parents=True)

    def write(*steps):
        for number, code in enumerate(steps):
            cells = [
                nbformat.v4.new_code_cell(cell)
                for cell in ('name = ""\nloops = True\nout = None', START, code)
            ]
            cells[0].metadata.tags = ["parameters"]
            kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
            notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
            nbformat.write(notebook, paths.NOTEBOOKS / "generation" / f"{number}-step.ipynb")

    return write


def test_values_reach_this_python_unharmed_and_only_progress_is_shown(
    toy_study, tmp_path, monkeypatch, capfd
):
    theirs = tmp_path / "jupyter" / "kernels" / "python3"
    theirs.mkdir(parents=True)
    (theirs / "kernel.json").write_text(json.dumps({"argv": ["another-python"], "display_name": "Theirs"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    toy_study(
        "import json, sys\nprint('a long table')\nprint('50%', file=sys.stderr)\n"
        "(run.folder / 'seen.json').write_text(json.dumps([run.name, run.loops, sys.executable]))"
    )
    out = tmp_path / "{résultats} 1"
    assert main(["run", "-p", "name", "2503.00590", "-p", "loops", "false", "--out", str(out)]) == 0

    (folder,) = out.iterdir()
    assert json.loads((folder / "seen.json").read_text()) == ["2503.00590", False, sys.executable]
    assert (folder / "0-step.ipynb").is_file()
    assert capfd.readouterr() == (
        f"Results of generation are in {folder}\n",
        "[1/1] generation/0-step.ipynb\n50%\n",
    )


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise ValueError('no such model')", "ValueError: no such model"),
        ("import os; os._exit(1)", "Python died"),
    ],
)
def test_a_failing_cell_is_a_short_message_and_stops_the_study(toy_study, tmp_path, capfd, code, message):
    toy_study(code, "pass")
    assert main(["run", "--out", str(tmp_path / "out")]) == 1
    out, err = capfd.readouterr()
    assert out == ""
    assert message in err
    assert len(err.splitlines()) <= 3
    assert [path.name for path in (tmp_path / "out").glob("*/*.ipynb")] == ["0-step.ipynb"]


def test_plain_papermill_cannot_inject_a_misspelt_name(toy_study):
    toy_study("pass")
    notebook = nbformat.read(pipeline.notebooks("generation")[0], 4)
    with pytest.raises(papermill.PapermillExecutionError, match="Did you mean 'loops'"):
        papermill.execute_notebook(notebook, None, {"loop": False}, progress_bar=False)


def test_all_gives_each_study_the_names_it_knows():
    with pytest.warns(UserWarning, match="has no parameter") as notes:
        generation, experiments, *_, extraction = pipeline.plan("all", {"limit": "3", "dry_run": "true"})
    assert (generation.limit, experiments.dry_run, extraction.limit) == (3, True, 3)
    assert "experiments has no parameter limit" in str(notes[1].message)
    with pytest.raises(ValueError, match="Did you mean 'limit'"):
        pipeline.plan("all", {"limt": "3"})


@pytest.mark.parametrize("study", pipeline.STUDIES)
def test_notebooks_open_with_their_studys_defaults_and_have_no_outputs(study):
    model = pipeline.parameter_model(study)
    assert pipeline.notebooks(study)
    for path in pipeline.notebooks(study):
        cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        defaults = {}
        exec(cells[0].source, {}, defaults)
        assert set(papermill.inspect_notebook(path)) == set(defaults) == set(model.model_fields), path.name
        assert model.check(defaults).folder == model.check({}).folder, path.name
        assert "start(Parameters, globals())" in cells[1].source, path.name
        assert not any(cell.outputs for cell in cells), path.name
