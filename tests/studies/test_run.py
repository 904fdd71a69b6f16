import json
import os
import runpy
import sys

import nbformat
import papermill
import pytest

from kpgen import paths
from kpgen.cli import main
from kpgen.studies import notebook, run

TOY = """
from pathlib import Path
from kpgen import paths
from kpgen.studies import notebook
from kpgen.studies.parameters import StudyParameters

class Parameters(StudyParameters):
    study = "generation"
    name: str = ""
    loops: bool = True
    convention: str = "standard"
"""
SETUP = "from toy import *\nnotebook.parameter_model = lambda study: Parameters\npaths.NOTEBOOKS = Path({!r})"
FIRST, LATER = 'name = ""\nloops = True', 'convention = "standard"\ndepth = 3'
DRAW = 'run.write("samples.txt").write_text(run.name)\nprint("x", file=open(run.folder.parent / "log", "a"))'
SCORE = 'run.write("seen.txt").write_text(repr([run.read("samples.txt").read_text(), convention, depth]))'


@pytest.fixture
def toy_study(tmp_path, monkeypatch):
    """Makes the generation study a notebook for each piece of code given."""
    (tmp_path / "toy.py").write_text(TOY)
    model = runpy.run_path(str(tmp_path / "toy.py"))["Parameters"]
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(run, "parameter_model", lambda study: model)
    monkeypatch.setattr(paths, "NOTEBOOKS", tmp_path / "{notebooks}")
    (paths.NOTEBOOKS / "generation").mkdir(parents=True)

    def write(*steps, first=FIRST, again=False):
        """`again` runs all the cells twice, as in JupyterLab."""
        for number, code in enumerate(steps):
            sources = [
                SETUP.format(str(paths.NOTEBOOKS)),
                f"{LATER if number else first}\nout = None\nparameters = notebook.parameters()",
                f"run = notebook.start('generation', parameters, continues={number > 0})",
                code,
            ]
            cells = list(map(nbformat.v4.new_code_cell, sources * (1 + again)))
            cells[1].metadata.tags = ["parameters"]
            kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
            written = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
            nbformat.write(written, paths.NOTEBOOKS / "generation" / f"{number}-step.ipynb")

    return write


def mill(number, **values):
    source = nbformat.read(notebook.notebooks("generation")[number], 4)
    papermill.execute_notebook(source, None, values, progress_bar=False)


def seen(out):
    return sorted(path.read_text() for path in out.glob("*/seen.txt"))


def test_an_edited_cell_holds_and_a_late_setting_reuses_the_earlier_stage(toy_study, tmp_path):
    toy_study(DRAW, SCORE, first='name = "edited"')
    for given in ([], ["-p", "convention", "other", "-p", "depth", "5"]):
        assert main(["run", *given, "--out", str(tmp_path)]) == 0
    assert seen(tmp_path) == ["['edited', 'other', 5]", "['edited', 'standard', 3]"]
    assert (tmp_path / "log").read_text() == "x\n"
    assert main(["run", "-p", "name", "given", "--out", str(tmp_path)]) == 0
    assert "['given', 'standard', 3]" in seen(tmp_path)


def test_under_papermill_a_later_stage_finds_its_run_and_accepts_earlier_settings(toy_study, tmp_path):
    toy_study(DRAW, SCORE, first='name = "edited"')
    mill(0, out=str(tmp_path), depth=4)
    mill(0, out=str(tmp_path), name="newer")
    mill(1, out=str(tmp_path), depth=4)
    mill(1, out=str(tmp_path), name="newer", convention="other")
    assert seen(tmp_path) == ["['edited', 'standard', 4]", "['newer', 'other', 3]"]
    with pytest.raises(papermill.PapermillExecutionError, match="Run the earlier notebooks"):
        mill(1, out=str(tmp_path), name="never run")


def test_what_later_cells_set_is_no_parameter_when_the_cells_run_again(toy_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toy_study(DRAW, SCORE + "\nname, count = 'a loop variable', 7", again=True)
    for path in notebook.notebooks("generation"):
        path.write_text(path.read_text().replace("out = None", "out = 'runs'"))
    mill(0)
    mill(1)
    assert seen(tmp_path / "runs") == ["['', 'standard', 3]"]


def test_a_cell_run_before_the_start_is_forgotten_when_all_run_again(toy_study, tmp_path):
    early = "orders = {}\ntry:\n    notebook.start('generation', parameters)\nexcept ValueError:\n    pass"
    toy_study(DRAW, first=f"out = {str(tmp_path)!r}", again=True)
    (path,) = notebook.notebooks("generation")
    source = nbformat.read(path, 4)
    source.cells[2:4] = [nbformat.v4.new_code_cell(early)]
    source.cells[4].source = source.cells[4].source.replace("out = None", "")
    papermill.execute_notebook(source, None, progress_bar=False)
    assert (tmp_path / "log").read_text() == "x\n"


def test_work_by_hand_neither_takes_another_runs_folder_nor_is_reused_by_the_command(toy_study, tmp_path):
    toy_study(DRAW, SCORE)
    assert main(["run", "-p", "depth", "5", "--out", str(tmp_path)]) == 0
    mill(1, out=str(tmp_path))
    assert seen(tmp_path) == ["['', 'standard', 3]", "['', 'standard', 5]"]

    unsaved = nbformat.read(notebook.notebooks("generation")[0], 4)
    unsaved.cells[-1].source = "run.write('samples.txt').write_text('an experiment')"
    papermill.execute_notebook(unsaved, None, {"out": str(tmp_path), "depth": 5}, progress_bar=False)
    assert main(["run", "-p", "depth", "6", "--out", str(tmp_path)]) == 0
    assert "['', 'standard', 6]" in seen(tmp_path)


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


def test_a_misspelt_name_fails_before_any_work(toy_study, tmp_path, capsys):
    toy_study("pass")
    with pytest.raises(papermill.PapermillExecutionError, match="Did you mean 'loops'"):
        mill(0, loop=False, out=str(tmp_path / "out"))
    assert main(["run", "-p", "loop", "false", "--out", str(tmp_path / "out")]) == 1
    assert "Did you mean 'loops'" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_all_gives_each_study_the_names_it_knows():
    with pytest.warns(UserWarning, match="has no parameter") as notes:
        generation, experiments, *_ = run.plan("all", {"limit": "3", "dry_run": "true"})
    assert (generation.given, experiments.given) == ({"limit": 3}, {"dry_run": True})
    assert "experiments has no parameter limit" in str(notes[1].message)


@pytest.mark.parametrize("study", run.STUDIES)
def test_notebooks_list_their_studys_defaults_and_have_no_outputs(study):
    model, listed = notebook.parameter_model(study), set()
    for path in notebook.notebooks(study):
        defaults = notebook.listed_in(path)
        settings = {name: defaults[name] for name in defaults if name in model.model_fields}
        assert model.check(settings).folder == model.check({}).folder, path.name
        assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells), path.name
        listed |= set(defaults)
    assert listed >= set(model.model_fields)
