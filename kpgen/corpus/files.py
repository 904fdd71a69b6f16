"""Read a user's file of documents: JSON Lines, CSV or TSV, gzipped or not."""

import csv
from pathlib import Path

import pandas as pd

from kpgen.corpus.jsonl import read_jsonl, read_lines


def read_table(path: Path) -> pd.DataFrame:
    return pd.DataFrame(list(read_jsonl(path)), dtype=object).infer_objects()
