"""Draw the texts from which a ranker takes its statistics, from a collection of any size."""

from collections.abc import Iterable

import pandas as pd

from kpgen.corpus.documents import flags, readable

NEED_BACKGROUND = ("tfidf", "kpminer", "topicalpagerank")
BACKGROUND_CHARACTERS = 6_000_000  # about 5,000 abstracts


def background_sample(chunks: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """A collection's distinct texts, or a draw from them that owes nothing to their order or chunking."""
    sample = pd.DataFrame()
    for docs in chunks:
        texts = readable(docs)[["title", "abstract"]].assign(as_is=flags(docs, "as_is"))
        texts = texts.assign(lot=pd.util.hash_pandas_object(texts, index=False))
        sample = pd.concat([sample, texts]) if len(sample) else texts
        sample = sample.drop_duplicates("lot").sort_values("lot", ignore_index=True)
        sizes = sample["title"].str.len() + sample["abstract"].str.len()
        sample = sample[(sizes > 0) & (sizes.cumsum() - sizes < BACKGROUND_CHARACTERS)]
    return sample
