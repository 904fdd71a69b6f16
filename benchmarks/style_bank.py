"""Train the bank of common keywords, and the probe of a passage's topic, on a finished encoder."""

from collections import defaultdict

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from style_data import ONLY_REMEMBERED
from torch import nn
from torch.nn.functional import embedding_bag, layer_norm
from tqdm import tqdm

from kpgen.engine.devices import CPU
from kpgen.styles import ngrams as w
from kpgen.styles.features import CHOSEN, OCCURS, counts_without
from kpgen.styles.head import rate_at, seeded

EPOCHS, BATCH, RATE = 6, 384, 8e-3
# Encoding is most of the cost. The other documents count by the keywords that they contain.
MOST_ENCODED = defaultdict(lambda: 700, {"acm-cr": 2500, "krapivin-rest": 1200, "openreview": 1000})


class KeywordVectors(nn.Module):
    """A vector and a bias for each keyword. Rare ones learn from the others through their tokens."""

    def __init__(self, embeddings, tokenizer, phrases, width):
        super().__init__()
        tokens = [tokenizer.encode(phrase, add_special_tokens=False).ids or [0] for phrase in phrases]
        means = embedding_bag(torch.tensor(np.concatenate(tokens)), embeddings, _starts(tokens))
        self.means, self.width = layer_norm(means, means.shape[1:]), width
        self.shared = nn.Linear(means.shape[1], width + 1)
        self.own = nn.Parameter(torch.zeros(len(phrases), width + 1))

    def forward(self):
        return (self.shared(self.means) + self.own).split(self.width, dim=1)


def trained_bank(network, encoder, corpus, seed):
    """The keywords' vectors and biases, of which the last stand for any other. It also trains the probe."""
    docs, probes = corpus.docs[corpus.docs["split"] == "train"], network.probes.to(CPU).train()
    present, weights = _likely_keywords(corpus, docs.index)
    gold = [corpus.in_bank(np.unique(corpus.labelled[row].gold)) for row in docs.index]
    pooled, centre = _mean_states(encoder, corpus, docs)
    balance = docs["source"].map(docs["source"].value_counts()).to_numpy(np.float32) ** -0.3
    balance = torch.tensor(balance / balance.mean())
    draw = np.random.default_rng(seed)
    order = np.concatenate([draw.permutation(len(docs)) for _ in range(EPOCHS)])
    batches = np.array_split(order, -(-len(order) // BATCH))

    def loss(rows):
        vectors, bias = keywords()
        members, shares, targets = (
            _joined(column[row] for row in rows) for column in (present, weights, gold)
        )
        starts = _starts([present[row] for row in rows])
        likely = embedding_bag(members, vectors, starts, mode="sum", per_sample_weights=shares)
        topics = probes.topics(pooled[rows], likely)
        owner = _joined(np.full(len(gold[row]), at) for at, row in enumerate(rows))
        totals = torch.addmm(bias.T, topics, vectors.T).logsumexp(1)
        logits = (topics[owner] * vectors[targets]).sum(1) + bias[targets, 0]
        return balance[rows][owner] @ (totals[owner] - logits) / len(rows)

    with seeded(seed, CPU):
        embeddings = network.encoder.model.get_input_embeddings().weight.cpu()
        keywords = KeywordVectors(
            embeddings, corpus.tokenizer, [*corpus.phrases, ""], probes.topic.out_features
        )
        parameters = [*keywords.parameters(), *probes.hidden.parameters(), *probes.topic.parameters()]
        optimiser = torch.optim.AdamW(parameters, weight_decay=0.1, fused=True)
        for step, rows in enumerate(tqdm(batches, desc="Bank", mininterval=30)):
            optimiser.param_groups[0]["lr"] = RATE * rate_at(step, len(batches))
            loss(rows).backward()
            nn.utils.clip_grad_norm_(parameters, 5.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
    with torch.no_grad():
        probes.hidden.bias -= probes.hidden.weight[:, : len(centre)] @ centre
        probes.words.weight[-1] = 0  # every token has the same weight in the topic
        vectors, bias = (part.half().numpy() for part in keywords())
    probes.to(encoder.device).eval()
    return {"vectors": vectors, "bias": bias[:, 0]}


def _mean_states(encoder, corpus, docs):
    """Each document's mean state less the mean of all, or zero if it is not encoded; and that mean."""
    most = docs["source"].map(MOST_ENCODED) if encoder.device == CPU else len(docs)
    encoded = np.flatnonzero((docs.groupby("source").cumcount() < most) & (docs["source"] != ONLY_REMEMBERED))
    means = torch.zeros(len(docs), encoder.width)
    for some in tqdm(np.array_split(encoded, -(-len(encoded) // 64)), desc="Encoding", mininterval=30):
        states = encoder.states([corpus.labelled[row].passages[0] for row in docs.index[some]])
        means[some] = torch.stack([own.float().mean(0) for own in states]).cpu()
    centre = means[encoded].mean(0)
    means[encoded] -= centre
    return means, centre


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


def _starts(lists):
    return torch.tensor(np.cumsum([0, *map(len, lists[:-1])]))


def _joined(arrays):
    return torch.from_numpy(np.concatenate(list(arrays)))
