"""Worked examples for few-shot prompts: built-in ones, or labelled documents from a training split."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from kpgen import paths
from kpgen.corpus.documents import as_documents, readable, subset
from kpgen.corpus.loading import load
from kpgen.generation.prompts import Example, role
from kpgen.text.presence import is_present
from kpgen.text.spelling import letters


def draw_examples(
    source: str | Path | pd.DataFrame, k: int, docs: pd.DataFrame, seed: int = 0
) -> pd.DataFrame:
    """`k` labelled documents from "builtin", a benchmark's training split, a file or a table.

    None is among `docs`, the documents to be scored. Those with present and absent gold are preferred.
    """
    if isinstance(source, pd.DataFrame):
        pool = as_documents(source)
    else:
        pool = load(paths.BUNDLED / "examples.jsonl" if source == "builtin" else source, split="train")
    pool = pool[(pool["keyphrases"].map(len) > 0) & ~among(pool, as_documents(docs))]
    if len(pool) < k:
        raise ValueError(
            f"{k} examples were asked for, but only {len(pool)} are labelled and not being scored."
        )
    if k == 0:
        return pool[:0]
    # An example with no absent phrase would teach the absent specialist to answer with nothing.
    shortlist = readable(subset(pool, 20 * k, seed))
    mixed = shortlist[[len({is_present(p, *text) for p in gold}) == 2 for *text, gold in _records(shortlist)]]
    return subset(mixed if len(mixed) >= k else pool, k, seed)


def worked_examples(
    examples: int | pd.DataFrame, docs: pd.DataFrame, prompt: str | Path | None
) -> list[Example]:
    """The examples as a prompt shows them: a specialist's answers hold only its own kind of phrase."""
    if isinstance(examples, int):
        if not examples:
            return []
        examples = draw_examples("builtin", examples, docs)
    examples = as_documents(examples)
    faults = {
        "are among the documents to be scored": among(examples, docs),
        "have no keyphrases": examples["keyphrases"].map(len) == 0,
        "have stems for keyphrases": examples.get("stemmed", pd.Series(False, examples.index)),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise ValueError(f"these examples {fault}: {', '.join(examples['id'][rows].head(10))}.")
    examples = readable(examples)
    unwanted = {"present": False, "absent": True}.get(role(prompt))
    return [
        Example(title, abstract, [p for p in gold if is_present(p, title, abstract) != unwanted])
        for title, abstract, gold in _records(examples)
    ]


def _records(docs: pd.DataFrame) -> Iterator[tuple[str, str, list[str]]]:
    return zip(docs["title"].tolist(), docs["abstract"].tolist(), docs["keyphrases"], strict=True)


def among(pool: pd.DataFrame, docs: pd.DataFrame) -> pd.Series:
    """Which of `pool` share a title, an abstract or both as one text with `docs`. Ids vary by edition."""
    pool, docs = readable(pool), readable(docs)  # or all records with one placeholder would be one document
    scored = {text for title, abstract, _ in _records(docs) for text in _texts(title, abstract)} - {""}
    found = [not scored.isdisjoint(_texts(title, abstract)) for title, abstract, _ in _records(pool)]
    return pd.Series(found, pool.index, dtype=bool)


def _texts(title: str, abstract: str) -> tuple[str, str, str]:
    title, abstract = letters(title), letters(abstract)
    return title, abstract, title + abstract
