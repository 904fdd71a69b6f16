"""What a tagged collection is about: its top phrases, their trends and their map."""

import json
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from kpgen.atomic import replacing
from kpgen.corpus.documents import as_documents
from kpgen.evaluation.predictions import Predictions
from kpgen.names import check_count, check_name
from kpgen.tagging import page, trends
from kpgen.tagging.concepts import terms_for
from kpgen.tagging.description import MERGING
from kpgen.tagging.duplicates import Repeats, scratch_database
from kpgen.tagging.highlight import Highlighted, MarkedRecord, counted, marked_records
from kpgen.tagging.phrase_map import SIZE, PhraseMap, check_size, commonest, phrase_map

# What a browser opens in seconds and searches without a pause. Totals count the records past it too.
MAX_RECORDS, MAX_CHARACTERS = 60_000, 80_000_000


class Overview:
    """Which record has which phrase. The records' texts wait on disk.

    `method` names what made the phrases, and the sentences of `description` explain it. `uris` are those of
    a vocabulary's terms.
    """

    def __init__(
        self, title: str, method: str, description: Sequence[str] = (), uris: Mapping[str, str] | None = None
    ) -> None:
        self.title, self.method, self.description = title, method, list(description)
        self._uris = uris or {}
        self.records = self.repeats = self.untagged = self.listed = self._characters = 0
        self._numbers: dict[str, int] = {}  # of the phrases
        self._uses, self._ends, self._years = array("i"), array("i", [0]), array("i")
        self._database = scratch_database(self, "CREATE TABLE listed (record)")

    def __repr__(self) -> str:
        totals = f"{counted(self.records, 'record')} and {counted(self.phrases, 'distinct phrase')}"
        return f"{totals} in {self.title}\n{self.top_phrases(10).round(1).to_string(index=False)}"

    def add(self, records: Iterable[MarkedRecord], repeats: Iterable[object]) -> None:
        """Count records whose phrases have their final spelling, except those that are `repeats`."""
        vars(self).pop("_counts", None)
        for record, repeat in zip(records, repeats, strict=True):
            if repeat:
                self.repeats += 1
                continue
            self.records += 1
            self.untagged += not record.phrases
            for phrase in dict.fromkeys(phrase for phrase, _ in record.phrases):
                self._uses.append(self._numbers.setdefault(phrase, len(self._numbers)))
            self._ends.append(len(self._uses))
            self._years.append(record.year or 0)
            self._characters += sum(len(text) for text, _ in record.title + record.abstract)
            if self.listed < MAX_RECORDS and self._characters <= MAX_CHARACTERS:
                self._database.execute(
                    "INSERT INTO listed VALUES (?)", [json.dumps(record, separators=(",", ":"))]
                )
                self.listed += 1

    @property
    def phrases(self) -> int:
        """How many distinct phrases there are."""
        return len(self._numbers)

    @property
    def years(self) -> dict[int, int]:
        """The number of records of each year that has any."""
        return dict(sorted(Counter(filter(None, self._years)).items()))

    @property
    def undated(self) -> int:
        return self._years.count(0)

    @property
    def uris(self) -> dict[str, str]:
        """The URI of each of the collection's phrases that has one."""
        return {phrase: uri for phrase in self._numbers if (uri := self._uris.get(phrase))}

    def _with_uris(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(uri=[self._uris.get(p, "") for p in table["phrase"]]) if self._uris else table

    def top_phrases(self, n: int = 20) -> pd.DataFrame:
        """The `n` phrases of the most `records`, and their `share` of all in percent.

        In a tie, the phrase that its records rank higher comes first.
        """
        check_count("n", n, least=0)
        top = self._counts[0].head(n)
        return self._with_uris(top.assign(share=100 * top["records"] / self.records))

    def periods(self) -> pd.DataFrame:
        """Runs of years that hold enough records: `period`, its `first` and `last` year, and a `total`."""
        return trends.periods(self.years)

    def trend(self, n: int | Iterable[str] = 8, by: Literal["year", "period"] = "year") -> pd.DataFrame:
        """A row for each of the `n` top phrases, or of those given, in each year or period that has records.

        The phrase's `records` are a `share` of the `total`, in percent, with a 95% interval from `low` to
        `high`. A `small` year or period has too few records for that to mean much.
        """
        check_name("unit of time", by, ["year", "period"])
        known = pd.Index(self._counts[0]["phrase"])
        phrases = (
            [n]
            if isinstance(n, str)
            else list(n if isinstance(n, Iterable) else self.top_phrases(n)["phrase"])
        )
        if unknown := [phrase for phrase in phrases if phrase not in known]:
            raise ValueError(f"no record has the phrase {unknown[0]!r}. Spell it as top_phrases does.")
        if by == "year":
            times = pd.DataFrame([(year, year, year, total) for year, total in self.years.items()])
            least = max(trends.FEWEST_RECORDS, ceil(max(self.years.values(), default=0) / 10))
        else:
            times, least = self.periods(), trends.FEWEST_RECORDS
        columns = known.get_indexer(phrases)
        counts = [self._between(first, last)[columns] for _, first, last, _ in times.to_numpy()]
        rows = [
            (phrase, time, records[at], total)
            for at, phrase in enumerate(phrases)
            for (time, _, _, total), records in zip(times.to_numpy(), counts, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["phrase", by, "records", "total"])
        share, low, high = trends.wilson(table["records"], table["total"])
        return table.assign(share=share, small=table["total"] < least, low=low, high=high)

    def changes(self, split: int | None = None) -> pd.DataFrame:
        """What rose and fell: the years from `split` on against those before. By default, two halves.

        A row for each phrase of 8 dated records or more, the surest large changes first: its `direction`
        (rose, fell or unclear), its share `before` and `after` in percent, the `change` in points with a
        95% interval from `low` to `high`, and the false discovery rate `q`. `attrs["note"]` says what was
        compared, or why nothing was.
        """
        years = self.years
        split = split or trends.middle(years) or 0
        halves = [year for year in years if year < split], [year for year in years if year >= split]
        totals = np.array([sum(years[year] for year in half) for half in halves])
        counts = np.array([self._between(1, split - 1), self._between(max(1, split), max(years, default=0))])
        enough = totals.min() >= trends.FEWEST_RECORDS
        table = trends.changes(self._counts[0]["phrase"].to_numpy(), counts * enough, totals.clip(1))
        table.attrs = trends.described(table, halves, totals)
        return table

    def map(self, size: int = SIZE, resolution: float = 1.0, seed: int = 0) -> PhraseMap:
        """The map of at most `size` of the commonest phrases. A higher `resolution` gives more clusters."""
        check_size(size)
        phrases, uses = self._counts
        count = commonest(phrases["records"].to_numpy(), size)
        years, mapped = np.array(self._years), uses[:, :count]
        dated = pd.Series(mapped.T @ (years > 0).astype(int))
        mean_years = pd.Series(mapped.T @ years.astype(float)) / dated.where(dated > 0)
        tagged = np.diff(self._ends) > 0
        drawn = phrase_map(mapped[tagged], phrases.head(count).assign(year=mean_years), resolution, seed)
        return replace(drawn, phrases=self._with_uris(drawn.phrases))

    def listing(self) -> Iterator[MarkedRecord]:
        """The first records, up to the limits."""
        return (MarkedRecord(*json.loads(text)) for text in self.listing_as_json())

    def listing_as_json(self) -> Iterator[str]:
        for (text,) in self._database.execute("SELECT record FROM listed ORDER BY rowid"):
            yield text

    def examples(self, n: int = 3) -> Highlighted:
        """The first `n` records, highlighted."""
        return Highlighted(list(islice(self.listing(), n)), self.records)

    def save(self, path: str | Path, map: PhraseMap | None = None) -> Path:
        """Write the report: one HTML file that needs nothing else. It shows `map`, or else the usual one."""
        with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(page.parts(self, self.map() if map is None else map))
        return Path(path)

    @cached_property
    def _counts(self) -> tuple[pd.DataFrame, Any]:
        """The phrases from the commonest on, and a sparse matrix of the records by those phrases."""
        from scipy.sparse import csr_array

        uses, ends, names = np.array(self._uses), np.array(self._ends), list(self._numbers)
        records = np.bincount(uses, minlength=len(names))
        ranks = np.bincount(uses, np.arange(len(uses)) - ends[:-1].repeat(np.diff(ends)), len(names))
        keys = list(zip((-records).tolist(), ranks.tolist(), map(str.lower, names), names, strict=True))
        order = np.array(sorted(range(len(names)), key=keys.__getitem__), int)
        matrix = csr_array(
            (np.ones(len(uses), int), np.argsort(order)[uses], ends), (self.records, len(names))
        )
        phrases = pd.Series([names[at] for at in order], dtype=object)
        return pd.DataFrame({"phrase": phrases, "records": records[order]}), matrix

    def _between(self, first: int, last: int) -> np.ndarray:
        """Each phrase's number of records in these years."""
        years = np.array(self._years)
        return self._counts[1].T @ ((first <= years) & (years <= last)).astype(int)


def overview(docs: pd.DataFrame | list[str], predictions: Predictions, method: str | None = None) -> Overview:
    """The top phrases, trends, map and HTML report of a collection, from any method's predictions.

    A record that repeats an earlier one is left out, and each concept has one term.
    `method` is what the report says made them. `kpgen.tag`'s table says so itself.
    """
    title = getattr(docs, "attrs", {}).get("name", "the collection")
    said = {"method": method} if method else getattr(predictions, "attrs", {})
    method = said.get("method", "")
    origin = f"They come from {method}." if method else "They were supplied with the records."
    uris = {}
    if isinstance(predictions, pd.DataFrame) and {"phrase", "uri"} <= set(predictions.columns):
        uris = dict(predictions[["phrase", "uri"]].dropna().to_numpy())
    found = Overview(title, method, said.get("description", [origin, MERGING]), uris)
    docs = as_documents(docs)
    records = marked_records(docs, predictions)
    # Repeats count towards the term, so that it is the same as in the tagged table.
    term_of = terms_for(docs, ([phrase for phrase, _ in record.phrases] for record in records), predictions)
    for record in records:
        record.phrases[:] = [(term_of(phrase), present) for phrase, present in record.phrases]
    found.add(records, Repeats().first_ids(docs))
    return found
