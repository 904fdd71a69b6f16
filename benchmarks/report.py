"""Time the HTML report: writing it, and opening and searching it in Chromium.

    python benchmarks/report.py 5000 50000

The records are KP20k's test abstracts, numbered and repeated as often as needed, with their gold as phrases.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from measuring import peak_gib
from playwright.sync_api import sync_playwright

import kpgen
from kpgen.tagging.overview import Overview

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
QUERY = "neural network control"
# Milliseconds from a change in the search box to the finished layout.
TYPE = """text => {
  const box = document.getElementById("search"), start = performance.now();
  box.value = text;
  box.dispatchEvent(new Event("input"));
  document.body.offsetHeight;
  return performance.now() - start;
}"""


def write(records: int, path: Path) -> str:
    docs = kpgen.load("kp20k", limit=1000)
    began = time.process_time()
    overview = Overview("KP20k", "the gold")
    for start in range(0, records, len(docs)):
        part = docs.head(records - start)
        ids = [str(start + row) for row in range(len(part))]
        part = part.assign(id=ids, title=part["title"] + " " + ids, year=2000 + part.index % 25)
        overview.add(part, part)
    size = overview.save(path).stat().st_size / 1e6
    peak = 1024 * peak_gib()
    return f"{size:.1f} MB, written in {time.process_time() - began:.1f} s with a peak of {peak:.0f} MB"


def browse(path: Path) -> str:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        opens = []
        for _ in range(3):
            page.goto(path.as_uri())
            opens.append(page.evaluate("performance.getEntriesByType('navigation')[0].domInteractive") / 1000)
        page.wait_for_timeout(2000)  # as long as it takes to reach for the search box
        keys = [page.evaluate(TYPE, QUERY[:length]) for length in range(1, len(QUERY) + 1)]
    median = statistics.median
    return f"opens in {median(opens):.1f} s; a key takes {median(keys):.0f} ms, at most {max(keys):.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+", help="numbers of records, smallest first")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.html"
        for records in parser.parse_args().sizes:
            print(f"{records:,} records: {write(records, report)}; {browse(report)}", flush=True)
