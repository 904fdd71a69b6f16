"""Rebuild the shipped styles from train and validation splits: python benchmarks/rebuild_styles.py

The network is trained twice. First the documents that have SmolLM2 samples are held out, since calibration
and fusion must see the mistakes that it makes on new text. Then it is trained on everything.
"""

import argparse
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import kpgen
from kpgen.corpus.loading import on_hand
from kpgen.engine.devices import choose_device
from kpgen.styles.encoder import Encoder, source_of
from kpgen.styles.fusion import fit_fusion, votes_of
from kpgen.styles.labels import gold_hashes, prepared
from kpgen.styles.logistic import calibration, logit
from kpgen.styles.pooled import Recipe, train_styles
from kpgen.styles.ranking import chances
from kpgen.styles.style import load_style, shipped_path

ENCODER, LAYERS = "sentence-transformers/all-MiniLM-L6-v2", 4
SPLITS = {
    "reader": [("inspec", "train"), ("inspec", "validation")],
    "author": [("kp20k", "validation"), ("krapivin", "validation")],
}
MOST_OF_A_SPLIT = 1000
# Weak and strong samples, so that fusion learns to judge a model by how well it agrees with the style.
DRAWS = [
    ({"model": "HuggingFaceTB/SmolLM2-1.7B-Instruct", "n": 4}, {"inspec": 80, "kp20k": 120}),
    ({"model": "HuggingFaceTB/SmolLM2-360M-Instruct", "n": 10, "examples": 3}, {"inspec": 80, "kp20k": 120}),
    ({"model": "HuggingFaceTB/SmolLM2-360M-Instruct", "n": 10}, {"inspec": 53, "kp20k": 80}),
]
# The strongest single list that these models give, for every held-out document.
GREEDY = {"model": DRAWS[0][0]["model"], "n": 1, "temperature": 0, "examples": 3, "mode": "fast"}


def marks(title, abstract):
    """A document's title and its runs of six words, in a form that all editions of a text share."""
    title, words = (re.findall("[a-z]+", text.lower().replace("<digit>", "")) for text in (title, abstract))
    return "".join(title), {" ".join(words[at : at + 6]) for at in range(len(words) - 5)}


@cache
def test_marks():
    names = {"inspec", "kp20k", "krapivin", "semeval2010"}
    names |= {name for name, splits in on_hand().items() if "test" in splits}
    docs = pd.concat(kpgen.load(name, "test") for name in sorted(names))
    titles, runs = zip(*map(marks, docs["title"], docs["abstract"]), strict=True)
    return set(titles) - {""}, set().union(*runs)


def in_a_test_split(title, abstract):
    (title, runs), (test_titles, test_runs) = marks(title, abstract), test_marks()
    return title in test_titles or len(runs & test_runs) > len(runs) / 3


@cache
def training_split(name, split):
    docs = kpgen.load(name, split).head(MOST_OF_A_SPLIT)
    kept = docs[[not in_a_test_split(*text) for text in zip(docs["title"], docs["abstract"], strict=True)]]
    print(
        f"{name}.{split}: {len(kept):,} documents, without {len(docs) - len(kept)} that are in a test split"
    )
    return kept


def sampled(style):
    """For each draw, the options of `generate` and the validation documents that it is made on."""
    for seed, (options, counts) in enumerate(DRAWS):
        for name in counts:
            if (name, "validation") in SPLITS[style]:
                drawn = kpgen.load(name, "validation", limit=counts[name], seed=seed)
                yield options, drawn[drawn["id"].isin(training_split(name, "validation")["id"])]


def documents(style):
    """A style's documents: those to train on first, and those held out."""
    docs = pd.concat(training_split(*split) for split in SPLITS[style])
    held_out = pd.concat(drawn for _, drawn in sampled(style)).drop_duplicates("id")
    return docs[~docs["abstract"].isin(held_out["abstract"])], held_out


def trained(whole, device, folder=None):
    """The uncalibrated styles. With a folder, they are kept there and a rerun reads them."""
    files = [Path(folder or "", "whole" if whole else "first", f"{style}.style") for style in SPLITS]
    if folder and all(file.exists() for file in files):
        return list(map(load_style, files))
    source = source_of(ENCODER, LAYERS)
    tokenizer = Encoder(source, device).tokenizer
    parts = {style: pd.concat(documents(style)[: 2 if whole else 1]) for style in SPLITS}
    styles = train_styles(
        {name: prepared(docs, tokenizer) for name, docs in parts.items()}, source, Recipe(), device
    )
    for style, file in zip(styles, files, strict=True):
        if folder:
            file.parent.mkdir(parents=True, exist_ok=True)
            style.save(file)
    return styles


def calibrated(style, calibration):
    return replace(style, description=style.description.model_copy(update={"calibration": calibration}))


def held_out_calibration(first):
    """The slope and shift. It prints the scores that benchmarks/style_designs.py gives other designs."""
    docs = documents(first.name)[1]
    found = list(chances(docs, first))
    gold = [np.isin(own.hashes, hashes) for own, (hashes, _) in zip(found, gold_hashes(docs), strict=True)]
    gold, logits = np.concatenate(gold), logit(np.concatenate([own.probabilities for own in found]))
    slope_and_shift = calibration(logits, gold)
    f1 = kpgen.evaluate(kpgen.tag(docs, calibrated(first, slope_and_shift)), docs)["present/f1@m"]
    precision = 100 * average_precision_score(gold, logits)
    print(f"{first.name}, {len(docs)} held out: F1@M {f1:.1f}, AP {precision:.1f}")
    return slope_and_shift


def fusion_cases(first):
    """Each held-out document with one, two, four and all of its samples, so that any number can be fused."""
    for options, docs in [*sampled(first.name), (GREEDY, documents(first.name)[1])]:
        samples = kpgen.generate(docs, max_tokens=150, **options)
        found, gold = list(chances(docs, first)), [hashes for hashes, _ in gold_hashes(docs)]
        subsets = {(0,), (1,), (2, 3), (0, 1, 2, 3), tuple(range(options["n"]))}
        for numbers in sorted(numbers for numbers in subsets if max(numbers) < options["n"]):
            votes = votes_of(samples[samples["sample"].isin(numbers)], docs)
            yield from ((first, *case) for case in zip(found, votes, gold, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", metavar="DIR", help="keep the trained networks here, and reuse them")
    folder, device = parser.parse_args().keep, choose_device("auto")
    firsts = [calibrated(first, held_out_calibration(first)) for first in trained(False, device, folder)]
    fusion = fit_fusion(case for first in firsts for case in fusion_cases(first))
    for first, whole in zip(firsts, trained(True, device, folder), strict=True):
        replace(calibrated(whole, first.description.calibration), fusion=fusion).save(
            shipped_path(first.name)
        )
        print(f"Wrote {shipped_path(first.name)}")


if __name__ == "__main__":
    main()
