"""Merge each document's samples into one ranking, and mark the phrases inside the dynamic cut."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, compress, zip_longest
from random import Random

import numpy as np
import pandas as pd

from kpgen.corpus.documents import as_documents
from kpgen.evaluation.conventions import Convention, as_convention
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.predictions import (
    by_document,
    phrase_list,
    positions,
    predictions_table,
    refuse_repeats,
)
from kpgen.names import check_name
from kpgen.styles.cut import dynamic_cut, rounded_mean

Samples = list[list[str]]


def concat(samples: Samples) -> list[str]:
    """The samples end to end, keeping first occurrences."""
    return list(dict.fromkeys(chain.from_iterable(samples)))


def interleave(samples: Samples) -> list[str]:
    """All first phrases, then all second ones, and so on, keeping first occurrences."""
    return list(filter(None, dict.fromkeys(chain.from_iterable(zip_longest(*samples)))))


def frequency_order(samples: Samples, votes: Counter[str]) -> list[str]:
    """Phrases that more samples hold come first. The sort is stable, so ties stay interleaved."""
    return sorted(interleave(samples), key=votes.__getitem__, reverse=True)


def union(samples: Samples, seed: str) -> list[str]:
    """The paper's union is a set. Its order here is a shuffle that owes nothing to the samples' order."""
    keys = sorted(set(chain.from_iterable(samples)))
    Random(seed).shuffle(keys)  # a string seeds by its SHA-512, not by `hash`
    return keys


LABELS = {
    "single": "Baseline",
    "union": "Union",
    "concat": "Union Concat",
    "interleave": "Union Interleaf",
    "frequency": "Frequency Order",
}


def aggregate(
    samples: pd.DataFrame,
    docs: pd.DataFrame,
    method: str = "frequency",
    convention: str | Convention = "standard",
    seed: int = 0,
) -> pd.DataFrame:
    """The predictions table of one aggregation: `union`, `concat`, `interleave` or `frequency`.

    `single` takes the lowest-numbered sample alone. A phrase's `score` is the share of samples that hold it,
    and its wording is that of the best sample among them. `seed` shuffles the union.
    """
    check_name("aggregation", method, LABELS)
    docs, matcher = as_documents(docs), Matcher(as_convention(convention))
    phrases, scores, selected, present = [], [], [], []
    lists = keyed_samples(samples, docs, matcher, single=method == "single")
    for id_, text, (keyed, wording) in zip(docs["id"].tolist(), matcher.texts(docs), lists, strict=True):
        votes = Counter(chain.from_iterable(keyed))
        match method:
            case "union":
                keys = union(keyed, f"{seed}:{id_}")
            case "interleave":
                keys = interleave(keyed)
            case "frequency":
                keys = frequency_order(keyed, votes)
            case _:
                keys = concat(keyed)
        flags = matcher.present(keys, text)
        counts = [votes[key] for key in keys]
        present_votes = sum(compress(counts, flags))
        m_pre, m_abs = (rounded_mean(n, len(keyed)) for n in (present_votes, sum(counts) - present_votes))
        phrases.append([wording[key] for key in keys])
        scores.append([count / len(keyed) for count in counts])
        selected.append(dynamic_cut(flags, m_pre, m_abs))
        present.append(flags)
    table = predictions_table(docs, phrases, scores, selected, present)
    # A column, since `attrs` would not survive a merge or a file.
    return table.assign(convention=pd.Series(matcher.convention.name, table.index, "category"))


def keyed_samples(
    samples: pd.DataFrame, docs: pd.DataFrame, matcher: Matcher, single: bool = False
) -> Iterable[tuple[Samples, dict[str, str]]]:
    """Each document's samples, best first, as keys without repeats; and each key's first wording."""
    for id_, cells in zip(docs["id"].tolist(), _best_first(samples, docs, single), strict=True):
        yield _normalised([phrase_list(cell, id_) for cell in cells], matcher)


def _normalised(samples: list[list[str]], matcher: Matcher) -> tuple[Samples, dict[str, str]]:
    distinct = list(dict.fromkeys(chain.from_iterable(samples)))
    keys = matcher.keys(distinct)
    key_of = dict(zip(distinct, keys, strict=True)).__getitem__
    wording = dict(zip(reversed(keys), reversed(distinct), strict=True))
    return [list(filter(None, dict.fromkeys(map(key_of, sample)))) for sample in samples], wording


def _best_first(samples: pd.DataFrame, docs: pd.DataFrame, single: bool) -> Iterable[list[object]]:
    """Each document's `phrases` cells: by perplexity, then those without one by number, then loops."""
    if not isinstance(samples, pd.DataFrame) or not {"id", "phrases"} <= set(samples.columns):
        raise ValueError(
            "samples are a DataFrame with the columns 'id' and 'phrases', "
            "as kpgen.generate and kpgen.load_samples return."
        )

    def numbers(column: str, default: float) -> np.ndarray:
        if column not in samples:
            return np.full(len(samples), default)
        return pd.to_numeric(samples[column]).to_numpy(float, na_value=default)

    rows = positions(samples["id"], docs, "samples")
    arrival = numbers("sample", np.nan)
    order = np.lexsort((arrival, rows))
    refuse_repeats(docs, rows[order], arrival[order], "samples", "sample number")
    if not single:
        # The mean negative log-probability of a token sorts as perplexity does. NaN sorts last.
        surprise = -numbers("logprob", np.nan) / np.maximum(numbers("tokens", 1), 1)
        # A sample stuck on one phrase has the lowest perplexity of all.
        loops = samples["finish"].isin(["loop"]) if "finish" in samples else np.zeros(len(samples))
        order = np.lexsort((arrival, surprise, loops, rows))
    lists = by_document(samples["phrases"].to_numpy()[order], rows[order], len(docs))
    return (cells[:1] for cells in lists) if single else lists
