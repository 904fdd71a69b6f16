"""Why a system misses: what became of each gold phrase and of each selected one."""

import pandas as pd

from kpgen.corpus.documents import as_documents
from kpgen.evaluation.conventions import Convention, as_convention
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.metrics import NO_GOLD
from kpgen.evaluation.predictions import Predictions, answers
from kpgen.evaluation.statistics import prmu_category

OUTCOMES = ("hit", "cut", "missed", "partial", "wrong")
_COLUMNS = {"id": str, "phrase": str, "present": bool, "outcome": str, "gold": str, "words": int, "prmu": str}
# Sharing one of these brings two phrases no nearer.
_FUNCTION_WORDS = frozenset(
    {"a", "an", "and", "as", "at", "by", "for", "in", "of", "on", "or", "the", "to", "with"}
)


def errors(
    predictions: Predictions, docs: pd.DataFrame, convention: str | Convention = "standard"
) -> pd.DataFrame:
    """A row for each gold or selected phrase: `id`, `phrase`, `present`, `outcome`, `gold`, `words`, `prmu`.

    A gold phrase is a `hit`, was ranked but `cut`, or was `missed` altogether. Any other selected phrase is
    `partial` if it shares a word with a gold phrase, and else `wrong`. `gold` is the nearest gold phrase.
    """
    docs, matcher = as_documents(docs), Matcher(as_convention(convention))
    golds = matcher.gold(docs)
    if not any(golds):
        raise ValueError(NO_GOLD)
    given = answers(predictions, docs, matcher.convention)
    rows = []
    columns = matcher.each(docs), matcher.texts(docs), golds, matcher.gold_keys(docs), given
    for id_, own, text, wordings, keys, answer in zip(docs["id"].tolist(), *columns, strict=True):
        gold, selected = _by_key(keys, wordings), _by_key(own.keys(answer.selected), answer.selected)
        ranked, vocabulary = set(own.keys(answer.ranking)), set(text.split())
        phrases = gold | {key: phrase for key, phrase in selected.items() if key not in gold}
        for (key, phrase), present in zip(phrases.items(), matcher.present(phrases, text), strict=True):
            if key in gold:
                nearest, outcome = phrase, "hit" if key in selected else "cut" if key in ranked else "missed"
            else:
                nearest = _nearest(key, gold)
                outcome = "partial" if nearest else "wrong"
            category = prmu_category(key, present, vocabulary)
            rows.append((id_, phrase, present, outcome, nearest, len(phrase.split()), category))
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _by_key(keys: list[str], phrases: list[str]) -> dict[str, str]:
    """The first wording of each key."""
    found: dict[str, str] = {}
    for key, phrase in zip(keys, phrases, strict=True):
        if key:
            found.setdefault(key, phrase)
    return found


def _nearest(key: str, gold: dict[str, str]) -> str:
    """The gold phrase with the largest share of words in common, or "" if none has any."""
    words = {word for word in key.split() if any(map(str.isalnum, word))} - _FUNCTION_WORDS
    shares = {other: len(words & set(other.split())) / len(words | set(other.split())) for other in gold}
    return gold[max(shares, key=shares.__getitem__)] if any(shares.values()) else ""
