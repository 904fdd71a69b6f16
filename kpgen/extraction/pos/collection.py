"""Tag a collection: each document once, in batches, and on all cores if that pays."""

from collections.abc import Iterator

import joblib
import pandas as pd
from cachetools import LRUCache

from kpgen.corpus.documents import flags
from kpgen.extraction.cache import recall
from kpgen.extraction.pos.batch import BATCH_CHARACTERS, Text, tag_batch
from kpgen.extraction.tokens import Tokens

MAX_CHARACTERS = 1_000_000
# Starting a process costs about as much as tagging half of this.
CHARACTERS_PER_PROCESS = 700_000

# Four million tokens are about 25,000 abstracts.
TAGGED: LRUCache[tuple[Text, str], Tokens] = LRUCache(4_000_000, lambda tokens: len(tokens) + 20)


def tokens_of(docs: pd.DataFrame, pipeline: str, processes: int | None = None) -> list[Tokens]:
    """The tokens of each document, remembered from an earlier call where possible."""
    check_lengths(docs)
    texts = map(Text, docs["title"].tolist(), docs["abstract"].tolist(), flags(docs, "as_is"))
    return recall(
        TAGGED,
        [(text, pipeline) for text in texts],
        lambda missing: _tag_all([text for text, _ in missing], pipeline, processes),
    )


def check_lengths(docs: pd.DataFrame) -> None:
    """Refuse a document that is too long for the rankers."""
    for id_, title, abstract in zip(
        *(docs[name].tolist() for name in ("id", "title", "abstract")), strict=True
    ):
        if len(title) + len(". ") + len(abstract) > MAX_CHARACTERS:
            raise ValueError(
                f"document {id_!r} is longer than {MAX_CHARACTERS:,} characters. "
                "Split it into chapters or sections."
            )


def _tag_all(texts: list[Text], pipeline: str, processes: int | None) -> list[Tokens]:
    if processes is None:
        characters = sum(len(text.title) + len(text.abstract) for text in texts)
        processes = max(1, min(joblib.cpu_count(), characters // CHARACTERS_PER_PROCESS))
    # The batches are the same for any number of processes, and so are the tags. joblib's default workers
    # never import the user's script, so they need no `if __name__ == "__main__"`.
    jobs = (joblib.delayed(tag_batch)(batch, pipeline) for batch in _batches(texts))
    return [tokens for batch in joblib.Parallel(n_jobs=processes)(jobs) for tokens in batch]


def _batches(texts: list[Text]) -> Iterator[list[Text]]:
    batch: list[Text] = []
    characters = 0
    for text in texts:
        size = len(text.title) + len(text.abstract)
        if batch and characters + size > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(text)
        characters += size
    yield batch
