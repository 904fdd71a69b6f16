"""Time and memory of reading and cleaning, on Inspec's abstracts repeated in each format.

python benchmarks/reading.py [RECORDS]
"""

import csv
import json
import sys
import time
import tracemalloc
from collections import deque
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import kpgen
from kpgen.corpus.documents import readable
from kpgen.corpus.files import read_records

LINES = {
    "ris": "TY  - JOUR\nID  - {id}\nTI  - {title}\nAB  - {abstract}\nKW  - {keywords}\nER  - \n\n",
    "nbib": "PMID- {id}\nTI  - {title}\nAB  - {abstract}\nOT  - {keywords}\n\n",
}


def write(path: Path, count: int) -> None:
    docs = islice(cycle(kpgen.load("inspec", "train").itertuples()), count)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, ["id", "title", "abstract", "keywords"])
        if path.suffix == ".csv":
            table.writeheader()
        for at, doc in enumerate(docs):
            record = {"id": at, "title": doc.title, "abstract": doc.abstract}
            record["keywords"] = "; ".join(doc.keyphrases)
            if path.suffix == ".csv":
                table.writerow(record)
            elif path.suffix == ".jsonl":
                file.write(json.dumps(record) + "\n")
            else:
                file.write(LINES[path.suffix[1:]].format_map(record))


def main(count: int = 50_000) -> None:
    with TemporaryDirectory() as folder:
        for kind in ("csv", "jsonl", *LINES):
            write(path := Path(folder, f"records.{kind}"), count)
            start = time.process_time()
            docs = kpgen.load(path)
            rate = count / (time.process_time() - start)
            tracemalloc.start()
            deque(read_records(path), maxlen=0)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            size = path.stat().st_size
            print(
                f"{kind}: {size / 1e6:.0f} MB, {rate:,.0f} records/s, {peak / 1e6:.0f} MB held when streamed"
            )
    start = time.process_time()
    readable(docs)
    print(f"cleaning: {(time.process_time() - start) / count * 1e3:.3f} ms a record")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
