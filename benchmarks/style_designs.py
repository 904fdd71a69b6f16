"""Compare designs for the styles on validation documents: python benchmarks/style_designs.py [NAME...]

Each is trained on the same documents and scored on those that the rebuild holds out. No test split is scored.
"""

import sys
import time
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from rebuild_styles import ENCODER, LAYERS, SPLITS, documents
from sklearn.metrics import average_precision_score

import kpgen
from kpgen.engine.devices import choose_device
from kpgen.styles import features, head
from kpgen.styles import words as w
from kpgen.styles.chances import Chances, of_passages
from kpgen.styles.encoder import Encoder, source_of
from kpgen.styles.labels import prepared
from kpgen.styles.logistic import calibration, sigmoid
from kpgen.styles.memory import EMPTY
from kpgen.styles.ranking import predictions, ranked
from kpgen.styles.training import Schedule, seeded, train

EPOCHS, BATCH, RATE = 3, 8, 2e-3
# Each changes one thing in the first. All have a frozen encoder; the rebuild prints what its adapter adds.
DESIGNS = {
    "frozen": {},
    "another seed": {"seed": 1},
    "linear head": {"linear": True},
    "no memory": {"memory": False},
    "graph scores": {"graph": True},
    "styles trained apart": {"pooled": False},
    "2 layers": {"layers": 2},
    "6 layers": {"layers": 6},
    "e5-small-v2, 6 layers": {"encoder": "intfloat/e5-small-v2", "layers": 6},
}


def graph_scores(passage):
    """PositionRank's scores over content words, with no tagger."""
    words = passage.words
    node = np.unique(words.stems, return_inverse=True)[1]
    places = np.flatnonzero(~words.are(w.MARK | w.FUNCTION | w.NUMBER))
    edges = np.zeros((node.max() + 1,) * 2)
    left, right = np.nonzero(abs(places[:, None] - places) < 10)
    np.add.at(edges, (node[places[left]], node[places[right]]), 1)
    np.fill_diagonal(edges, 0)
    start = np.bincount(node[places], 1 / (places + 1), len(edges))
    scores = np.linalg.solve(
        np.eye(len(edges)) - 0.85 * edges / edges.sum(0).clip(1), 0.15 * start / start.sum()
    )
    spread = features.Pooling(passage.candidates).spread(np.log(scores[node] * len(places) + 0.05) / 2)
    return np.array(spread, np.float32).T


def encoded(encoder, layers):
    """For each style and each of its two parts: the table, its labelled documents and their states."""
    model = Encoder(source_of(encoder, layers), choose_device("auto")).freeze({})
    found = {}
    for style in SPLITS:
        for part, docs in zip(("train", "held out"), documents(style), strict=True):
            labelled = prepared(docs, model.tokenizer)
            states = model.states([passage for one in labelled for passage in one.passages])
            found[style, part] = docs.iloc[[one.row for one in labelled]], labelled, states
    return found


def scores(data, seed=0, linear=False, memory=True, graph=False, pooled=True):
    own = {s: EMPTY.learning(one.memory for one in data[s, "train"][1] if memory) for s in SPLITS}

    def examples(style, part):
        _, labelled, states = data[style, part]
        memories = own[style], next(own[other] if pooled else EMPTY for other in SPLITS if other != style)
        described = [item for one in labelled for item in one.described(memories, list(SPLITS).index(style))]
        if graph:
            described = [d._replace(features=np.c_[d.features, graph_scores(d.passage)]) for d in described]
        return described, [flags for one in labelled for flags in one.labels()], states

    def trained(styles):
        parts = zip(*(examples(style, "train") for style in styles), strict=True)
        described, labels, states = ([item for part in column for item in part] for column in parts)
        network = head.Head(states[0].shape[1], len(SPLITS)).to(states[0].device)
        schedule = Schedule(EPOCHS * len(labels) // BATCH, BATCH, RATE)
        train(network, described, labels, lambda rows: torch.cat([states[row] for row in rows]), schedule)
        return network

    found = {}
    with seeded(seed), ExitStack() as changes:
        if linear:
            changes.enter_context(patch.object(head, "gelu", lambda x: x))
        if graph:
            changes.enter_context(patch.object(features, "COUNT", features.COUNT + 4))
        for styles in [list(SPLITS)] if pooled else [[style] for style in SPLITS]:
            network = trained(styles)
            for style in styles:
                docs, labelled, _ = data[style, "held out"]
                described, labels, states = examples(style, "held out")
                logits = network.logits(states, described)
                slope, shift = calibration(np.concatenate(logits), np.concatenate(labels))
                chances = (sigmoid(slope * z + shift) for z in logits)
                rankings = [
                    ranked(of_passages([Chances.of(passage, next(chances)) for passage in one.passages]))
                    for one in labelled
                ]
                found[f"{style} F1@M"] = kpgen.evaluate(predictions(docs, rankings), docs)["present/f1@m"]
                found[f"{style} AP"] = 100 * average_precision_score(
                    np.concatenate(labels), np.concatenate(logits)
                )
    return found


def main():
    results, last = {}, None
    for name in sys.argv[1:] or DESIGNS:
        options, began = dict(DESIGNS[name]), time.process_time()
        encoder = options.pop("encoder", ENCODER), options.pop("layers", LAYERS)
        if encoder != last:
            data, last = encoded(*encoder), encoder
        results[name] = scores(data, **options)
        print(name, results[name], f"{time.process_time() - began:.0f} s", file=sys.stderr)
    print(pd.DataFrame(results).T.round(1).to_string())


if __name__ == "__main__":
    main()
