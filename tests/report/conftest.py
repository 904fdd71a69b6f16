import shutil
import subprocess

import pytest


@pytest.fixture
def pdflatex(tmp_path):
    """Compile a document body with the given packages, and return the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def compile_body(body, packages="booktabs,graphicx,xcolor"):
        preamble = f"\\documentclass{{article}}\\usepackage{{{packages}}}"
        source = f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}"
        (tmp_path / "page.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
        return done.stdout

    return compile_body
