"""Rebuild the shipped styles: python benchmarks/rebuild_styles.py CORPUS WORK [--recipe NAME]

CORPUS is a folder of NAME.train.jsonl[.gz] and NAME.validation.jsonl[.gz], with a title, an abstract and
keyphrases in each line. The long stages are kept in the folder WORK, so a rerun goes on where one stopped.
"""

import argparse
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import style_languages
from style_data import Corpus, documents, fewer, word_classes
from style_training import SHORT, Recipe, held_out, save, trained
from style_tuning import held_out_documents, multilingual, tuned, untuned

from kpgen.atomic import replacing
from kpgen.engine.devices import choose_device
from kpgen.styles import MULTILINGUAL
from kpgen.styles.encoder import pretrained
from kpgen.styles.style import Description, shipped_path

RECIPES = {"full": Recipe(), "short": SHORT, MULTILINGUAL: style_languages.RECIPE}


def english_documents(corpus, work, description):
    path = work / "documents.jsonl"
    if not path.exists():
        docs = documents(corpus)
        docs["classes"] = word_classes(docs, description)
        with replacing(path) as partial:
            docs.to_json(partial, orient="records", lines=True, force_ascii=False)
    return pd.read_json(path, lines=True, dtype=False)


def rebuilt(corpus_folder, work, name, recipe, device, left_out):
    if name == MULTILINGUAL:
        description = style_languages.description(recipe)
        docs = style_languages.documents(corpus_folder, left_out)
    else:
        encoder = pretrained(recipe.encoder, recipe.layers)
        description = Description(encoder=encoder, languages=("en",), calibration=(1, 0))
        docs = english_documents(corpus_folder, work, description)
    if not (work / f"{name}.held-out.npz").exists():
        corpus = Corpus(docs, description, os.cpu_count(), fewer(docs) if recipe.start else None)
        network = trained(corpus, recipe, choose_device(device), work / f"{name}.checkpoint")
        save(network, corpus, held_out(network, corpus), work, name)
    arrays, found = (dict(np.load(work / f"{name}.{kind}.npz")) for kind in ("network", "held-out"))
    sources = held_out_documents(found, docs, description)
    if name == MULTILINGUAL:
        seen = {source: own for source, own in sources.items() if not source.startswith(f"{left_out}-")}
        return [multilingual(arrays, seen, description)]
    return tuned(untuned(arrays, docs, description), sources, docs).values()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path)
    add("work", type=Path)
    add("--recipe", choices=RECIPES, default="full", help="full takes a GPU or a day; the others an hour")
    add("--change", type=json.loads, default={}, help='to the recipe, like {"steps": 40000}')
    add("--without", default="", metavar="LANGUAGE", help="to leave out of the multilingual style, like fr")
    add("--device", default="auto")
    add("--out", type=Path, default=shipped_path("author").parent, help="default: over the shipped styles")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    recipe = RECIPES[given.recipe]._replace(**given.change)
    for style in rebuilt(given.corpus, given.work, given.recipe, recipe, given.device, given.without):
        style.save(given.out / f"{style.name}.style")
        print(f"Wrote {given.out / style.name}.style")


if __name__ == "__main__":
    main()
