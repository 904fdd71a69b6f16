"""Compare heads for `author` on held-out documents: python benchmarks/style_designs.py WORK [NAME...]

WORK is the folder in which rebuild_styles.py left its documents and states. No test split is scored.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from rebuild_styles import READER
from sklearn.metrics import average_precision_score
from style_data import Corpus
from style_frozen import FrozenNetwork, FrozenRecipe, States, wanted

from kpgen.styles.encoder import loaded_encoder
from kpgen.styles.head import Described
from kpgen.styles.probabilities import calibration, expected_f1_cut, sigmoid

FIELDS = {
    "computing": ["acm-cr", "openreview", "krapivin-rest"],
    "life sciences": ["elife"],
    "neuroscience": ["neuroscience"],
    "theses": ["theses"],
    "zoology": ["pensoft"],
    "biomedicine, never trained on": ["kpbiomed-more"],
}
# Each changes one thing in the first.
DESIGNS = {
    "base": {},
    "another seed": {"seed": 1},
    "wide": {"width": 192},
    "longer": {"epochs": 6},
    "no dropout": {"dropout": 0},
    "more dropout": {"dropout": 0.25},
    "a third of the documents": {"every": 3},
    "without zoology": {"without": "pensoft"},
}


def scores(network):
    """By field: average precision, and F1 over all candidates, without and with the collection's counts."""
    corpus, rows = network.corpus, network.validation
    examples = [corpus.examples[row] for row in rows]
    sources, gold = (
        corpus.docs["source"][[one.row for one in examples]].to_numpy(),
        [one.gold for one in examples],
    )
    states, table = [network.states[[row]] for row in rows], {}
    for setting, label in enumerate(["F1", "F1 after learning"]):
        logits = network.head.logits(
            states, [Described(one.passage, one.features[setting]) for one in examples]
        )
        for field, members in FIELDS.items():
            own = np.flatnonzero(np.isin(sources, members))
            joined, flags = (np.concatenate([column[at] for at in own]) for column in (logits, gold))
            slope, shift = calibration(joined.astype(float), flags)
            rates = np.mean([_rates(sigmoid(slope * logits[at] + shift), gold[at]) for at in own], axis=0)
            table[label, field] = 200 / (1 / rates).sum()
            if not setting:
                table["AP", field] = 100 * average_precision_score(flags, joined)
    return pd.Series(table).unstack()


def _rates(chances, gold):
    order = np.argsort(-chances)[:20]
    count = expected_f1_cut(chances[order])
    hits = gold[order[:count]].sum()
    return hits / count, hits / max(gold.sum(), 1)


def tried(corpus, states, encoder, every=1, without="", **changes):
    network = FrozenNetwork(corpus, states, encoder, READER, FrozenRecipe(**changes))
    sources = corpus.docs["source"][[corpus.examples[row].row for row in network.train]].to_numpy()
    network.train = network.train[sources != without][::every]
    network.train_head()
    table = scores(network)
    return table.assign(mean=table.mean(axis=1)).round(1)


def main():
    work, encoder = Path(sys.argv[1]), loaded_encoder(READER, "auto")
    docs = pd.read_json(work / "documents.jsonl", lines=True, dtype=False)
    corpus = Corpus(docs, encoder.tokenizer, os.cpu_count(), wanted(docs))
    states = States(corpus.examples, encoder, work)
    for name in sys.argv[2:] or DESIGNS:
        print(name, tried(corpus, states, encoder, **DESIGNS[name]).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
