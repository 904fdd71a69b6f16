"""The numbers that the papers print, and how they are marked beside ours."""

import pandas as pd

from kpgen.names import named
from kpgen.paths import BUNDLED

PAPER_A = "Mohan et al. (2025)"
PAPER_B = "Popova et al. (2024)"


def published(name: str) -> pd.DataFrame:
    """One file of `data/published/`, such as "paper_a_scores", with a row for each printed number."""
    files = {path.stem: path for path in sorted((BUNDLED / "published").glob("*.csv"))}
    return pd.read_csv(named("published table", name, files))


def marked(label: str) -> str:
    """The heading of numbers that are a paper's and not ours. It is plain text, so a CSV file keeps it."""
    return f"{label} (published)"
