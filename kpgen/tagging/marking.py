"""Cut a document's text into pieces at the edges of its phrases, which may overlap and nest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from kpgen.corpus.documents import read_fields
from kpgen.evaluation.predictions import Predictions, answers
from kpgen.tagging.tagged import Span, locate
from kpgen.text.spelling import spelling_key

# A stretch of text, and the positions in the record's list of the phrases that cover it.
Piece = tuple[str, list[int]]


class Record(NamedTuple):
    """A document as pages show it. It holds only what JSON can."""

    id: str
    year: int | None
    doi: str
    title: list[Piece]
    abstract: list[Piece]
    phrases: list[tuple[str, bool]]  # best first, each with whether it is in the text

    def listed(self, present: bool) -> list[str]:
        return [phrase for phrase, is_present in self.phrases if is_present == present]


def marked_records(docs: pd.DataFrame, predictions: Predictions) -> list[Record]:
    """Each document with its selected phrases. Predictions for other documents are ignored."""
    predictions = _only(predictions, set(docs["id"].tolist()))
    selected = [_distinct(answer.selected) for answer in answers(predictions, docs)]
    fields = docs.reindex(columns=["id", "year", "doi", "title", "abstract"]).astype(object)
    rows = fields.where(fields.notna(), None).itertuples(index=False)
    return list(map(_record, rows, selected, _offsets(docs, predictions, selected)))


def pieces(text: str, spans: Iterable[tuple[int, int, int]]) -> list[Piece]:
    """The whole of `text`, cut wherever one of the (start, end, phrase) spans starts or ends."""
    changes: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for start, end, phrase in spans:
        changes[start][phrase] += 1
        changes[end][phrase] -= 1
    covering: Counter[int] = Counter()
    found = []
    for start, end in pairwise(sorted({0, len(text), *changes})):
        covering += changes[start]  # which drops the phrases that fall to zero
        found.append((text[start:end], sorted(covering)))
    return found


def _record(doc: Any, phrases: list[str], offsets: Sequence[Sequence[Span]]) -> Record:
    spans: dict[str, list[tuple[int, int, int]]] = {"title": [], "abstract": []}
    for number, places in enumerate(offsets):
        for field, start, end in places:
            spans[field].append((start, end, number))
    return Record(
        doc.id,
        doc.year,
        doc.doi or "",
        pieces(doc.title, spans["title"]),
        pieces(doc.abstract, spans["abstract"]),
        [(phrase, bool(places)) for phrase, places in zip(phrases, offsets, strict=True)],
    )


def _only(predictions: Predictions, ids: set[str]) -> Predictions:
    if isinstance(predictions, Mapping):
        return {id_: phrases for id_, phrases in predictions.items() if str(id_) in ids}
    if isinstance(predictions, pd.DataFrame) and "id" in predictions:
        return predictions[predictions["id"].astype(str).isin(ids)]
    return predictions  # `answers` says what is wrong with it


def _distinct(phrases: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for phrase in phrases:
        first.setdefault(spelling_key(phrase), phrase)
    return [phrase for key, phrase in first.items() if key]


def _offsets(docs: pd.DataFrame, predictions: Any, selected: list[list[str]]) -> list[list[list[Span]]]:
    """The table's own if it has them: only they know the synonym behind a vocabulary's term."""
    # Saved as CSV and read again, the lists are text.
    if not isinstance(predictions, pd.DataFrame) or set(map(type, predictions.get("offsets", []))) != {list}:
        pairs = zip(selected, read_fields(docs), strict=True)
        return [[locate(phrase, fields) for phrase in phrases] for phrases, fields in pairs]
    ids, phrases, offsets = (predictions[name].tolist() for name in ("id", "phrase", "offsets"))
    given = dict(zip(zip(map(str, ids), phrases, strict=True), offsets, strict=True))
    return [
        [given[id_, phrase] for phrase in phrases]
        for id_, phrases in zip(docs["id"].tolist(), selected, strict=True)
    ]
