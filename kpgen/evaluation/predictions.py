"""The predictions table, and reading anyone's predictions against the documents they belong to."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, compress, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from kpgen.evaluation.conventions import CONVENTIONS, Convention
from kpgen.evaluation.matching import Matcher
from kpgen.readers.cells import as_id
from kpgen.readers.jsonl import read_jsonl


def phrase_list(cell: Any, id_: str) -> list[str]:
    """A table's cell as a list of phrases. A string is refused, since it would be read letter by letter."""
    if isinstance(cell, list | tuple | np.ndarray) and all(map(str.__instancecheck__, cell)):
        return list(cell)
    raise ValueError(f'the phrases of {id_!r} must be a list of strings, like ["a", "b"], not {cell!r:.80}.')


def positions(ids: pd.Series, docs: pd.DataFrame, what: str) -> np.ndarray:
    """The row of `docs` that each id names. Every id must have a document, and every document an id."""
    codes, distinct = pd.factorize(ids, use_na_sentinel=False)
    names = [as_id(id_) for id_ in distinct.tolist()]
    rows = pd.Index(docs["id"]).get_indexer(names)
    missing = docs["id"][~np.isin(np.arange(len(docs)), rows)]
    problems = []
    if len(missing):
        problems.append(f"{what} are missing for {counted_ids(missing)}. Give [] where there are no phrases.")
    if (rows < 0).any():
        problems.append(
            f"{what} have {counted_ids(compress(names, rows < 0), 'unknown ')}, not in the documents."
        )
    if problems:
        raise ValueError(" ".join([*problems, "Check that both have the same data, split and limit."]))
    return rows[codes]


def by_document(values: np.ndarray, rows: np.ndarray, documents: int) -> list[list[Any]]:
    """`values` as one list for each document, given each value's document in `rows`, which is sorted."""
    flat = values.tolist()
    bounds = np.searchsorted(rows, np.arange(documents + 1)).tolist()
    return [flat[start:end] for start, end in pairwise(bounds)]


def refuse_repeats(docs: pd.DataFrame, rows: np.ndarray, numbers: np.ndarray, what: str, number: str) -> None:
    """Refuse a document that has the same rank, or sample number, twice. Both arrays are sorted together."""
    again = (rows[1:] == rows[:-1]) & (numbers[1:] == numbers[:-1])
    if again.any():
        ids = counted_ids(docs["id"].iloc[np.unique(rows[1:][again])], "repeated ")
        raise ValueError(f"{what} have {ids}: the same {number} occurs twice. Keep one run's rows.")


def counted_ids(ids: Iterable[str], kind: str = "", most: int = 10) -> str:
    """For a message, as in `2 unknown ids ('a', 'b')`."""
    ids = list(ids)
    more = f" and {len(ids) - most:,} more" if len(ids) > most else ""
    shown = ", ".join(f"{id_!r:.80}" for id_ in ids[:most])
    return f"{len(ids):,} {kind}id{'s' * (len(ids) > 1)} ({shown}{more})"


Predictions: TypeAlias = pd.DataFrame | Mapping[Any, Sequence[str]]
_LIST_COLUMNS = ("keyphrases", "phrases")


class Answer(NamedTuple):
    """What a system says of one document, best first."""

    ranking: list[str]  # for @k and @Inf
    selected: list[str]  # for @M


def predictions_table(
    docs: pd.DataFrame,
    phrases: Sequence[Sequence[str]],
    scores: Sequence[Sequence[float]] | None = None,
    selected: Sequence[Sequence[bool]] | None = None,
    present: Sequence[Sequence[bool]] | None = None,
) -> pd.DataFrame:
    """A row for each phrase, from one list for each row of `docs`, best first.

    By default every phrase is selected, and presence is judged as `is_present` does. A document without
    phrases keeps one row with a null phrase, so that empty is never mistaken for missing.
    """
    if present is None:
        matcher = Matcher(CONVENTIONS["standard"])
        texts = zip(phrases, matcher.texts(docs), strict=True)
        present = [matcher.present(matcher.keys(ranking), text) for ranking, text in texts]
    counts = np.array([len(ranking) for ranking in phrases], dtype=int)
    rows = np.maximum(counts, 1)
    filled = np.repeat(counts > 0, rows)

    def column(lists: Sequence[Sequence[Any]], blank: Any, dtype: type) -> np.ndarray:
        values: np.ndarray = np.full(len(filled), blank, dtype)
        values[filled] = np.fromiter(chain.from_iterable(lists), dtype)
        return values

    return pd.DataFrame(
        {
            "id": docs["id"].array.repeat(rows),
            "rank": np.arange(len(filled)) - np.repeat(np.cumsum(rows) - rows, rows) + 1,
            "phrase": column(phrases, None, object),
            "present": column(present, False, bool),
            "score": np.nan if scores is None else column(scores, np.nan, float),
            "selected": filled if selected is None else column(selected, False, bool),
        }
    )


def load_predictions(path: str | Path) -> pd.DataFrame:
    """Read JSON Lines with `id`, `keyphrases` (the cut, best first) and optionally `ranking` (uncut)."""
    rows = []
    for number, record in enumerate(read_jsonl(path), start=1):
        id_, fields = identified(record)
        listed = [fields[name] for name in _LIST_COLUMNS if fields.get(name) is not None]
        if not (id_ and listed):
            raise ValueError(
                f"record {number} of {path} needs an 'id' and a list of 'keyphrases' ([] for none). "
                f"It has values for: {', '.join(name for name in record if record[name] is not None)}."
            )
        rows.append((id_, listed[0], fields.get("ranking")))
    return pd.DataFrame(rows, columns=["id", "keyphrases", "ranking"])


def identified(record: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The id of a line of predictions or samples ("" for none), and its fields by their lower-case names."""
    # The exact name wins: a tagged Web of Science export has `ID`, its Keywords Plus, beside `id`.
    fields = {name.strip().lower(): value for name, value in record.items()} | record
    return as_id(fields["id"]) if type(fields.get("id")) in (str, int, float) else "", fields


def answers(
    predictions: Predictions, docs: pd.DataFrame, convention: Convention | None = None
) -> list[Answer]:
    """The answer for each row of `docs`, from a predictions table, a table of lists, or `{id: list}`.

    Given a `convention`, it refuses a cut that was made under another.
    """
    if isinstance(predictions, Mapping):
        predictions = pd.DataFrame(list(predictions.items()), columns=["id", "keyphrases"], dtype=object)
    if not isinstance(predictions, pd.DataFrame):
        raise ValueError(
            f"predictions are a DataFrame or a dict from id to phrases, not {type(predictions).__name__}. "
            "kpgen.load_predictions reads a file."
        )
    lists = [name for name in _LIST_COLUMNS if name in predictions]
    if "id" not in predictions or not ("phrase" in predictions or lists):
        raise ValueError(
            "predictions need an 'id' column, and either 'phrase' or lists in 'keyphrases'. "
            f"Columns found: {', '.join(map(repr, predictions.columns)) or 'none'}."
        )
    if "phrase" in predictions:
        if convention:
            _check_cut(predictions, convention)
        return _from_rows(predictions, docs)
    return _from_lists(predictions, lists[0], docs)


def _from_rows(table: pd.DataFrame, docs: pd.DataFrame) -> list[Answer]:
    rows = positions(table["id"], docs, "predictions")
    ranks = pd.to_numeric(table["rank"]).to_numpy(float) if "rank" in table else np.arange(len(table))
    order = np.lexsort((ranks, rows))
    refuse_repeats(docs, rows[order], ranks[order], "predictions", "rank")
    phrases = table["phrase"]
    order = order[phrases.notna().to_numpy()[order]]
    texts = np.asarray(phrases.astype(str))
    rankings = by_document(texts[order], rows[order], len(docs))
    if "selected" not in table:
        return [Answer(ranking, ranking) for ranking in rankings]
    selected = table["selected"].to_numpy()[order]
    if selected.dtype != bool and not pd.Series(selected).isin([True, False]).all():
        raise ValueError("the 'selected' column must be True or False for every phrase.")
    cut = order[selected.astype(bool)]
    return list(map(Answer, rankings, by_document(texts[cut], rows[cut], len(docs))))


def _from_lists(table: pd.DataFrame, column: str, docs: pd.DataFrame) -> list[Answer]:
    rows = positions(table["id"], docs, "predictions")
    if repeated := [row for row, count in Counter(rows.tolist()).items() if count > 1]:
        way_out = "Samples need kpgen.aggregate first." if "sample" in table else "Give each document once."
        raise ValueError(f"predictions have {counted_ids(docs['id'].iloc[repeated], 'repeated ')}. {way_out}")
    table = table.iloc[np.argsort(rows)]
    ids = docs["id"].tolist()
    cuts = list(map(phrase_list, table[column], ids))
    uncut = table["ranking"].where(table["ranking"].notna(), table[column]) if "ranking" in table else cuts
    return list(map(Answer, map(phrase_list, uncut, ids), cuts))


def _check_cut(table: pd.DataFrame, convention: Convention) -> None:
    made_under = table["convention"].dropna().unique() if "convention" in table else ()
    if others := set(made_under) - {convention.name}:
        raise ValueError(
            f"these predictions were cut under the convention {min(others)!r}, so they cannot be scored "
            f"under {convention.name!r}: presence decides the cut. "
            f"Aggregate with convention={convention.name!r}."
        )
