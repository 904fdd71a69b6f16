"""Documents with their phrases highlighted, for a notebook and for the report."""

import html
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from kpgen.corpus.documents import as_documents, read_fields
from kpgen.evaluation.joining import positions, restricted
from kpgen.evaluation.predictions import Predictions, answers
from kpgen.names import check_count
from kpgen.tagging.tagged import Offset, locate
from kpgen.tagging.xlsx import cell_text
from kpgen.text.editing import Edited
from kpgen.text.language import language_name
from kpgen.text.spelling import spelling_key


def counted(number: int, noun: str = "") -> str:
    """`1 record`, `5,000 records`, or with no noun `5,000`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if noun else f"{number:,}"


TEMPLATES = Environment(
    loader=PackageLoader("kpgen.tagging"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["counted"] = counted

# Only a publisher's formatting is hidden. Any other tag may be what the text is about.
_FORMATTING = re.compile(
    r"</?(?:(?:jats:)?(?P<block>p|br|sec|title|abstracttext|h[1-6]|[uo]l|li|list(?:-item)?)"
    r"|(?:jats:|ce:)?(?:[abiu]|em|strong|italic|bold|underline|span|font|small|scp?|tt|monospace|su[bp]|inf"
    r"|ext-link|uri|xref|(?:named|styled)-content|(?:inline-)?formula|tex(?:-math)?)|mml:\w+)"
    r"""(?:\s++[\w:-]++=(?:"[^"<]*+"|'[^'<]*+'))*+\s*+/?>""",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{2,31};)")
_SCRIPT = re.compile(r"<((?:\w+:)?(?:su[bp]|inf))>([\d+−–,() -]++)</\1>", re.IGNORECASE)
_RAISED, _LOWERED = (
    str.maketrans("0123456789+−–-()", signs) for signs in ("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₍₎")
)

# A stretch of text, and the positions in the record's list of the phrases that cover it.
Segment = tuple[str, list[int]]


class MarkedRecord(NamedTuple):
    """A document as pages show it. It holds only what JSON can."""

    id: str
    year: int | None
    doi: str
    title: list[Segment]
    abstract: list[Segment]
    phrases: list[tuple[str, bool]]  # best first, each with whether it is in the text
    authors: str = ""
    note: str = ""  # why it has no phrases, or fewer than it might

    def listed(self, present: bool) -> list[str]:
        return [phrase for phrase, is_present in self.phrases if is_present == present]


def marked_records(docs: pd.DataFrame, predictions: Predictions) -> list[MarkedRecord]:
    """Each document with its selected phrases. Predictions for other documents are ignored."""
    unreadable = getattr(predictions, "attrs", {}).get("unreadable", {})
    predictions = _only(predictions, docs)
    selected = [_distinct(answer.selected) for answer in answers(predictions, docs)]
    offsets = _offsets(docs, predictions, selected)
    phrases = (list(zip(*own, strict=True)) for own in zip(selected, offsets, strict=True))
    notes = [
        f"unreadable: {language_name(unreadable[id_])}" if id_ in unreadable else "" for id_ in docs["id"]
    ]
    return list(marked(docs, phrases, notes))


def marked(
    docs: pd.DataFrame, phrases: Iterable[Sequence[tuple[str, Sequence[Offset]]]], notes: Iterable[str]
) -> Iterator[MarkedRecord]:
    """The documents with phrases whose offsets are known."""
    fields = docs.reindex(columns=["id", "year", "doi", "authors", "title", "abstract"]).astype(object)
    rows = fields.where(fields.notna(), None).to_numpy().tolist()
    for (id_, year, doi, authors, *texts), own, note in zip(rows, phrases, notes, strict=True):
        spans: dict[str, list[tuple[int, int, int]]] = {"title": [], "abstract": []}
        for number, (_, places) in enumerate(own):
            for field, start, end in places:
                spans[field].append((start, end, number))
        title, abstract = map(_shown, texts, spans.values(), strict=True)
        listed = [(phrase, bool(places)) for phrase, places in own]
        yield MarkedRecord(id_, year, doi or "", title, abstract, listed, cell_text(authors), note)


def segments(text: str, spans: Iterable[tuple[int, int, int]]) -> list[Segment]:
    """The whole of `text`, cut wherever one of the (start, end, phrase) spans starts or ends."""
    opening, closing = defaultdict(list), defaultdict(list)
    for start, end, phrase in spans:
        opening[start].append(phrase)
        closing[end].append(phrase)
    covering: list[int] = []
    found = []
    for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
        covering += opening.get(start, ())
        for phrase in closing.get(start, ()):
            covering.remove(phrase)
        found.append((text[start:end], sorted(set(covering))))
    return found


def _shown(text: str, spans: list[tuple[int, int, int]]) -> list[Segment]:
    """A text as its publisher meant it to look. Unlike the text that methods read, it loses no word."""
    if "<" not in text and "&" not in text:
        return segments(text, spans)
    shown = (
        Edited(text)
        .sub(_ENTITY, lambda entity: _character(entity[1]))
        .sub(_SCRIPT, lambda tag: tag[2].translate(_RAISED if "sup" in tag[1].lower() else _LOWERED))
        .sub(_FORMATTING, lambda tag: " " if tag["block"] else "")
    )

    def moved(at: int) -> int:
        return bisect_left(range(len(shown.text)), at, key=lambda place: shown.original(place, place + 1)[0])

    return segments(shown.text, [(moved(start), moved(end), phrase) for start, end, phrase in spans])


def _character(name: str) -> str:
    """HTML would also read the start of an unknown name, and make `&notes;` into `¬es;`."""
    character = html.unescape(f"&{name}")
    return character if len(character) <= 2 else f"&{name}"


def _only(predictions: Predictions, docs: pd.DataFrame) -> Predictions:
    if isinstance(predictions, Mapping):
        ids = set(docs["id"].tolist())
        return {id_: phrases for id_, phrases in predictions.items() if str(id_) in ids}
    if isinstance(predictions, pd.DataFrame) and "id" in predictions:
        return restricted(predictions, docs)
    return predictions  # `answers` says what is wrong with it


def _distinct(phrases: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for phrase in phrases:
        first.setdefault(spelling_key(phrase), phrase)
    return [phrase for key, phrase in first.items() if key]


def _offsets(docs: pd.DataFrame, predictions: Any, selected: list[list[str]]) -> list[list[list[Offset]]]:
    """The table's own if it has them: only they know the synonym behind a vocabulary's term."""
    # Saved as CSV and read again, the lists are text.
    if not isinstance(predictions, pd.DataFrame) or set(map(type, predictions.get("offsets", []))) != {list}:
        pairs = zip(selected, read_fields(docs), strict=True)
        return [[locate(phrase, fields) for phrase in phrases] for phrases, fields in pairs]
    keys = zip(
        positions(predictions, docs, "predictions").tolist(), predictions["phrase"].tolist(), strict=True
    )
    given = dict(zip(keys, predictions["offsets"].tolist(), strict=True))
    return [[given.get((row, phrase), []) for phrase in phrases] for row, phrases in enumerate(selected)]


@dataclass(frozen=True, repr=False)
class Highlighted:
    """The first `records` of `total`. A notebook shows them in colour, and a terminal with brackets."""

    records: list[MarkedRecord]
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


def _bracketed(record: MarkedRecord) -> str:
    def text(segments: list[Segment]) -> str:
        runs = groupby(segments, lambda segment: "[{}]" if segment[1] else "{}")
        return "".join(form.format("".join(segment for segment, _ in run)) for form, run in runs)

    absent = "; ".join(record.listed(present=False))
    lines = [text(record.title), text(record.abstract), absent and f"Not in the text: {absent}"]
    return "\n".join(filter(None, lines))
