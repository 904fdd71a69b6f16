"""What gold and predicted phrases are like: how many, how long, and how much of them is in the text."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from kpgen.corpus.documents import as_documents
from kpgen.evaluation.conventions import Convention, as_convention
from kpgen.evaluation.joining import by_document, phrase_list, positions
from kpgen.evaluation.matching import Matcher
from kpgen.evaluation.predictions import Predictions, answers

PRMU = ("Present", "Reordered", "Mixed", "Unseen")
_COLUMNS = {"id": str, "phrase": str, "words": int, "present": bool, "prmu": str, "match": bool}


def describe(
    docs: pd.DataFrame, phrases: Predictions | None = None, convention: str | Convention = "standard"
) -> pd.DataFrame:
    """A row for each scored phrase: `id`, `phrase`, `words`, `present`, `prmu` and `match` (with gold).

    `phrases` is None for the gold, predictions for their selected phrases, or a samples table.
    """
    return _described(docs, phrases, as_convention(convention), as_table_6=False)[0]


def phrase_statistics(
    docs: pd.DataFrame, phrases: Predictions | None = None, convention: str | Convention = "standard"
) -> pd.DataFrame:
    """Paper A's Table 6: `words_per_phrase` and `phrases_per_document` of `present` and `absent` phrases.

    `phrases` is as in `describe`; samples give the mean sample. Under `mohan2025` phrases are counted as in
    that table, which is not how the paper scores them: split at commas, with repeats, and all stemmed.
    """
    convention = as_convention(convention)
    table, lists = _described(docs, phrases, convention, as_table_6=convention.name == "mohan2025")
    kinds = {"present": table["words"][table["present"]], "absent": table["words"][~table["present"]]}
    rows = {kind: (words.mean(), len(words) / lists) for kind, words in kinds.items()}
    columns = ["words_per_phrase", "phrases_per_document"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("kind")


def words_per_document(docs: pd.DataFrame) -> float:
    """The mean number of words in title and abstract."""
    docs = as_documents(docs)
    return float(np.mean([len(text.split()) for text in docs["title"] + " " + docs["abstract"]]))


def prmu(
    docs: pd.DataFrame, phrases: Predictions | None = None, convention: str | Convention = "standard"
) -> pd.Series:
    """The percentage of phrases in each category of Boudin and Gallina (2021). `phrases` is as in `describe`.

    An absent phrase is Reordered if the document has all of its words, Mixed if some, and Unseen if none.
    """
    shares = describe(docs, phrases, convention)["prmu"].value_counts(normalize=True)
    return 100 * shares.reindex(PRMU, fill_value=0.0).rename("percent")


def _described(
    docs: pd.DataFrame, phrases: Predictions | None, convention: Convention, as_table_6: bool
) -> tuple[pd.DataFrame, int]:
    """The rows of `describe`, and the number of lists that they come from."""
    docs, matcher = as_documents(docs), Matcher(convention)
    gold_keys = list(matcher.gold_keys(docs))
    rows, lists = [], 0
    columns = matcher.each(docs), matcher.texts(docs), gold_keys, _lists(docs, phrases, matcher)
    for id_, own, text, gold, given in zip(docs["id"].tolist(), *columns, strict=True):
        vocabulary = set(text.split())
        lists += len(given)
        for listed in given:
            if as_table_6:
                listed = [part.strip() for phrase in listed for part in phrase.split(",")]
            keys = gold if phrases is None and not as_table_6 else own.keys(listed)
            seen = {""}
            for phrase, key, present in zip(listed, keys, matcher.present(keys, text), strict=True):
                if key not in seen:
                    category = prmu_category(key, present, vocabulary)
                    rows.append((id_, phrase, len(phrase.split()), present, category, key in gold))
                if convention.repeats == "dropped" and not as_table_6:
                    seen.add(key)
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS), lists


def _lists(docs: pd.DataFrame, phrases: Predictions | None, matcher: Matcher) -> Iterator[list[list[str]]]:
    """Each document's lists of phrases: one, or one for each sample."""
    if phrases is None:
        return ([gold] for gold in matcher.gold(docs))
    if not (isinstance(phrases, pd.DataFrame) and {"id", "sample", "phrases"} <= set(phrases.columns)):
        return ([answer.selected] for answer in answers(phrases, docs, matcher.convention))
    rows = positions(phrases, docs, "samples")
    order = np.argsort(rows, kind="stable")
    samples = by_document(phrases["phrases"].to_numpy()[order], rows[order], len(docs))
    return (
        [phrase_list(cell, id_) for cell in cells] for id_, cells in zip(docs["id"], samples, strict=True)
    )


def prmu_category(key: str, present: bool, vocabulary: set[str]) -> str:
    """A phrase's category, given the stems of its document."""
    if present:
        return "Present"
    # A bracket or comma that phrase and text share is not a word in common.
    found = [word in vocabulary for word in key.split() if any(map(str.isalnum, word))]
    return "Unseen" if not any(found) else "Reordered" if all(found) else "Mixed"
