"""Tag a collection: each document once, in batches, and on all cores if that pays."""

from collections.abc import Iterator

import joblib
import pandas as pd

from kpgen.extraction.memory import Memory
from kpgen.extraction.tagger import BATCH_CHARACTERS, tag_batch
from kpgen.extraction.tokens import Tokens

MAX_CHARACTERS = 1_000_000
# Starting a process costs about as much as tagging half of this.
CHARACTERS_PER_PROCESS = 700_000

Source = tuple[str, str, str]  # title, abstract, pipeline
# Four million tokens are about 25,000 abstracts.
TAGGED: Memory[Source, Tokens] = Memory(budget=4_000_000, size=lambda tokens: len(tokens) + 20)


def tag(docs: pd.DataFrame, pipeline: str, processes: int | None = None) -> list[Tokens]:
    """The tokens of each document, remembered from an earlier call where possible."""
    sources = [
        (*text, pipeline) for text in zip(docs["title"].tolist(), docs["abstract"].tolist(), strict=True)
    ]
    for at, (title, abstract, _) in enumerate(sources):
        if len(title) + len(". ") + len(abstract) > MAX_CHARACTERS:
            raise ValueError(
                f"document {docs['id'].iloc[at]!r} is longer than {MAX_CHARACTERS:,} characters. "
                "Split it into chapters or sections."
            )
    return TAGGED.recall(sources, lambda missing: _tag_all([s[:2] for s in missing], pipeline, processes))


def _tag_all(texts: list[tuple[str, str]], pipeline: str, processes: int | None) -> list[Tokens]:
    if processes is None:
        characters = sum(len(title) + len(abstract) for title, abstract in texts)
        processes = max(1, min(joblib.cpu_count(), characters // CHARACTERS_PER_PROCESS))
    # The batches are the same for any number of processes, and so are the tags. joblib's default workers
    # never import the user's script, so they need no `if __name__ == "__main__"`.
    jobs = (joblib.delayed(tag_batch)(batch, pipeline) for batch in _batches(texts))
    return [tokens for batch in joblib.Parallel(n_jobs=processes)(jobs) for tokens in batch]


def _batches(texts: list[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    batch: list[tuple[str, str]] = []
    characters = 0
    for title, abstract in texts:
        size = len(title) + len(abstract)
        if batch and characters + size > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append((title, abstract))
        characters += size
    yield batch
