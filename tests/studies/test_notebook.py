import json

import pytest

from kpgen.studies.notebook import start
from kpgen.studies.parameters import StudyParameters

DEFAULTS = "limit = None\nloops = True\nout = None"
START = "from kpgen.studies.notebook import start\nrun = start(Toy, globals())"


class Toy(StudyParameters):
    study = "toy"
    limit: int | None = None
    loops: bool = True


def after(cells, out):
    """The namespace of a kernel that has run these cells, and is now running START."""
    namespace = {"In": ["", *cells, START]}
    for cell in cells:
        if cell != START and "!!" not in cell:
            exec(cell, namespace)
    return namespace | {"out": str(out)}


def test_checked_values_replace_the_raw_ones_and_are_recorded(tmp_path):
    namespace = after([DEFAULTS, 'loops = "false"'], tmp_path)
    run = start(Toy, namespace)
    assert run.loops is namespace["loops"] is False
    assert json.loads((run.folder / "parameters.json").read_text()) == {"limit": None, "loops": False}


@pytest.mark.parametrize(
    "cells",
    [
        [DEFAULTS, "# Parameters\nlimt = 5"],
        [DEFAULTS, "# Parameters\nlimt = 5\nloops = False"],
        [DEFAULTS, START, DEFAULTS.replace("limit", "limt")],
        [DEFAULTS + "\nlimt: int = 5", START],
    ],
    ids=["injected", "injected with another", "edited in JupyterLab", "run again unmended"],
)
def test_a_misspelt_name_fails_before_a_folder_is_made(tmp_path, cells):
    with pytest.raises(ValueError, match="no parameter called 'limt'"):
        start(Toy, after(cells, tmp_path))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "cells",
    [
        [DEFAULTS + "\nlimt = 5", START, DEFAULTS + "\nlimit = 5"],
        [DEFAULTS + "\nlimit = 5", START, "docs = [1]", "not Python!!"],
    ],
    ids=["mended", "after later cells"],
)
def test_what_earlier_cells_left_in_jupyterlab_is_no_error(tmp_path, cells):
    assert start(Toy, after(cells, tmp_path)).limit == 5
