"""The predictions table, and reading anyone's predictions against the documents they belong to."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kpgen.corpus.documents import HASH, hashes, with_hashes
from kpgen.evaluation.conventions import CONVENTIONS, Convention
from kpgen.evaluation.joining import (
    by_document,
    counted_ids,
    phrase_list,
    positions,
    refuse_repeats,
    with_ids,
    without_separators,
)
from kpgen.evaluation.matching import Matcher
from kpgen.readers.cells import as_id
from kpgen.readers.decoding import read_lines
from kpgen.readers.jsonl import read_jsonl

type Predictions = pd.DataFrame | Mapping[Any, Sequence[str]]
_LIST_COLUMNS = ("keyphrases", "phrases")
_KPEVAL_COLUMNS = ("predictions", "prediction")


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
        texts = zip(matcher.each(docs), phrases, matcher.texts(docs), strict=True)
        present = [own.present(own.keys(ranking), text) for own, ranking, text in texts]
    counts = np.array([len(ranking) for ranking in phrases], dtype=int)
    rows = np.maximum(counts, 1)
    filled = np.repeat(counts > 0, rows)

    def column(lists: Sequence[Sequence[Any]], blank: Any, dtype: type) -> np.ndarray:
        values: np.ndarray = np.full(len(filled), blank, dtype)
        values[filled] = np.fromiter(chain.from_iterable(lists), dtype)
        return values

    table = pd.DataFrame(
        {
            "id": docs["id"].array.repeat(rows),
            "rank": np.arange(len(filled)) - np.repeat(np.cumsum(rows) - rows, rows) + 1,
            "phrase": column(phrases, None, object),
            "present": column(present, False, bool),
            "score": np.nan if scores is None else column(scores, np.nan, float),
            "selected": filled if selected is None else column(selected, False, bool),
        }
    )
    return with_hashes(table, docs)


def load_predictions(path: str | Path) -> pd.DataFrame:
    """Read a system's output, best phrase first.

    It is JSON Lines with `id`, `keyphrases` (the cut) and optionally `ranking` (uncut); KPEval's JSON Lines;
    or a line for each document, with `;` or `<sep>` between phrases. The last two have `line` for `id`.
    """
    if not next(filter(str.strip, read_lines(path)), "").lstrip().startswith(("{", "[")):
        return _by_line(list(read_lines(path)))
    rows: list[tuple[Any, ...]] = []
    unnamed = []
    for number, record in enumerate(read_jsonl(path), start=1):
        id_, fields = identified(record)
        listed = [fields[name] for name in _LIST_COLUMNS if fields.get(name) is not None]
        joined = [fields[name] for name in _KPEVAL_COLUMNS if fields.get(name) is not None]
        if joined and not (id_ or rows):
            unnamed.append(joined[0])
            continue
        if unnamed:
            raise ValueError(f"record {number} of {path} must have 'predictions' and no id, like the first.")
        if not (id_ and (listed or joined)):
            raise ValueError(
                f"record {number} of {path} needs an 'id' and a list of 'keyphrases' ([] for none). "
                f"It has values for: {', '.join(name for name in record if record[name] is not None)}."
            )
        # In a tagged export, such a column is the user's own.
        convention = None if "keyphrases_note" in record else record.get("convention")
        phrases = listed[0] if listed else _split(joined[0])
        rows.append((id_, phrases, fields.get("ranking"), record.get(HASH), convention))
    if unnamed:
        return _by_line(unnamed)
    table = pd.DataFrame(rows, columns=["id", "keyphrases", "ranking", HASH, "convention"])
    return table.drop(columns=[name for name in (HASH, "convention") if table[name].isna().all()])


def _by_line(lines: list[Any]) -> pd.DataFrame:
    return pd.DataFrame({"line": range(1, len(lines) + 1), "keyphrases": list(map(_split, lines))})


def _split(line: Any) -> Any:
    if not isinstance(line, str):
        return line
    return without_separators([phrase.strip() for phrase in line.split(";") if phrase.strip()])


def save_predictions(table: pd.DataFrame, path: str | Path) -> None:
    """Write a predictions table for `load_predictions`, with the convention that its cut was made under."""
    ids = pd.DataFrame({"id": table["id"], HASH: hashes(table)}).drop_duplicates()
    conventions = table["convention"].dropna().unique().tolist() if "convention" in table else []
    if len(conventions) > 1:
        raise ValueError(f"these predictions were cut under several conventions: {', '.join(conventions)}.")
    docs = ids.assign(id=list(map(as_id, ids["id"])), title="", abstract="")
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        for id_, hash_, answer in zip(docs["id"], docs[HASH], answers(table, docs), strict=True):
            line = {"id": id_, "keyphrases": answer.selected, "ranking": answer.ranking}
            line |= {HASH: hash_} if hash_ else {}
            line |= {"convention": conventions[0]} if conventions else {}
            print(json.dumps(line, ensure_ascii=False), file=file)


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
    predictions = with_ids(predictions, docs)
    lists = [name for name in _LIST_COLUMNS if name in predictions]
    if "id" not in predictions or not ("phrase" in predictions or lists):
        raise ValueError(
            "predictions need an 'id' column, and either 'phrase' or lists in 'keyphrases'. "
            f"Columns found: {', '.join(map(repr, predictions.columns)) or 'none'}."
        )
    if convention and "keyphrases_note" not in predictions:
        _check_cut(predictions, convention)
    if "phrase" in predictions:
        return _from_rows(predictions, docs)
    return _from_lists(predictions, lists[0], docs)


def _from_rows(table: pd.DataFrame, docs: pd.DataFrame) -> list[Answer]:
    rows = positions(table, docs, "predictions")
    ranks = pd.to_numeric(table["rank"]).to_numpy(float) if "rank" in table else np.arange(len(table))
    order = np.lexsort((ranks, rows))
    refuse_repeats(docs, rows[order], ranks[order], "predictions", "rank")
    phrases = table["phrase"]
    order = order[phrases.notna().to_numpy()[order]]
    texts = np.asarray(phrases.astype(str))
    rankings = list(map(without_separators, by_document(texts[order], rows[order], len(docs))))
    if "selected" not in table:
        return [Answer(ranking, ranking) for ranking in rankings]
    selected = table["selected"].to_numpy()[order]
    if selected.dtype != bool and not pd.Series(selected).isin([True, False]).all():
        raise ValueError("the 'selected' column must be True or False for every phrase.")
    cut = order[selected.astype(bool)]
    return list(
        map(
            Answer,
            rankings,
            map(without_separators, by_document(texts[cut], rows[cut], len(docs))),
            strict=True,
        )
    )


def _from_lists(table: pd.DataFrame, column: str, docs: pd.DataFrame) -> list[Answer]:
    rows = positions(table, docs, "predictions")
    if repeated := [row for row, count in Counter(rows.tolist()).items() if count > 1]:
        way_out = "Samples need kpgen.aggregate first." if "sample" in table else "Give each document once."
        raise ValueError(f"predictions have {counted_ids(docs['id'].iloc[repeated], 'repeated ')}. {way_out}")
    table = table.iloc[np.argsort(rows)]
    ids = docs["id"].tolist()
    cuts = list(map(phrase_list, table[column], ids, strict=True))
    uncut = table["ranking"].where(table["ranking"].notna(), table[column]) if "ranking" in table else cuts
    return list(map(Answer, map(phrase_list, uncut, ids, strict=True), cuts, strict=True))


def _check_cut(table: pd.DataFrame, convention: Convention) -> None:
    made_under = table["convention"].dropna().unique() if "convention" in table else ()
    if others := set(made_under) - {convention.name}:
        raise ValueError(
            f"these predictions were cut under the convention {min(others)!r}, so they cannot be scored "
            f"under {convention.name!r}: presence decides the cut. "
            f"Aggregate with convention={convention.name!r}."
        )
