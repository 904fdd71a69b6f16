"""Compare recipes on held-out documents: python benchmarks/style_designs.py WORK [NAME...]

WORK is the folder in which rebuild_styles.py left its documents. The designs are trained at once, each in a
process of its own, since one alone leaves a GPU mostly idle. No test split is scored.
"""

import os
import sys
from multiprocessing import get_context
from pathlib import Path

os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # the usual check starts CUDA, which forbids forking

import numpy as np
import pandas as pd
from rebuild_styles import english_description
from sklearn.metrics import average_precision_score
from style_data import Corpus
from style_network import train
from style_training import Recipe

from kpgen.styles.probabilities import calibration, expected_f1_cut, sigmoid

FIELDS = {
    "computing": ["acm-cr", "openreview", "krapivin-rest", "kp20k"],
    "life sciences": ["elife"],
    "neuroscience": ["neuroscience"],
    "theses": ["theses"],
    "zoology": ["pensoft"],
    "biomedicine": ["kpbiomed-more"],  # never trained on
    "indexers": ["inspec"],  # the reader style, which is not in the mean
}
# Each changes one thing in the first.
DESIGNS = {
    "base": {},
    "long": {"steps": 20000},
    "three-layers": {"layers": 3},
    "six-layers": {"layers": 6},
    "e5": {"encoder": "intfloat/e5-small-v2"},
    "wide-head": {"width": 192},
    "more-masking": {"masked": 0.2},
    "no-probe-loss": {"words": 0},
}


def scores(corpus, found):
    """By field: average precision, and F1 over all candidates, without and with the collection's counts."""
    examples = [one for one in corpus.examples if corpus.docs.at[one.row, "split"] == "validation"]
    sources, gold = corpus.docs["source"][found["documents"]].to_numpy(), [one.gold for one in examples]
    table = {}
    for column, label in {"logits": "F1", "in_collection": "F1 after learning"}.items():
        logits = np.split(found[column].astype(float), found["sizes"][:-1, 0].cumsum())
        for field, members in FIELDS.items():
            own = np.flatnonzero(np.isin(sources, members))
            joined, flags = (np.concatenate([column[at] for at in own]) for column in (logits, gold))
            slope, shift = calibration(joined, flags)
            rates = np.mean([_rates(sigmoid(slope * logits[at] + shift), gold[at]) for at in own], axis=0)
            table[label, field] = 200 / (1 / rates).sum()
            if column == "logits":
                table["AP", field] = 100 * average_precision_score(flags, joined)
    table = pd.Series(table).unstack()
    return table.assign(mean=table.drop(columns="indexers").mean(axis=1)).round(2)


def _rates(chances, gold):
    order = np.argsort(-chances)[:30]
    count = expected_f1_cut(chances[order])
    hits = gold[order[:count]].sum()
    return hits / count, hits / max(gold.sum(), 1)


def try_design(corpus, work, name):
    recipe = Recipe(**DESIGNS[name])
    corpus.description = english_description(recipe)  # these encoders share their tokens
    found = train(corpus, recipe, "auto", work, name, with_bank=False)
    print(f"{name}\n{scores(corpus, found).to_string()}", flush=True)


def try_designs(corpus, work, names):
    runs = [get_context("fork").Process(target=try_design, args=(corpus, work, name)) for name in names]
    for run in runs:
        run.start()
    for run in runs:
        run.join()


if __name__ == "__main__":
    work = Path(sys.argv[1])
    docs = pd.read_json(work / "documents.jsonl", lines=True, dtype=False)
    try_designs(Corpus(docs, english_description(Recipe()), os.cpu_count()), work, sys.argv[2:] or DESIGNS)
