"""From labelled documents to a scored model folder."""

import math
import time
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from kpgen.aggregation import aggregate
from kpgen.corpus.benchmarks import SAMPLE
from kpgen.corpus.documents import as_documents, flags, labelled, readable, subset, text_hash
from kpgen.corpus.loading import is_name, load, training_split
from kpgen.engine.checkpoint import Checkpoint, unload
from kpgen.engine.hub import pinned
from kpgen.evaluation.metrics import F1, evaluate
from kpgen.finetuning import DEFAULT_BASE
from kpgen.finetuning.model_folder import ModelFolder, digest
from kpgen.generation.examples import among
from kpgen.generation.generate import generate
from kpgen.generation.prompts import Chat, opening, save_prompt
from kpgen.names import check_count
from kpgen.text.language import language_of
from kpgen.text.presence import occurrences, phrase_key

MOST_HELD_OUT = 100
LONGEST_ANSWER = 256  # tokens


def finetune(
    docs: pd.DataFrame | str | Path,
    model: str | Path = DEFAULT_BASE,
    out: str | Path | None = None,
    *,
    validation: int | pd.DataFrame | None = None,
    prompt: str | Path | None = None,
    epochs: int = 1,
    learning_rate: float = 1e-3,
    rank: int = 16,
    layers: float | None = None,
    batch_size: int = 4,
    max_length: int = 512,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> Path:
    """Train `model` with LoRA, and return a folder that `generate(model=...)` takes.

    The same call goes on after an interruption, and costs nothing once it has finished.

    docs: labelled documents, a file of them, or a benchmark's name for its training split.
    out: a new or empty folder. By default, one in the cache.
    validation: the documents to score the result on, or how many to hold out: by default a tenth, up to 100.
    prompt: a name or a file. By default the one that the model remembers, or else the bare text.
    layers: the share of the layers that learn, from the top. By default half, or all of an encoder-decoder.
    max_length: the most tokens of a prompt in training. A longer document loses its end.
    """
    options: dict[str, Any] = {"epochs": epochs, "rank": rank, "batch_size": batch_size}
    for name, count in {**options, "max_length": max_length}.items():
        check_count(name, count)
    check_count("seed", seed, least=0)
    if not 0 < learning_rate < math.inf:
        raise ValueError(f"learning_rate must be above 0, not {learning_rate!r}.")
    if layers is not None and not 0 < layers <= 1:
        raise ValueError(f"layers is a share, above 0 and up to 1. It is not {layers!r}.")
    training, held_out = _split(_documents(docs), validation, seed)
    base = Checkpoint(*pinned(model))
    layers = layers or (1 if base.config.is_encoder_decoder else 0.5)
    options |= {"layers": float(layers), "learning_rate": float(learning_rate), "seed": seed}
    chat = opening(prompt or base.own_prompt or "plain")
    settings = {
        "model": base.name,
        "revision": base.revision,
        "prompt": base.template.render(replace(chat, title="{title}", abstract="{abstract}")),
        "documents": digest([_rows(training), _rows(held_out)]),
        "max_length": max_length,
        **options,
    }
    folder = ModelFolder(out, settings)
    if not folder.finished:
        from kpgen.finetuning.training import train, training_device  # slow to import

        chosen, started = training_device(device, base), time.monotonic()
        pairs = _pairs(training, base, chat, min(max_length, base.room(LONGEST_ANSWER)))
        with folder.claim(chosen.type):
            if not folder.has_model:
                unload()  # the sampler's model would take the memory
                with folder.receive() as place:
                    train(base, pairs, folder.checkpoints, chosen, place, progress, **options)
                    save_prompt(chat, place)
            longest = min(2 * max(len(answer) for _, answer in pairs), LONGEST_ANSWER)
            scores = _score(folder.path, held_out, longest, device, progress)
            folder.finish(
                trained_on=len(training),
                held_out=held_out["id"].tolist(),
                scores=scores,
                seconds=round(time.monotonic() - started),
            )
    if progress:
        print(folder.summary())
    return folder.path


def default_split(source: str | Path) -> str:
    """The split to learn from. That is never a benchmark's test split."""
    if split := training_split(source):
        return split
    if is_name(str(source)) and source != SAMPLE:
        raise ValueError(
            f"{source} has only a test split, and a model trained on that could not be scored on it. "
            "To train on it anyway, load it with kpgen.load, or give --split test."
        )
    return "test"  # the only one that the sample has; a file has none


def _documents(source: pd.DataFrame | str | Path) -> pd.DataFrame:
    docs = load(source, default_split(source)) if isinstance(source, str | Path) else as_documents(source)
    name, _, split = str(docs.attrs.get("name")).rpartition(".")
    if split == "test" and is_name(name):
        warnings.warn(f"This trains on the test split of {name}, so scores on it mean nothing.", stacklevel=3)
    docs = readable(labelled(docs))
    if any(flags(docs, "stemmed")):
        raise ValueError("these keyphrases are stems, which the model would learn to write. Give words.")
    return docs


def _split(
    docs: pd.DataFrame, validation: int | pd.DataFrame | None, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The documents to train on and those to score on. No text is in both, or in training twice."""
    texts = (docs["title"] + docs["abstract"]).map(text_hash)
    usable = docs[~texts.duplicated() & (texts != text_hash(""))]
    if isinstance(validation, pd.DataFrame):
        held_out = labelled(as_documents(validation))
        usable = usable[~among(usable, held_out)]
        training = usable
    else:
        check_count("validation", validation, least=0)
        count = min(len(usable) // 10, MOST_HELD_OUT) if validation is None else validation
        # Marked as cleaned, since cleaning twice could cut more.
        held_out = (subset(usable, count, seed) if count else usable[:0]).assign(as_is=True)
        training = usable[~usable["id"].isin(held_out["id"])]
    if left_out := len(docs) - len(usable):
        warnings.warn(
            f"Left out {left_out:,} records whose text is empty or repeats another's.", stacklevel=3
        )
    if training.empty:
        raise ValueError("no document is left to train on. Give more, or hold fewer out for validation.")
    return training, held_out


def _rows(docs: pd.DataFrame) -> list[tuple[str, str, list[str]]]:
    return list(zip(docs["title"], docs["abstract"], map(list, docs["keyphrases"]), strict=True))


def in_teaching_order(keyphrases: list[str], text: str) -> list[str]:
    """Present phrases as the text has them in turn, and then absent ones, each once (Meng et al. 2021)."""
    wordings: dict[str, str] = {}
    language = language_of(text)
    for phrase in keyphrases:
        wordings.setdefault(phrase_key(phrase, language), " ".join(phrase.split()))
    return sorted(
        wordings.values(), key=lambda phrase: min(occurrences(phrase, text, language), default=(math.inf,))[0]
    )


def _pairs(
    docs: pd.DataFrame, base: Checkpoint, chat: Chat, room: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The tokens of each document's prompt and answer."""
    pairs = []
    for title, abstract, keyphrases in _rows(docs):
        ordered = in_teaching_order(keyphrases, f"{title} . {abstract}")
        asked, answer = base.template.training_pair(
            replace(chat, title=title, abstract=abstract), ordered, room
        )
        pairs.append((np.array(asked, np.int32), np.array(answer[:LONGEST_ANSWER], np.int32)))
    return pairs


def _score(model: Path, docs: pd.DataFrame, max_tokens: int, device: str, progress: bool) -> dict[str, Any]:
    """Each usual F1 of the greedy replies, with its interval."""
    if docs.empty:
        return {}
    with TemporaryDirectory() as store:  # the folder's fingerprint changes once it holds these scores
        replies = generate(
            docs, model, temperature=0, max_tokens=max_tokens, device=device, store=store, progress=progress
        )
    unload()
    report = evaluate(aggregate(replies, docs, "frequency"), docs)
    return {key: {"score": report[key], "interval": report.interval(key)} for key in F1}
