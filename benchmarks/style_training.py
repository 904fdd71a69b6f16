"""Train a LoRA adapter, a head for both styles and the probe of words together."""

import time
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch
from style_data import STYLE_OF, STYLES, UNKNOWN
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, linear

from kpgen.atomic import replacing
from kpgen.engine.devices import has_bfloat16
from kpgen.styles.any_encoder import AnyEncoder, pretrained
from kpgen.styles.encoder import ENGLISH_ENCODER
from kpgen.styles.head import Described, Head, Probes, rate_at, seeded, stored

TOPIC_WIDTH, HIDDEN_WIDTH = 96, 384
SECONDS_BETWEEN_SAVES = 120
# How much more often than its size warrants a source is drawn. Inspec is all that `reader` learns from.
EMPHASIS = defaultdict(
    lambda: 1.0,
    {"inspec": 2.5, "krapivin-rest": 1.3, "openreview": 0.5, "pensoft": 0.5, "nime": 0.5}
    | {"zh-csl": 3, "fr-termith": 3, "fr-theses": 2, "de-dhd": 1.3},
)


class Recipe(NamedTuple):
    encoder: str = ENGLISH_ENCODER
    layers: int = 4
    rank: int = 16
    width: int = 96  # of the head
    steps: int = 4400
    batch: int = 8
    rate: float = 2e-3
    masked: float = 0.1  # the share of tokens that are hidden
    balance: float = 0.6  # a source is drawn in proportion to this power of its size
    words: float = 0.04  # the weight of the probe's loss, beside the candidates' binary cross-entropy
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


class Network(nn.Module):
    def __init__(self, recipe, device):
        super().__init__()
        self.encoder = encoder = AnyEncoder(pretrained(recipe.encoder, recipe.layers), device)
        self.adapters = nn.ModuleList()
        layers = encoder.model.named_modules()
        self.adapted = {name: one for name, one in layers if isinstance(one, nn.Linear) and ".layer." in name}
        for layer in self.adapted.values():
            self.adapters.append(LoRA(layer.weight, recipe.rank))
            layer.register_forward_hook(self.adapters[-1])
        self.head = Head(encoder.width, recipe.width, len(STYLES))
        self.probes = Probes(encoder.width, HIDDEN_WIDTH, TOPIC_WIDTH)
        self.to(device)

    def joined(self, arrays):
        return torch.from_numpy(np.concatenate(list(arrays))).to(self.encoder.device)

    def mixed_precision(self):
        return torch.autocast(
            self.encoder.device.type, torch.bfloat16, enabled=has_bfloat16(self.encoder.device)
        )

    def encoded(self, batch, masked=0):
        with self.mixed_precision():
            return self.encoder([one.passage for one in batch], masked)

    def forward(self, states, batch, styles, settings):
        """The logits of the candidates, and of the words' classes and cases."""
        passages = [one.passage for one in batch]
        described = [
            Described(one.passage, one.features[setting], style)
            for one, style, setting in zip(batch, styles, settings, strict=True)
        ]
        with self.mixed_precision():
            logits = self.head(states, described)
        return logits, self.probes.word_logits(states.float(), passages)

    @torch.no_grad()
    def groups(self):
        """The weights, under the names that a style's file gives them."""
        groups = {"probes": stored(self.probes)}
        groups |= {style: self.head.weights(STYLES.index(style)) for style in STYLES}
        groups["adapter"] = {
            f"{name}.{part}": factor
            for name, adapter in zip(self.adapted, self.adapters, strict=True)
            for part, factor in stored(adapter).items()
        }
        return groups


def styles_of(corpus):
    return [
        STYLES.index(STYLE_OF[source]) for source in corpus.docs["source"][[e.row for e in corpus.examples]]
    ]


def batches(corpus, recipe):
    """The examples of each step. Passages of about one length go together, so that little is padding."""
    draw = np.random.default_rng(recipe.seed)
    table = corpus.docs.loc[[one.row for one in corpus.examples], ["source", "split"]].reset_index(drop=True)
    sources = table[(table["split"] == "train")].groupby("source").groups
    shares, order = {name: EMPHASIS[name] * len(rows) ** recipe.balance for name, rows in sources.items()}, []
    for name, rows in sources.items():
        count = int(recipe.steps * recipe.batch * shares[name] / sum(shares.values())) + 1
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
        network = Network(recipe, device)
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
    logits, words = outputs
    loss = binary_cross_entropy_with_logits(logits, labels, reduction="sum")
    marks = network.joined(one.words for one in batch).long()
    errors = cross_entropy(words.mT, marks, ignore_index=UNKNOWN, reduction="none").sum(0)
    return loss + recipe.words * (3 * errors[0] + errors[1])  # few documents have classes
