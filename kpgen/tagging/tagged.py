"""A document's phrases on their way from a method, through the controls and the cut, to a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from math import nan
from typing import NamedTuple

import pandas as pd

from kpgen.corpus.documents import read_fields
from kpgen.evaluation.predictions import predictions_table
from kpgen.text.editing import Edited
from kpgen.text.language import language_of
from kpgen.text.presence import occurrences
from kpgen.text.spelling import cased_tokens, is_mention, spelling_key


class Offset(NamedTuple):
    """`document[field][start:end]`, where `field` is "title" or "abstract"."""

    field: str
    start: int
    end: int


def locate(phrase: str, fields: dict[str, Edited]) -> list[Offset]:
    """Every occurrence of a phrase in a document's `read_fields`.

    It is sought in the cleaned text, so `CO2` is found in `CO<sub>2</sub>`, and nothing in a URL. Words that
    only share its stems count if it has no other occurrence, since those are what makes it `present`.
    """
    language = language_of(*(read.text for read in fields.values()))
    found = [
        (field, span) for field, read in fields.items() for span in occurrences(phrase, read.text, language)
    ]
    spelt = [(field, span) for field, span in found if _is_spelt(phrase, fields[field].text, *span)]
    return [Offset(field, *fields[field].original(*span)) for field, span in spelt or found]


def _is_spelt(phrase: str, text: str, start: int, end: int) -> bool:
    if text[start:end] == phrase:
        return True
    fold = str.lower if text.isupper() else str
    ours, theirs = cased_tokens(fold(phrase)), cased_tokens(fold(text[start:end]))
    return is_mention(ours, theirs) and is_mention(theirs, ours)


class Phrase(NamedTuple):
    text: str
    score: float
    present: bool
    offsets: list[Offset] | None = None  # None until they have been looked for


class Tagged(NamedTuple):
    """The result for one document."""

    ranking: list[Phrase]
    selected: list[bool]
    foreign: str = ""  # the language of text that the method could not read
    unreadable: bool = False  # all of it was such text
    had_samples: bool | None = None  # whether any of a model's samples had a phrase; None without a model
    language: str = ""  # of a record that the multilingual style took over

    @property
    def cut(self) -> list[Phrase]:
        return list(compress(self.ranking, self.selected))

    def only_cut(self) -> Tagged:
        return self._replace(ranking=self.cut, selected=[True] * sum(self.selected))

    def merged(self, term_of: Callable[[str], str]) -> Tagged:
        """With terms in place of phrases. Two phrases of one term take the better place, with all offsets."""
        terms: dict[str, tuple[Phrase, bool]] = {}
        for phrase, selected in zip(self.ranking, self.selected, strict=True):
            term = term_of(phrase.text)
            if term not in terms:
                terms[term] = phrase._replace(text=term), selected
            elif selected:
                best, _ = terms[term]
                offsets = best.offsets
                if phrase.offsets:  # in the order of the text, where the title comes first
                    offsets = sorted({*(offsets or ()), *phrase.offsets}, key=lambda o: (o[0] != "title", o))
                terms[term] = best._replace(present=best.present or phrase.present, offsets=offsets), True
        kept = terms.values()
        return self._replace(ranking=[phrase for phrase, _ in kept], selected=[flag for _, flag in kept])


def distinct(ranking: Iterable[Phrase]) -> list[Phrase]:
    """The ranking with only the first spelling of each phrase."""
    firsts: dict[str, Phrase] = {}
    for phrase in ranking:
        firsts.setdefault(spelling_key(phrase.text), phrase)
    return list(firsts.values())


def located(docs: pd.DataFrame, results: Iterable[Tagged], only_cut: bool = False) -> Iterator[Tagged]:
    """The results with their phrases' offsets."""
    for fields, tagged in zip(read_fields(docs), results, strict=True):
        ranking = [
            phrase._replace(offsets=locate(phrase.text, fields) if phrase.present else [])
            if phrase.offsets is None and (selected or not only_cut)
            else phrase
            for phrase, selected in zip(tagged.ranking, tagged.selected, strict=True)
        ]
        yield tagged._replace(ranking=ranking)


def own_keywords_as_results(docs: pd.DataFrame) -> list[Tagged]:
    """Each document's own keywords, which have no score."""
    results = []
    for fields, keywords in zip(read_fields(docs), docs["keyphrases"].tolist(), strict=True):
        found = ((keyword, locate(keyword, fields)) for keyword in keywords)
        ranking = distinct(Phrase(keyword, nan, bool(spans), spans) for keyword, spans in found)
        results.append(Tagged(ranking, [True] * len(ranking)))
    return results


def as_table(docs: pd.DataFrame, results: Sequence[Tagged]) -> pd.DataFrame:
    """The predictions table, with a column of `offsets`."""
    table = predictions_table(
        docs,
        phrases=[[phrase.text for phrase in tagged.ranking] for tagged in results],
        scores=[[phrase.score for phrase in tagged.ranking] for tagged in results],
        selected=[tagged.selected for tagged in results],
        present=[[phrase.present for phrase in tagged.ranking] for tagged in results],
    )
    offsets = [spans for tagged in results for spans in [phrase.offsets for phrase in tagged.ranking] or [[]]]
    return table.assign(offsets=pd.Series(offsets, dtype=object))
