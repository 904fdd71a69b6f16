import signal
import subprocess
import sys
import threading

import nbformat
import pytest

CELL = """import kpgen
texts = [f"Tides {i}. The sea rises." for i in range(20)]
kpgen.generate(texts, "small", n=1, backend="openai", progress=False)"""
RUN = """import asyncio, pathlib, signal, sys
from kpgen.studies import run
async def slowly(self, *options, shut_down=run.AsyncKernelManager.shutdown_kernel):
    await shut_down(self, *options)
    await asyncio.sleep(1.2)  # as on a busy machine: nbclient looks for the kernel every second
run.AsyncKernelManager.shutdown_kernel = slowly
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
try:
    run._execute(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), {})
except KeyboardInterrupt:
    sys.exit(130)"""


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C is no signal there")
def test_ctrl_c_in_a_study_keeps_the_answers_in_flight(mock, tmp_path):
    in_flight, heard = threading.Barrier(8 + 1, timeout=100), threading.Event()

    def respond(request):
        if not mock.is_about(request, 0):  # the first goes alone
            in_flight.wait()
            heard.wait(30)
        return mock.answer(request)

    mock.respond = respond
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [nbformat.v4.new_code_cell(CELL)]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / "a.ipynb"
    )
    (tmp_path / "run").mkdir()
    command = [sys.executable, "-c", RUN, tmp_path / "a.ipynb", tmp_path / "run"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as study:
        in_flight.wait()
        study.send_signal(signal.SIGINT)
        assert any("Waiting up to" in line for line in study.stderr)
        heard.set()
        assert study.stderr.read() == "" and study.wait() == 130
    [stored] = (tmp_path / "cache").rglob("*.jsonl")
    assert stored.read_text().count('"finish"') == len(mock.requests) == 1 + 8
