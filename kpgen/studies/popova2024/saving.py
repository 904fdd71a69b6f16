"""Leave a run's measures in its folder, so that later notebooks need not tag and rank again."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kpgen.studies.popova2024.measures import Measures

FILE = "measures.npz"


def save_measures(results: Sequence[Measures], folder: Path) -> None:
    headings = json.dumps([(m.label, m.paper_set, m.documents, list(m.values)) for m in results])
    np.savez(folder / FILE, *(np.stack(list(m.values.values())) for m in results), headings=headings)


def saved_measures(folder: Path) -> list[Measures]:
    """What `save_measures` left, or nothing."""
    if not (folder / FILE).exists():
        return []
    with np.load(folder / FILE) as saved:
        return [
            Measures(
                label, paper_set, documents, dict(zip(map(tuple, keys), saved[f"arr_{at}"], strict=True))
            )
            for at, (label, paper_set, documents, keys) in enumerate(json.loads(saved["headings"].item()))
        ]
