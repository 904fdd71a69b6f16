"""The recipe for a CPU: keep the shipped adapter, encode documents once, and train what reads the states.

The adapter has seen Inspec and the validation splits of KP20k and Krapivin, so nothing could be
calibrated on them. `reader` therefore keeps its head, and `author` only counts those splits in its memory.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from style_data import UNKNOWN
from style_training import HIDDEN_WIDTH, TOPIC_WIDTH, KeywordVectors
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, embedding_bag
from tqdm import tqdm

from kpgen.styles import ngrams as w
from kpgen.styles.features import CHOSEN, OCCURS, counts_without, features_of
from kpgen.styles.head import Described, Head, Probes, rate_at, seeded, stored

CPU = torch.device("cpu")


class FrozenRecipe(NamedTuple):
    width: int = 96  # of the head
    epochs: float = 3
    rate: float = 3e-3
    dropout: float = 0.1  # of the states
    bank_epochs: float = 6
    seed: int = 0


def wanted(docs):
    """The documents to encode. The large sources in computing are cut short, which balances the fields."""
    most = defaultdict(lambda: 1700, {"acm-cr": 4000, "openreview": 2000, "pensoft": 700, "nime": 600})
    most |= dict.fromkeys(["inspec", "kp20k", "krapivin", "trials"], 0)
    limits = np.where(docs["split"] == "train", docs["source"].map(most), 220 * (docs["source"] != "kp20k"))
    return docs.index[docs.groupby(["source", "split"]).cumcount() < limits]


class States:
    """Each passage's states, in files that an interrupted run adds to."""

    def __init__(self, examples, encoder, folder):
        found = self._read(folder, encoder.width)
        missing = sorted({one.row for one in examples} - set(found))
        parts = defaultdict(list)
        for one in examples:
            parts[one.row].append(one.passage)
        path = folder / f"states{len(list(folder.glob('states*.idx')))}"
        for start in tqdm(range(0, len(missing), 100), desc="Encoding", unit_scale=100, disable=not missing):
            some = [(row, part) for row in missing[start : start + 100] for part in parts[row]]
            lines = []
            with path.with_suffix(".bin").open("ab") as file:
                for (row, _), states in zip(some, encoder.states([part for _, part in some]), strict=True):
                    lines.append(f"{row} {len(states)} {file.tell()}\n")
                    file.write(states.half().cpu().numpy().tobytes())
            with path.with_suffix(".idx").open("a") as file:
                file.write("".join(lines))
        found = {row: iter(own) for row, own in self._read(folder, encoder.width).items()}
        self.each = [next(found[one.row]) for one in examples]

    def __getitem__(self, rows):
        return _joined(self.each[row] for row in rows).float()

    @staticmethod
    def _read(folder, width):
        found = {}
        for index in sorted(folder.glob("states*.idx")):
            numbers, own = np.memmap(index.with_suffix(".bin"), np.float16, "r"), defaultdict(list)
            for row, length, start in np.loadtxt(index, int, ndmin=2).tolist():
                own[row].append(numbers[start // 2 : start // 2 + length * width].reshape(length, width))
            found |= own
        return found


class FrozenNetwork:
    """It offers what `style_training.save` asks of a network."""

    def __init__(self, corpus, states, encoder, reader, recipe):
        self.corpus, self.states, self.reader, self.recipe = corpus, states, reader, recipe
        split = corpus.docs["split"][[one.row for one in corpus.examples]].to_numpy()
        self.train, self.validation = np.flatnonzero(split == "train"), np.flatnonzero(split != "train")
        self.draw = np.random.default_rng(recipe.seed)
        with seeded(recipe.seed, CPU):
            self.head = Head(encoder.width, recipe.width)
            self.probes = Probes(encoder.width, HIDDEN_WIDTH, TOPIC_WIDTH)
            self.keywords = KeywordVectors(encoder, [*corpus.phrases, ""])
            self.keywords.shared = nn.Linear(
                encoder.width, TOPIC_WIDTH + 1
            )  # the hidden layer is too slow here

    def train_head(self):
        """The head, and the probe of words' classes and cases."""
        parameters = [*self.head.parameters(), *self.probes.words.parameters()]

        def loss(rows):
            batch, states = (
                [self.corpus.examples[row] for row in self.train[rows]],
                self.states[self.train[rows]],
            )
            described = [
                Described(one.passage, one.features[int(self.draw.random() < 0.35)]) for one in batch
            ]
            kept = (torch.rand(states.shape[1]) > self.recipe.dropout) / (1 - self.recipe.dropout)
            gold = _joined(one.gold for one in batch).float()
            words = self.probes.word_logits(states, [one.passage for one in batch]).mT
            marks = _joined(one.words for one in batch).long()
            errors = cross_entropy(words, marks, ignore_index=UNKNOWN, reduction="sum")
            logits = self.head(states * kept, described)
            return binary_cross_entropy_with_logits(logits, gold, reduction="sum") + 0.05 * errors

        self._fit("Head", parameters, loss, len(self.train), self.recipe.epochs, 16, self.recipe.rate)

    def train_bank(self):
        """On every training document. One that was not encoded is given the mean state."""
        corpus, docs = self.corpus, self.corpus.docs[self.corpus.docs["split"] == "train"]
        present, weights = _likely_keywords(corpus, docs.index)
        gold = [corpus.in_bank(np.unique(corpus.labelled[row].gold)) for row in docs.index]
        means = {
            one.row: own.mean(0, np.float32)
            for one, own in zip(corpus.examples, self.states.each, strict=True)
        }
        centre = np.mean(list(means.values()), axis=0)
        pooled = torch.tensor(np.array([means.get(row, centre) - centre for row in docs.index]))
        balance = docs["source"].map(docs["source"].value_counts()).to_numpy(np.float32) ** -0.3
        balance = torch.tensor(balance / balance.mean())

        def loss(rows):
            vectors, bias = self.keywords()
            starts = torch.tensor(np.cumsum([0, *(len(present[row]) for row in rows[:-1])]))
            members, shares = (_joined(column[row] for row in rows) for column in (present, weights))
            keywords = embedding_bag(members, vectors, starts, mode="sum", per_sample_weights=shares)
            topics = self.probes.topics(pooled[rows], keywords)
            owner = _joined(np.full(len(gold[row]), at) for at, row in enumerate(rows))
            targets, totals = (
                _joined(gold[row] for row in rows),
                torch.addmm(bias.T, topics, vectors.T).logsumexp(1),
            )
            return balance[rows][owner] @ (
                totals[owner] - (topics[owner] * vectors[targets]).sum(1) - bias[targets, 0]
            )

        parameters = [
            *self.keywords.parameters(),
            *self.probes.hidden.parameters(),
            *self.probes.topic.parameters(),
        ]
        self._fit("Bank", parameters, loss, len(docs), self.recipe.bank_epochs, 384, 8e-3)
        with torch.no_grad():
            self.probes.hidden.bias -= self.probes.hidden.weight[:, : len(centre)] @ torch.tensor(centre)
            self.probes.words.weight[-1] = 0  # every token has the same weight in the topic

    def _fit(self, name, parameters, loss, count, epochs, batch, rate):
        order = np.concatenate([self.draw.permutation(count) for _ in range(int(epochs) + 1)])
        steps, optimiser = (
            max(1, int(epochs * count / batch)),
            torch.optim.AdamW(parameters, weight_decay=0.1, fused=True),
        )
        self.head.train(), self.probes.train()
        with seeded(self.recipe.seed, CPU):
            for step in tqdm(range(steps), desc=name, mininterval=30):
                optimiser.param_groups[0]["lr"] = rate * rate_at(step, steps)
                (loss(order[step * batch : (step + 1) * batch]) / batch).backward()
                nn.utils.clip_grad_norm_(parameters, 5.0, foreach=True)
                optimiser.step()
                optimiser.zero_grad()
        self.head.eval(), self.probes.eval()

    def predicted(self, rows):
        alone, together = (self._predicted(rows, setting) for setting in (0, 1))
        return {row: (logits, together[row][0], *rest) for row, (logits, *rest) in alone.items()}

    @torch.no_grad()
    def _predicted(self, rows, setting):
        corpus, vectors, reader, found = self.corpus, self.keywords()[0], Head.of(self.reader.head), {}
        for row in rows:
            one, states, head = corpus.examples[row], self.states[[row]], self.head
            features = one.features[setting]
            if corpus.docs.at[one.row, "source"] == "inspec":
                memories = corpus.indexers, self.reader.memories[1]
                head, features = reader, features_of(one.passage.words, one.passage.candidates, memories)
            logits, listed = head(states, [Described(one.passage, features)]), one.in_bank < len(corpus.bank)
            shares = logits[listed].sigmoid()
            keywords = shares @ vectors[one.in_bank[listed]] / (1 + shares.sum())
            words, topics = self.probes(states, [one.passage], keywords[None])
            found[row] = logits.half().numpy(), words.softmax(2).numpy(), topics[0].numpy()
        return found

    @torch.no_grad()
    def groups(self):
        groups = {
            "probes": stored(self.probes),
            "bank": self.keywords.arrays(),
            "author": self.head.weights(),
        }
        return groups | {"reader": self.reader.head, "adapter": self.reader.adapter}


def _likely_keywords(corpus, rows):
    """Each document's candidates that are in the bank, and weights from a regression that needs no states."""
    present, evidence, gold = [], [], []
    for row in rows:
        one = corpus.labelled[row]
        words, found = one.passages[0].words, one.passages[0].candidates
        in_bank = corpus.in_bank(found.hashes)
        listed = in_bank < len(corpus.bank)
        counts = counts_without(corpus.general, found.hashes[listed], [one.memory])
        first, last = (edge[found.bounds][listed] for edge in (found.first, found.last))
        rate = np.log((counts[:, CHOSEN] + 0.2) / (counts[:, OCCURS] + 2))
        repeats = np.log(np.bincount(found.owner)[listed])
        evidence.append(np.c_[rate, repeats, words.are(w.TITLE)[first], np.log1p(first), last > first])
        present.append(in_bank[listed])
        gold.append(np.isin(found.hashes[listed], one.gold))
    model = LogisticRegression().fit(np.concatenate(evidence[::5]), np.concatenate(gold[::5]))
    chances = model.predict_proba(np.concatenate(evidence))[:, 1].astype(np.float32)
    return present, [own / (1 + own.sum()) for own in np.split(chances, np.cumsum(list(map(len, gold)))[:-1])]


def _joined(arrays):
    return torch.from_numpy(np.concatenate(list(arrays)))
