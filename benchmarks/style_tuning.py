"""Calibrate a trained network, and fit the ranker of absent phrases, on held-out documents."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier
from style_data import STYLE_OF, training_texts

from kpgen.styles import MULTILINGUAL
from kpgen.styles.bank import Keywords, in_usual_case, is_keyword
from kpgen.styles.encoder import loaded_tokenizer
from kpgen.styles.features import EMPTY, Memory
from kpgen.styles.labelled import Labelled, prepared
from kpgen.styles.learning import learn
from kpgen.styles.probabilities import calibration, regress, sigmoid
from kpgen.styles.ranking import Reading, proposed
from kpgen.styles.style import Style, load_style

# At these, under 4% of the held-out documents' phrases lie inside another of their list.
NESTING = {"author": 0.45, "reader": 0.5}
MOST_NEIGHBOURS = 1500  # training documents that join a source's held-out ones, to stand for a large export


def untuned(arrays, docs, description):
    """Both English styles, uncalibrated and with no ranker. They keep the shipped weights for fusion."""
    bank = _bank(arrays["phrases"].item().decode().split("\n"), _group(arrays, "bank"), docs)
    shared = _shared(arrays, description) | {"probes": _group(arrays, "probes"), "bank": bank}
    general = Memory(**_group(arrays, "general"))
    own = {"author": EMPTY, "reader": Memory(**_group(arrays, "indexers"))}
    return {
        name: Style(name, head=_group(arrays, name), memories=(own[name], general), **shared) for name in own
    }


def multilingual(arrays, sources, description):
    """The finished multilingual style, which has authors' habits and offers no absent phrase."""
    memories = EMPTY, Memory(**_group(arrays, "general"))
    style = Style(
        MULTILINGUAL, head=_group(arrays, "author"), memories=memories, **_shared(arrays, description)
    )
    return _calibrated(style, sources).described(nesting=NESTING["author"])


def _shared(arrays, description):
    return {
        "description": description,
        "adapter": _group(arrays, "adapter"),
        "fusion": load_style("author").fusion,
    }


def _group(arrays, name):
    return {key.removeprefix(f"{name}/"): arrays[key] for key in arrays if key.startswith(f"{name}/")}


def _calibrated(style, sources):
    documents = [one for _, some in sources.values() for one in some]
    logits = np.concatenate([part for one in documents for part in one.alone]).astype(float)
    gold = np.concatenate([part for one in documents for part in one.labelled.labels()])
    return style.described(calibration=calibration(logits, gold))


def _bank(phrases, weights, docs):
    rows = np.flatnonzero(list(map(is_keyword, phrases)))
    rows = rows[np.unique(Keywords.of([phrases[row] for row in rows]).hashes, return_index=True)[1]]
    texts = (text for text in docs.loc[docs["split"] == "train", "abstract"] if not text.islower())
    keywords = Keywords.of(in_usual_case([phrases[row] for row in rows], texts))
    vectors, bias = (weights[name][[*rows, -1]] for name in ("vectors", "bias"))
    scales = np.abs(vectors).max(axis=1) / 127
    vectors = (vectors.astype(np.float32) / scales[:, None]).round().clip(-127, 127).astype(np.int8)
    return keywords._asdict() | {"vectors": vectors, "scales": scales, "bias": bias}


class HeldOut(NamedTuple):
    """A held-out document, with what the network made of each of its passages."""

    labelled: Labelled
    alone: list[np.ndarray]  # logits
    in_collection: list[np.ndarray]
    words: list[np.ndarray]
    topics: list[np.ndarray]

    def readings(self, style, in_collection=False):
        slope, shift = style.description.calibration
        logits = self.in_collection if in_collection else self.alone
        chances = [sigmoid(slope * own.astype(float) + shift) for own in logits]
        return list(map(Reading, self.labelled.passages, chances, self.words, self.topics, strict=True))


def held_out_documents(found, docs, description):
    """For each source, its held-out texts and what the network made of them."""
    candidates, words = found["sizes"][:-1].cumsum(axis=0).T
    columns = [np.split(found[name], candidates) for name in ("logits", "in_collection")]
    columns += [np.split(found["words"].astype(np.float32) / 255, words), found["topics"]]
    passages = pd.Series(found["documents"]).groupby(found["documents"]).groups
    tokenizer = loaded_tokenizer(description.encoder)
    sources = {}
    for source, some in docs.loc[list(passages)].groupby("source"):
        texts, kept = training_texts(some), []
        for one in prepared(texts, tokenizer, description):
            rows = passages[some.index[one.row]]
            sizes = [[len(part.candidates.hashes), len(part.words.stems)] for part in one.passages]
            if sizes == found["sizes"][rows].tolist():  # else the cleaning of texts has changed since
                kept.append(HeldOut(one, *([column[row] for row in rows] for column in columns)))
        sources[source] = texts.iloc[[one.labelled.row for one in kept]].reset_index(drop=True), kept
    return sources


def tuned(styles, sources, docs):
    """Only sources that may be trained on are used."""
    train = docs[docs["split"] == "train"]
    sources = {source: found for source, found in sources.items() if source in set(train["source"])}
    cases = {}
    for name, style in styles.items():
        own = {source: found for source, found in sources.items() if STYLE_OF[source] == name}
        styles = styles | {name: _calibrated(style, own).described(nesting=NESTING[name])}
        rows = [
            row
            for source, found in own.items()
            for row in _cases(styles[name], *found, train[train["source"] == source])
        ]
        cases[name] = [np.concatenate(column) for column in zip(*rows, strict=True)]
    ranker = _ranker(*map(np.concatenate, zip(*cases.values(), strict=True)))
    return {name: replace(style, ranker=_refitted(ranker, *cases[name])) for name, style in styles.items()}


def absent_proposals(style, texts, documents):
    in_collection = style.neighbours is not None
    copies = [
        style.neighbours.copies(*text) if in_collection else np.zeros(0, int)
        for text in zip(texts["title"], texts["abstract"], strict=True)
    ]
    return proposed([one.readings(style, in_collection) for one in documents], style, copies)


def _cases(style, texts, documents, train):
    """Proposals and their labels: alone, after `learn` on few and on many records, and after `fit`."""
    first, second = slice(0, None, 2), slice(1, None, 2)
    settings = [(style, slice(None)), (learn(texts, style), slice(None))]
    if style.name == "author":
        many = learn(
            pd.concat([texts, training_texts(train.head(MOST_NEIGHBOURS))], ignore_index=True), style
        )
        settings += [(many, first), (replace(learn(texts[first], style), neighbours=None), second)]
    for setting, rows in settings:
        for one, found in zip(
            documents[rows], absent_proposals(setting, texts[rows], documents[rows]), strict=True
        ):
            yield found.evidence, np.isin(found.hashes, one.labelled.gold)


def _ranker(evidence, gold):
    # Nearly all proposals are wrong, so a tenth of those stand for the rest, and the shift makes up for it.
    kept = gold | (np.random.default_rng(0).random(len(gold)) < 0.1)
    mean, spread = evidence[kept].mean(axis=0), evidence[kept].std(axis=0) + 1e-3
    network = MLPClassifier(
        (24,), "tanh", alpha=0.3, batch_size=512, learning_rate_init=3e-3, max_iter=40, random_state=0
    )
    network.fit((evidence[kept] - mean) / spread, gold[kept])
    (hidden, out), (bias, shift) = network.coefs_, network.intercepts_
    hidden = hidden / spread[:, None]
    return {"hidden": hidden, "bias": bias - mean @ hidden, "out": out[:, 0], "shift": shift + np.log(0.1)}


def _refitted(ranker, evidence, gold):
    """The ranker with its last layer fitted to one style's cases."""
    hidden = np.tanh(evidence @ ranker["hidden"] + ranker["bias"])
    weights = regress(np.c_[hidden, np.ones(len(gold))], gold, np.r_[ranker["out"], ranker["shift"]], pull=10)
    return ranker | {"out": weights[:-1].astype(np.float32), "shift": weights[-1:].astype(np.float32)}
