"""Rebuild the shipped styles: python benchmarks/rebuild_styles.py CORPUS WORK [--adapter]

CORPUS is a folder of NAME.train.jsonl[.gz] and NAME.validation.jsonl[.gz], with a title, an abstract and
keyphrases in each line. The long stages are kept in the folder WORK, so a rerun goes on where one stopped.
"""

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from style_data import Corpus, documents, word_classes
from style_frozen import FrozenNetwork, FrozenRecipe, States, wanted
from style_training import Recipe, held_out, save, trained
from style_tuning import held_out_documents, tuned, untuned

from kpgen.atomic import replacing
from kpgen.engine.devices import choose_device
from kpgen.styles.encoder import loaded_encoder, loaded_tokenizer, pretrained
from kpgen.styles.style import load_style, shipped_path

READER = load_style("reader")


def read_documents(corpus, work):
    path = work / "documents.jsonl"
    if not path.exists():
        docs = documents(corpus)
        docs["classes"] = word_classes(docs, loaded_tokenizer(READER))
        with replacing(path) as partial:
            docs.to_json(partial, orient="records", lines=True, force_ascii=False)
    return pd.read_json(path, lines=True, dtype=False)


def train_frozen(docs, work, recipe, device):
    corpus = Corpus(docs, loaded_tokenizer(READER), os.cpu_count(), wanted(docs))
    encoder = loaded_encoder(READER, device)
    network = FrozenNetwork(corpus, States(corpus.examples, encoder, work), encoder, READER, recipe)
    network.train_head()
    network.train_bank()
    save(network, corpus, held_out(network, corpus), work, "frozen")


def train_adapter(docs, work, recipe, device):
    corpus = Corpus(docs, loaded_tokenizer(READER), os.cpu_count())
    network = trained(corpus, recipe, choose_device(device), work / "adapter.checkpoint")
    save(network, corpus, held_out(network, corpus), work, "adapter")


def finished(docs, work, name, recipe):
    network, found = (dict(np.load(work / f"{name}.{kind}.npz")) for kind in ("network", "held-out"))
    sources = held_out_documents(found, docs, READER)
    if name == "adapter":
        return tuned(untuned(network, docs, pretrained(recipe.encoder, recipe.layers)), sources, docs)
    styles = untuned(network, docs, READER.description.encoder)
    # The reader's own memory holds the held-out documents, so its ranker is fitted with one that does not.
    memories = styles["reader"].memories[0], READER.memories[1]
    styles["reader"] = replace(styles["reader"], description=READER.description, memories=memories)
    styles = tuned(styles, sources, docs, calibrated=["reader"])
    return styles | {"reader": replace(styles["reader"], memories=READER.memories)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path)
    add("work", type=Path)
    add("--adapter", action="store_true", help="train a new adapter too, which takes a GPU or many hours")
    add("--change", type=json.loads, default={}, help='to the recipe, like {"steps": 40000}')
    add("--device", default="auto")
    add("--out", type=Path, default=shipped_path("author").parent, help="default: over the shipped styles")
    arguments = parser.parse_args()
    name, train, kind = (
        ("adapter", train_adapter, Recipe) if arguments.adapter else ("frozen", train_frozen, FrozenRecipe)
    )
    work, recipe = arguments.work, kind(**arguments.change)
    work.mkdir(parents=True, exist_ok=True)
    docs = read_documents(arguments.corpus, work)
    if not (work / f"{name}.held-out.npz").exists():
        train(docs, work, recipe, arguments.device)
    for style in finished(docs, work, name, recipe).values():
        style.save(arguments.out / f"{style.name}.style")
        print(f"Wrote {arguments.out / style.name}.style")


if __name__ == "__main__":
    main()
