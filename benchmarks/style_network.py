"""Train all of a style's networks, and write them down with what they make of held-out documents."""

from dataclasses import replace

import numpy as np
import torch
from style_bank import trained_bank
from style_training import styles_of, trained

from kpgen.atomic import replacing
from kpgen.engine.devices import choose_device
from kpgen.styles.encoder import loaded_encoder
from kpgen.styles.style import load_style


def train(corpus, recipe, device, folder, name, with_bank=True):
    """Write NAME.network.npz, with all that it needs of the corpus, and NAME.held-out.npz."""
    network = trained(corpus, recipe, choose_device(device), folder / f"{name}.checkpoint")
    adapted = replace(
        load_style("author"), description=corpus.description, adapter=network.groups()["adapter"]
    )
    encoder = loaded_encoder(adapted, device)  # as users will run it
    bank = trained_bank(network, encoder, corpus, recipe.seed) if with_bank else {}
    groups = network.groups() | {"bank": bank}
    groups["indexers"], groups["general"] = (memory._asdict() for memory in corpus.memories("reader"))
    arrays = {f"{group}/{name}": array for group, own in groups.items() for name, array in own.items()}
    arrays["phrases"] = np.array("\n".join(corpus.phrases).encode())
    found = held_out(network, encoder, bank, corpus)
    for kind, members in {"network": arrays, "held-out": found}.items():
        with replacing(folder / f"{name}.{kind}.npz") as partial, partial.open("wb") as file:
            np.savez_compressed(file, **members)
    return found


@torch.no_grad()
def held_out(network, encoder, bank, corpus):
    """What the network makes of the held-out passages, end to end, so that tuning needs no network."""
    split, columns = corpus.docs["split"], []
    for one, style in zip(corpus.examples, styles_of(corpus), strict=True):
        if split[one.row] == "validation":
            states = encoder.states([one.passage])[0].float()
            alone, together = (network(states, [one], [style], [setting])[0].cpu() for setting in (0, 1))
            keywords = torch.zeros(network.probes.topic.out_features)
            if bank:
                rows = corpus.in_bank(one.passage.candidates.hashes)
                shares = alone.sigmoid() * torch.from_numpy(rows < len(corpus.bank))
                keywords = shares @ torch.from_numpy(bank["vectors"][rows]).float() / (1 + shares.sum())
            words, topics = network.probes(states, [one.passage], keywords[None].to(states))
            columns.append(
                [one.row, *(part.cpu().numpy() for part in (alone, together, words.softmax(2), topics))]
            )
    documents, logits, together, words, topics = zip(*columns, strict=True)
    return {
        "documents": np.array(documents),
        "sizes": np.array([*zip(map(len, logits), map(len, words), strict=True)]),
        "logits": np.concatenate(logits).astype(np.float16),
        "in_collection": np.concatenate(together).astype(np.float16),
        "words": (255 * np.concatenate(words)).round().astype(np.uint8),
        "topics": np.concatenate(topics).astype(np.float16),
    }
