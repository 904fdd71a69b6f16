"""Worked examples for few-shot prompts: built-in ones, or labelled documents from a training split."""

from pathlib import Path

import pandas as pd

from kpgen import paths
from kpgen.corpus.documents import as_documents, subset
from kpgen.corpus.loading import load
from kpgen.generation.prompts import Example
from kpgen.text.presence import is_present


def draw_examples(
    source: str | Path | pd.DataFrame, k: int, docs: pd.DataFrame, seed: int = 0
) -> pd.DataFrame:
    """`k` labelled documents from "builtin", a benchmark's training split, a file or a table.

    None of them is among `docs`, the documents to be scored.
    """
    if isinstance(source, pd.DataFrame):
        pool = as_documents(source)
    else:
        pool = load(paths.BUNDLED / "examples.jsonl" if source == "builtin" else source, split="train")
    pool = pool[(pool["keyphrases"].map(len) > 0) & ~_among(pool, as_documents(docs))]
    if len(pool) < k:
        raise ValueError(
            f"{k} examples were asked for, but only {len(pool)} are labelled and not being scored."
        )
    return subset(pool, k, seed)


def worked_examples(examples: int | pd.DataFrame, docs: pd.DataFrame, prompt: str | Path) -> list[Example]:
    """The examples as a prompt shows them: a specialist's answers hold only its own kind of phrase."""
    if isinstance(examples, int):
        if not examples:
            return []
        examples = draw_examples("builtin", examples, docs)
    examples = as_documents(examples)
    faults = {
        "are among the documents to be scored": _among(examples, docs),
        "have no keyphrases": examples["keyphrases"].map(len) == 0,
        "have stems for keyphrases": examples.get("stemmed", pd.Series(False, examples.index)),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise ValueError(f"these examples {fault}: {', '.join(examples['id'][rows].head(10))}.")
    unwanted = {"present": False, "absent": True}.get(str(prompt))
    return [
        Example(title, abstract, [p for p in gold if is_present(p, title, abstract) != unwanted])
        for title, abstract, gold in examples[["title", "abstract", "keyphrases"]].itertuples(index=False)
    ]


def _among(pool: pd.DataFrame, docs: pd.DataFrame) -> pd.Series:
    """Which of `pool` share a title or an abstract with `docs`. Ids, case and punctuation vary by edition."""
    found = pd.Series(False, pool.index)
    for column in ("title", "abstract"):
        ours, theirs = ([*map(_letters, table[column].tolist())] for table in (pool, docs))
        found |= pd.Series(ours, pool.index, dtype=object).isin(set(theirs) - {""})
    return found


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
