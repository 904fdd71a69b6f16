"""The rules on who may import whom, and on what the library leaves alone."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import kpgen

PACKAGE = Path(kpgen.__file__).parent
CORE = {"text", "corpus", "generation", "aggregation", "evaluation", "report"}
SHARED = {"", "names", "paths", "atomic"}


def imports():
    """Each import in the package: the importer's part, the imported name, and whether it is lazy."""
    for path in PACKAGE.rglob("*.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((part, prefix + alias.name, node not in tree.body) for alias in node.names)


def allowed(part, other, lazy):
    if other in SHARED or other in (part, "__version__"):
        return True
    if other == "studies":
        return part == "cli"
    if part in CORE:
        return other in CORE | {"readers"} or (lazy and other in ("engine", "servers"))
    return not (part in ("extraction", "styles") and other == "tagging")


def test_the_core_stands_alone_and_only_the_command_imports_the_studies():
    own = [(part, f"{name}.".split("."), lazy) for part, name, lazy in imports()]
    assert [
        (part, name) for part, name, lazy in own if name[0] == "kpgen" and not allowed(part, name[1], lazy)
    ] == []


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
    requirements = [
        *project["dependencies"],
        *(line for name in ("ray", "skos") for line in project["optional-dependencies"][name]),
    ]
    declared = {re.match(r"[\w-]+", line)[0].lower() for line in requirements}
    homes = packages_distributions()
    libraries = {name.partition(".")[0] for _, name, _ in imports()} - {"kpgen", *sys.stdlib_module_names}
    names = {name: {home.lower().replace("_", "-") for home in homes.get(name, [name])} for name in libraries}
    assert [name for name in sorted(libraries) if not names[name] & declared] == []


def test_documented_paths_work_after_a_plain_import_and_the_process_is_left_alone(tmp_path):
    (tmp_path / "a.csv").write_text("title,abstract,keywords\nBees,Bees fly.,bees\n")
    code = """
import csv, os, random, warnings
def state():
    return csv.field_size_limit(), random.getstate(), warnings.formatwarning, dict(os.environ)
before = state()
import kpgen
assert kpgen.text.cleaning.clean("a &amp; b").text == "a & b"
assert kpgen.evaluation.conventions.CONVENTIONS and kpgen.generation.generate.estimate
assert kpgen.evaluate({"0": ["bee"]}, kpgen.load("a.csv"))["all/f1@m"] == 100
assert not hasattr(kpgen.text, "nothing")
assert state() == before
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
