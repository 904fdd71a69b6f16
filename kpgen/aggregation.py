"""Merge each document's samples into one ranking, and mark the phrases inside the dynamic cut."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, zip_longest
from math import nan
from random import Random
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kpgen.corpus.documents import as_documents, stable_ids
from kpgen.evaluation.conventions import Convention, as_convention
from kpgen.evaluation.joining import by_document, phrase_list, positions, refuse_repeats
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.predictions import predictions_table
from kpgen.names import named


class Phrases(list[str]):
    """One sample's phrases, with its summed log-probability and its length in tokens (NaN if unknown)."""

    def __init__(self, phrases: Iterable[str], logprob: float = nan, tokens: float = nan) -> None:
        super().__init__(phrases)
        self.logprob, self.tokens = logprob, tokens


# One document's samples, best first, with one wording for each stem.
Samples = Sequence[Sequence[str]]


def concat(samples: Samples) -> list[str]:
    """The samples end to end, keeping first occurrences."""
    return list(dict.fromkeys(chain.from_iterable(samples)))


def interleave(samples: Samples) -> list[str]:
    """All first phrases, then all second ones, and so on, keeping first occurrences."""
    return list(filter(None, dict.fromkeys(chain.from_iterable(zip_longest(*samples)))))


def frequency_order(samples: Samples) -> list[str]:
    """Phrases that more samples hold come first. The sort is stable, so ties stay interleaved."""
    return sorted(interleave(samples), key=Counter(chain.from_iterable(samples)).__getitem__, reverse=True)


def union(samples: Samples) -> list[str]:
    """The paper's union is a set. Sorted, it owes nothing to the samples' order; it is shuffled later."""
    return sorted(set(chain.from_iterable(samples)))


class Aggregation(NamedTuple):
    label: str
    function: Callable[[Samples], list[str]]
    first_only: bool = False  # it sees the lowest-numbered sample alone
    shuffled: bool = False


AGGREGATIONS = {
    "single": Aggregation("Baseline", concat, first_only=True),
    "union": Aggregation("Union", union, shuffled=True),
    "concat": Aggregation("Union Concat", concat),
    "interleave": Aggregation("Union Interleaf", interleave),
    "frequency": Aggregation("Frequency Order", frequency_order),
}
# The paper does not say how a mean count becomes a whole one. `round` would send 2.5 to 2 and 3.5 to 4.
ROUNDINGS: dict[str, Callable[[int, int], int]] = {
    "half-up": lambda total, samples: (2 * total + samples) // (2 * samples),
    "up": lambda total, samples: -(-total // samples),
    "down": lambda total, samples: total // samples,
}


def dynamic_cut(present: Iterable[bool], m_pre: int, m_abs: int) -> list[bool]:
    """Which phrases of a ranking are among its first `m_pre` present or its first `m_abs` absent ones."""
    left = [m_abs, m_pre]
    selected = []
    for is_present in present:
        selected.append(left[is_present] > 0)
        left[is_present] -= 1
    return selected


def aggregate(
    samples: pd.DataFrame,
    docs: pd.DataFrame,
    method: str | Callable[[Any], Iterable[str]] = "frequency",
    convention: str | Convention = "standard",
    seed: int = 0,
    *,
    rounding: str = "half-up",
) -> pd.DataFrame:
    """The predictions table of one aggregation: `union`, `concat`, `interleave`, `frequency` or a function.

    `single` takes the lowest-numbered sample alone. A function gets one document's samples as `Phrases`, best
    first, and returns phrases in order. A phrase's `score` is the share of samples that hold it, and its
    wording is that of the best sample among them. `seed` shuffles the union. `rounding` makes whole numbers
    of the mean counts at which the ranking is cut.
    """
    built_in = None if callable(method) else named("aggregation", method, AGGREGATIONS)
    rounded = named("rounding", rounding, ROUNDINGS)
    docs, matcher = as_documents(docs), Matcher(as_convention(convention))
    phrases, scores, selected, present = [], [], [], []
    lists = keyed_samples(samples, docs, matcher, single=bool(built_in and built_in.first_only))
    numbers = [] if built_in else [_best_first(samples, docs, column) for column in ("logprob", "tokens")]
    rows = zip(stable_ids(docs), matcher.each(docs), matcher.texts(docs), lists, *numbers, strict=True)
    for id_, own, text, (keyed, wording), *own_numbers in rows:
        votes = Counter(chain.from_iterable(keyed))
        if built_in:
            keys = built_in.function(keyed)
        else:
            worded = [map(wording.__getitem__, keys) for keys in keyed]
            keys = _users_order(method, list(map(Phrases, worded, *own_numbers, strict=True)), wording, own)
        if built_in and built_in.shuffled:
            Random(f"{seed}:{id_}").shuffle(keys)  # a string seeds by its SHA-512, not by `hash`
        present.append(matcher.present(keys, text))
        counts = list(map(votes.__getitem__, keys))
        # The cut is the samples' own, whatever a user's function leaves out or adds.
        voted = (counts, present[-1]) if built_in else (votes.values(), matcher.present(votes, text))
        in_text = sum(compress(*voted))
        m_pre, m_abs = rounded(in_text, len(keyed)), rounded(votes.total() - in_text, len(keyed))
        phrases.append([wording[key] for key in keys])
        scores.append([count / len(keyed) for count in counts])
        selected.append(dynamic_cut(present[-1], m_pre, m_abs))
    table = predictions_table(docs, phrases, scores, selected, present)
    # A column, since `attrs` would not survive a merge or a file.
    return table.assign(convention=pd.Series(matcher.convention.name, table.index, "category"))


def _users_order(function: Any, lists: list[Phrases], wording: dict[str, str], matcher: Matcher) -> list[str]:
    """The keys of the phrases that a user's function returns. `wording` gains any that it made up."""
    if not any(lists):
        return []
    found = function(lists)
    # A dict of scores would be read in the order of its keys, and a set in no order at all.
    ordered = isinstance(found, Iterable) and not isinstance(found, str | dict | set | frozenset)
    phrases = list(found) if ordered else []
    if not ordered or not all(isinstance(phrase, str) for phrase in phrases):
        raise ValueError(f"an aggregation must return a list of phrases, best first, not {found!r:.80}.")
    keys = matcher.keys(phrases)
    for key, phrase in zip(keys, phrases, strict=True):
        wording.setdefault(key, phrase)
    return list(filter(None, dict.fromkeys(keys)))


def keyed_samples(
    samples: pd.DataFrame, docs: pd.DataFrame, matcher: Matcher, single: bool = False
) -> Iterable[tuple[list[list[str]], dict[str, str]]]:
    """Each document's samples, best first, as keys without repeats; and each key's first wording."""
    given = _best_first(samples, docs, "phrases", single)
    for id_, own, cells in zip(docs["id"].tolist(), matcher.each(docs), given, strict=True):
        lists = [phrase_list(cell, id_) for cell in cells]
        distinct = concat(lists)
        keys = own.keys(distinct)
        key_of = dict(zip(distinct, keys, strict=True)).__getitem__
        wording = dict(zip(reversed(keys), reversed(distinct), strict=True))
        yield [list(filter(None, dict.fromkeys(map(key_of, phrases)))) for phrases in lists], wording


def _best_first(
    samples: pd.DataFrame, docs: pd.DataFrame, name: str, single: bool = False
) -> list[list[Any]]:
    """Each document's cells of one column: by perplexity, then those without one by number, then loops."""
    if not isinstance(samples, pd.DataFrame) or not {"id", "phrases"} <= set(samples.columns):
        raise ValueError(
            "samples are a DataFrame with the columns 'id' and 'phrases', "
            "as kpgen.generate and kpgen.load_samples return."
        )

    def numbers(column: str, default: float) -> np.ndarray:
        if column not in samples:
            return np.full(len(samples), default)
        return pd.to_numeric(samples[column]).to_numpy(float, na_value=default)

    rows = positions(samples, docs, "samples")
    arrival = numbers("sample", np.nan)
    order = np.lexsort((arrival, rows))
    refuse_repeats(docs, rows[order], arrival[order], "samples", "sample number")
    if not single:
        # The mean negative log-probability of a token sorts as perplexity does. NaN sorts last.
        surprise = -numbers("logprob", np.nan) / np.maximum(numbers("tokens", 1), 1)
        # A sample stuck on one phrase has the lowest perplexity of all.
        loops = samples["finish"].isin(["loop"]) if "finish" in samples else np.zeros(len(samples))
        order = np.lexsort((arrival, surprise, loops, rows))
    else:
        order = order[np.diff(rows[order], prepend=-1) > 0]
    cells = samples[name].to_numpy() if name == "phrases" else numbers(name, nan)
    return by_document(cells[order], rows[order], len(docs))
