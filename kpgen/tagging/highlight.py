"""Documents with their phrases highlighted, for a notebook."""

from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from kpgen.corpus.documents import as_documents
from kpgen.evaluation.predictions import Predictions
from kpgen.names import check_count
from kpgen.tagging.marking import Piece, Record, marked_records
from kpgen.tagging.templating import TEMPLATES


@dataclass(frozen=True, repr=False)
class Highlighted:
    """The first `records` of `total`. A notebook shows them in colour, and a terminal with brackets."""

    records: list[Record]
    total: int

    def to_html(self) -> str:
        return TEMPLATES.get_template("highlight.html").render(records=self.records, note=self._note)

    _repr_html_ = to_html

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [*map(_bracketed, self.records), self._note]))

    @property
    def _note(self) -> str:
        return f"The first {len(self.records):,} of {self.total:,}." if len(self.records) < self.total else ""


def highlight(
    docs: pd.DataFrame | str | list[str], predictions: Predictions, limit: int | None = 10
) -> Highlighted:
    """The first `limit` documents with their selected phrases highlighted, and the absent ones listed apart.

    `predictions` come from any method, or are a dict from id to phrases. `highlight(docs, docs)` shows the
    gold. The shade deepens where phrases overlap, and pointing at it names them.
    """
    check_count("limit", limit)
    docs = as_documents(docs)
    return Highlighted(marked_records(docs.iloc[:limit], predictions), len(docs))


def _bracketed(record: Record) -> str:
    def text(pieces: list[Piece]) -> str:
        runs = groupby(pieces, lambda piece: "[{}]" if piece[1] else "{}")
        return "".join(form.format("".join(piece for piece, _ in run)) for form, run in runs)

    absent = "; ".join(record.listed(present=False))
    lines = [text(record.title), text(record.abstract), absent and f"Not in the text: {absent}"]
    return "\n".join(filter(None, lines))
