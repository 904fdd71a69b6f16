"""Time the map and the report: what they add to `kpgen tag`, and opening and searching the page in Chromium.

    python benchmarks/report.py exports/*.ris --records 5000 50000 --tagged 1000

Each size takes that many distinct records with keywords from the files, and runs `tag_files` on them with
and without a map and a report. The keywords stand in for a style's phrases, so that the difference is not
lost in the time of tagging. That is measured apart, with the default style. Times are CPU seconds.
"""

import argparse
import re
import shutil
import statistics
import tempfile
import time
import warnings
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from measuring import fresh, peak_gib
from playwright.sync_api import sync_playwright

import kpgen
from kpgen.tagging.tag import Tagger
from kpgen.tagging.tagged import Phrase, Tagged
from kpgen.text.stemming import stem

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
WORD = re.compile(r"[^\W_]+")
QUERIES = ["a", "neural", "neural network control", '"clinical trial"', "learn*", "AI", "zebrafish"]
FILTER = "filter => { go(filter); return document.body.offsetHeight; }"  # up to the finished layout


def collect(files: list[str], sizes: list[int], folder: Path) -> None:
    docs = pd.concat(map(kpgen.load, files)).reindex(columns=["title", "abstract", "year", "keyphrases"])
    docs = docs[docs["keyphrases"].map(bool)].drop_duplicates("title").sample(frac=1, random_state=0)
    if len(docs) < max(sizes):
        raise SystemExit(f"the files have only {len(docs):,} distinct records with keywords.")
    for size in sizes:
        part = docs.head(size).assign(id=range(size))
        part.to_json(folder / f"{size}.jsonl", orient="records", lines=True)


def keywords(_: Tagger, docs: pd.DataFrame) -> list[Tagged]:
    for text in docs["title"] + " " + docs["abstract"]:
        for word in WORD.findall(text.lower()):
            stem(word)  # as a style does, which leaves the stems for the report to reuse
    return [Tagged([Phrase(text, 1, True) for text in own], [True] * len(own)) for own in docs["keyphrases"]]


def run(source: Path, extras: bool, each=keywords) -> tuple[float, float]:
    outputs = {"report": source.with_suffix(".html"), "map": source.with_suffix("")} if extras else {}
    began = time.process_time()
    with patch.object(Tagger, "each", each), warnings.catch_warnings(action="ignore"):
        kpgen.tag_files(source, source.with_suffix(".csv"), progress=False, **outputs)
    return time.process_time() - began, 1024 * peak_gib()


def tagging_rate(source: Path) -> float:
    """Seconds a record, without start-up."""
    docs = kpgen.load(source)
    kpgen.tag(docs.head(5))
    return run(source, False, Tagger.each)[0] / len(docs)


def browse(path: Path) -> str:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        def cost(**wanted: str) -> float:
            before = busy()
            page.evaluate(FILTER, wanted)
            return 1000 * (busy() - before)

        page.goto(path.as_uri(), timeout=0)
        opens = busy()
        while not page.evaluate("Boolean(records.at(-1).folded)"):  # done while the reader looks at the map
            page.wait_for_timeout(500)
        ready = busy()
        searches = [cost(q=query) for query in QUERIES]
        click = cost(q="", phrase=page.get_attribute(".map g", "data-phrase"))
    return (
        f"opens in {opens:.1f} s and has its search ready after {ready:.1f} s; a search takes "
        f"{statistics.median(searches):.0f} ms, at most {max(searches):.0f}, and a click {click:.0f} ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="files of records with keywords")
    parser.add_argument("--records", type=int, nargs="+", default=[5000], help="sizes of collection")
    parser.add_argument("--tagged", type=int, default=0, help="records on which to time the default style")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fresh(collect, arguments.files, [*arguments.records, arguments.tagged], folder)
        rate = arguments.tagged and fresh(tagging_rate, folder / f"{arguments.tagged}.jsonl")
        if rate:
            print(f"The default style takes {1000 * rate:.0f} ms a record.", flush=True)
        for size in arguments.records:
            source, page = folder / f"{size}.jsonl", folder / f"{size}.html"
            (without, base), (whole, peak) = (fresh(run, source, extras) for extras in (False, True))
            share = f" ({(whole - without) / (rate * size):.1%} of that)" if rate else ""
            print(f"{size:,} records: adds {whole - without:.1f} s{share} and {peak - base:.0f} MB of memory")
            print(f"  The page of {page.stat().st_size / 1e6:.0f} MB {browse(page)}", flush=True)
