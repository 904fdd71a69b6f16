"""The length and number of gold and generated phrases, with intervals over documents."""

import numpy as np
import pandas as pd

from kpgen.evaluation import resampling
from kpgen.evaluation.statistics import describe
from kpgen.studies.mohan2025.phrases import Collection

LENGTHS = ("1", "2", "3", "4", "5+")


def phrase_profile(collection: Collection, convention: str) -> pd.DataFrame:
    """For each source, the percentage of its phrases of each length and its phrases of each kind a list."""
    rows = []
    for source, docs, samples in collection.sources():
        found = describe(docs, samples, convention)
        lists = (docs if samples is None else samples)["id"].value_counts()
        phrases = found["id"].value_counts().reindex(lists.index, fill_value=0)
        words = found["words"].clip(1, len(LENGTHS))
        # Each bar is the ratio of two counts, both summed over documents.
        bars = {("length", name): (words == n, phrases / 100) for n, name in enumerate(LENGTHS, 1)}
        bars |= {
            ("count", "present"): (found["present"], lists),
            ("count", "absent"): (~found["present"], lists),
        }
        for (panel, group), (chosen, per) in bars.items():
            counts = found["id"][chosen].value_counts().reindex(lists.index, fill_value=0)
            terms = np.column_stack([counts, per]).astype(float)
            value = float(resampling.ratio(*terms.sum(axis=0)))
            resampled = resampling.ratio(*resampling.bootstrap(np.stack([terms, terms], axis=-1)).T)
            rows.append((source, panel, group, value, *resampling.interval(resampled)))
    return pd.DataFrame(rows, columns=["source", "panel", "group", "value", "low", "high"])
