"""Train a LoRA adapter, a head for all styles, probes and a bank together."""

import time
from typing import NamedTuple

import numpy as np
import torch
from style_data import STYLE_OF, STYLES, UNKNOWN
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, linear

from kpgen.atomic import replacing
from kpgen.engine.devices import has_bfloat16
from kpgen.styles.encoder import Encoder, pretrained
from kpgen.styles.head import Described, Head, Probes, rate_at, seeded, stored

TOPIC_WIDTH, HIDDEN_WIDTH = 96, 384
SECONDS_BETWEEN_SAVES = 120


class Recipe(NamedTuple):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    layers: int = 4
    rank: int = 32
    width: int = 96  # of the head
    steps: int = 3000
    batch: int = 64
    rate: float = 3e-3
    masked: float = 0.1  # the share of tokens that are hidden
    balance: float = 0.7  # a source is drawn in proportion to this power of its size
    # The weights of the losses that join the candidates' binary cross-entropy.
    words: float = 0.04
    bank: float = 0.15
    seed: int = 0


class LoRA(nn.Module):
    def __init__(self, weight, rank):
        super().__init__()
        outputs, inputs = weight.shape
        self.down = nn.Parameter((torch.randn(rank, inputs) / inputs**0.5).to(weight))
        self.up = nn.Parameter(weight.new_zeros(outputs, rank))

    def forward(self, _layer, inputs, outputs):
        """As a hook beside the layer, which spares the gradient of its whole weight."""
        return outputs + linear(linear(inputs[0], self.down), self.up)


class KeywordVectors(nn.Module):
    """A vector and a bias for each keyword. Rare ones learn from the others through their tokens."""

    def __init__(self, encoder, phrases):
        super().__init__()
        table = encoder.model.get_input_embeddings().weight.cpu()
        tokens = [encoder.tokenizer.encode(phrase, add_special_tokens=False).ids or [0] for phrase in phrases]
        starts = torch.tensor(np.cumsum([0, *map(len, tokens[:-1])]))
        means = nn.functional.embedding_bag(torch.tensor(np.concatenate(tokens)), table, starts)
        self.register_buffer("means", nn.functional.layer_norm(means, means.shape[1:]), persistent=False)
        self.shared = nn.Sequential(nn.Linear(encoder.width, 512), nn.GELU(), nn.Linear(512, TOPIC_WIDTH + 1))
        self.own = nn.Parameter(torch.zeros(len(phrases), TOPIC_WIDTH + 1))

    def forward(self):
        return (self.shared(self.means).float() + self.own).split(TOPIC_WIDTH, dim=1)

    def arrays(self):
        vectors, bias = (part.cpu().half().numpy() for part in self())
        return {"vectors": vectors, "bias": bias[:, 0]}


class Network(nn.Module):
    def __init__(self, recipe, corpus, device):
        super().__init__()
        self.corpus = corpus
        self.encoder = encoder = Encoder(pretrained(recipe.encoder, recipe.layers), device)
        self.adapters = nn.ModuleList()
        for layer in encoder.linears().values():
            self.adapters.append(LoRA(layer.weight, recipe.rank))
            layer.register_forward_hook(self.adapters[-1])
        self.head = Head(encoder.width, recipe.width, len(STYLES))
        self.probes = Probes(encoder.width, HIDDEN_WIDTH, TOPIC_WIDTH)
        # The last stands for any other keyword.
        self.keywords = KeywordVectors(encoder, [*corpus.phrases, ""])
        self.to(device)

    def joined(self, arrays):
        return torch.from_numpy(np.concatenate(list(arrays))).to(self.encoder.device)

    def owners(self, arrays):
        return self.joined(np.full(len(array), number) for number, array in enumerate(arrays))

    def mixed_precision(self):
        return torch.autocast(
            self.encoder.device.type, torch.bfloat16, enabled=has_bfloat16(self.encoder.device)
        )

    def encoded(self, batch, masked=0):
        with self.mixed_precision():
            return self.encoder([one.passage for one in batch], masked)

    def forward(self, states, batch, styles, settings):
        """The logits of candidates, of words' classes and cases, and of the bank; and the topics."""
        passages = [one.passage for one in batch]
        described = [
            Described(one.passage, one.features[setting], style)
            for one, style, setting in zip(batch, styles, settings, strict=True)
        ]
        with self.mixed_precision():
            logits = self.head(states, described)
            vectors, bias = self.keywords()
        rows, owner = self.joined(one.in_bank for one in batch), self.owners([one.gold for one in batch])
        weights = logits.detach().sigmoid() * (rows < len(vectors) - 1)
        shares = weights.new_zeros(len(batch), len(vectors)).index_put_(
            (owner, rows), weights, accumulate=True
        )
        words, topics = self.probes(states, passages, shares @ vectors / (1 + shares.sum(1, keepdim=True)))
        return logits, words, topics @ vectors.T + bias.T, topics

    @torch.no_grad()
    def groups(self):
        """The weights, under the names that a style's file gives them."""
        groups = {"probes": stored(self.probes), "bank": self.keywords.arrays()}
        groups |= {style: self.head.weights(STYLES.index(style)) for style in ("author", "reader")}
        groups["adapter"] = {
            f"{name}.{part}": factor
            for name, adapter in zip(self.encoder.linears(), self.adapters, strict=True)
            for part, factor in stored(adapter).items()
        }
        return groups

    @torch.no_grad()
    def predicted(self, rows):
        """For some examples: logits alone and in a collection, the words' probabilities, and the topic."""
        found, styles = {}, styles_of(self.corpus)
        rows = sorted(rows, key=lambda row: len(self.corpus.examples[row].passage.tokens))
        size = 8 if self.encoder.device.type == "cpu" else 256
        for some in (rows[start : start + size] for start in range(0, len(rows), size)):
            batch, own = [self.corpus.examples[row] for row in some], [styles[row] for row in some]
            states = self.encoded(batch)
            (alone, words, _, topics), (together, *_) = (
                self(states, batch, own, [at] * len(some)) for at in (0, 1)
            )
            columns = [
                logits.half().cpu().split([len(one.gold) for one in batch]) for logits in (alone, together)
            ]
            columns += [words.softmax(2).cpu().split([len(one.words) for one in batch]), topics.cpu()]
            found |= {
                row: [part.numpy() for part in parts] for row, *parts in zip(some, *columns, strict=True)
            }
        return found


def styles_of(corpus):
    return [
        STYLES.index(STYLE_OF[source]) for source in corpus.docs["source"][[e.row for e in corpus.examples]]
    ]


def batches(corpus, recipe):
    """The examples of each step. Passages of about one length go together, so that little is padding."""
    draw = np.random.default_rng(recipe.seed)
    table = corpus.docs.loc[[one.row for one in corpus.examples], ["source", "split"]].reset_index(drop=True)
    sources = table[(table["split"] == "train")].groupby("source").groups
    total, order = sum(len(rows) ** recipe.balance for rows in sources.values()), []
    for rows in sources.values():
        count = int(recipe.steps * recipe.batch * len(rows) ** recipe.balance / total) + 1
        passes = np.concatenate([draw.permutation(rows) for _ in range(count // len(rows) + 1)])[:count]
        order += zip(np.sort(draw.random(count)), passes, strict=True)
    order = [row for _, row in sorted(order)][: recipe.steps * recipe.batch]
    found, window = [], 40 * recipe.batch
    for start in range(0, len(order), window):
        rows = sorted(order[start : start + window], key=lambda row: len(corpus.examples[row].passage.tokens))
        found += list(draw.permutation(np.reshape(rows, (-1, recipe.batch))))
    return found


def trained(corpus, recipe, device, checkpoint):
    """The network after training, which goes on from the checkpoint if there is one."""
    with seeded(recipe.seed, device):
        network = Network(recipe, corpus, device)
        others = [part for name, part in network.named_parameters() if not name.startswith("adapters")]
        groups = [{"params": others}, {"params": list(network.adapters.parameters()), "lr": recipe.rate / 2}]
        optimiser = torch.optim.AdamW(groups, recipe.rate, fused=True)
        done, saved, styles = 0, time.monotonic(), styles_of(corpus)
        if checkpoint.exists():
            state = torch.load(checkpoint, device)
            if state["recipe"] != repr(recipe):
                raise ValueError(f"{checkpoint} is of another recipe. Delete it, or use another folder.")
            network.load_state_dict(state["network"])
            optimiser.load_state_dict(state["optimiser"])
            done = state["steps"]
        for step, rows in list(enumerate(batches(corpus, recipe)))[done:]:
            for group, share in zip(optimiser.param_groups, (1, 0.5), strict=True):
                group["lr"] = recipe.rate * share * rate_at(step, recipe.steps)
            settings = (np.random.default_rng(step).random(len(rows)) < 0.35).astype(int)
            batch = [corpus.examples[row] for row in rows]
            outputs = network(
                network.encoded(batch, recipe.masked), batch, [styles[row] for row in rows], settings
            )
            labels = network.joined(one.gold for one in batch).float()
            (_loss(network, batch, labels, outputs, recipe) / len(rows)).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            if step + 1 == recipe.steps or time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                with replacing(checkpoint) as partial:
                    torch.save(state | {"steps": step + 1, "recipe": repr(recipe)}, partial)
                saved = time.monotonic()
                print(f"{checkpoint.stem}: step {step + 1:,} of {recipe.steps:,}", flush=True)
    return network.eval()


def _loss(network, batch, labels, outputs, recipe):
    logits, words, bank, _ = outputs
    loss = binary_cross_entropy_with_logits(logits, labels, reduction="sum")
    marks = network.joined(one.words for one in batch).long()
    errors = cross_entropy(words.mT, marks, ignore_index=UNKNOWN, reduction="none").sum(0)
    loss = loss + recipe.words * (3 * errors[0] + errors[1])  # few documents have classes
    keywords = [one.keywords for one in batch]
    return loss - recipe.bank * bank.log_softmax(1)[network.owners(keywords), network.joined(keywords)].sum()


def held_out(network, corpus):
    """What the network makes of the held-out passages, end to end, so that tuning needs no network."""
    split = corpus.docs["split"]
    rows = [at for at, one in enumerate(corpus.examples) if split[one.row] == "validation"]
    logits, together, words, topics = zip(*map(network.predicted(rows).get, rows), strict=True)
    return {
        "documents": np.array([corpus.examples[row].row for row in rows]),
        "sizes": np.array([*zip(map(len, logits), map(len, words), strict=True)]),
        "logits": np.concatenate(logits),
        "in_collection": np.concatenate(together),
        "words": (255 * np.concatenate(words)).round().astype(np.uint8),
        "topics": np.array(topics, np.float16),
    }


def save(network, corpus, found, folder, name):
    """Write the network with all that it needs of the corpus, and its held-out predictions."""
    arrays = {
        f"{group}/{name}": array for group, own in network.groups().items() for name, array in own.items()
    }
    arrays |= {
        "phrases": np.array("\n".join(corpus.phrases).encode()),
    }
    for group, memory in zip(("indexers", "general"), corpus.memories("reader"), strict=True):
        arrays |= {f"{group}/{field}": array for field, array in memory._asdict().items()}
    for kind, members in {"network": arrays, "held-out": found}.items():
        with replacing(folder / f"{name}.{kind}.npz") as partial, partial.open("wb") as file:
            np.savez_compressed(file, **members)
