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
from style_data import Corpus, documents, word_classes
from style_network import train
from style_training import Recipe
from style_tuning import held_out_documents, multilingual, tuned, untuned

from kpgen.atomic import replacing
from kpgen.styles import MULTILINGUAL
from kpgen.styles.any_encoder import pretrained
from kpgen.styles.style import Description, shipped_path

RECIPES = {"english": Recipe(), MULTILINGUAL: style_languages.RECIPE}


def english_description(recipe):
    encoder = pretrained(recipe.encoder, recipe.layers)
    return Description(encoder=encoder, languages=("en",), calibration=(1, 0), int8=True)


def english_documents(corpus, work, description):
    path = work / "documents.jsonl"
    if not path.exists():
        docs = documents(corpus)
        docs["classes"] = word_classes(docs, description)
        with replacing(path) as partial:
            docs.to_json(partial, orient="records", lines=True, force_ascii=False)
    return pd.read_json(path, lines=True, dtype=False)


def rebuilt(corpus, work, name, recipe, device, left_out):
    if name == MULTILINGUAL:
        description, docs = style_languages.description(recipe), style_languages.documents(corpus, left_out)
    else:
        description = english_description(recipe)
        docs = english_documents(corpus, work, description)
    if not (work / f"{name}.held-out.npz").exists():
        train(
            Corpus(docs, description, os.process_cpu_count()),
            recipe,
            device,
            work,
            name,
            name != MULTILINGUAL,
        )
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
    add("--recipe", choices=RECIPES, default="english")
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
