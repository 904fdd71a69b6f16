"""What a tagged collection is about: its top phrases, their trend by year, and the records to list."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from kpgen.atomic import replacing
from kpgen.corpus.documents import as_documents
from kpgen.evaluation.predictions import Predictions
from kpgen.tagging import page
from kpgen.tagging.highlight import Highlighted
from kpgen.tagging.marking import Record, marked_records
from kpgen.tagging.repeats import Repeats
from kpgen.tagging.scratch import scratch_database
from kpgen.tagging.spellings import Spellings
from kpgen.tagging.templating import counted
from kpgen.tagging.years import enough
from kpgen.text.spelling import spelling_key

# What a browser opens at once and searches without a pause. Totals count the records past it too.
MAX_RECORDS, MAX_CHARACTERS = 20_000, 50_000_000
_SCHEMA = """
CREATE TABLE uses (key, year, phrase, records, ranks, PRIMARY KEY (key, year)) WITHOUT ROWID;
CREATE TABLE listed (record);
"""


class Overview:
    """Totals over the records that are added, a chunk at a time. They are kept on disk, so memory is flat.

    A record that repeats an earlier one is left out, and each phrase has its commonest spelling.
    """

    def __init__(self, title: str, method: str) -> None:
        self.title, self.method = title, method
        self.records = self.repeats = self.untagged = self.listed = 0
        self._characters = 0
        self._years: Counter[int | None] = Counter()
        self._repeats, self._spellings = Repeats(), Spellings()
        self._database = scratch_database(self, _SCHEMA)

    def __repr__(self) -> str:
        totals = f"{counted(self.records, 'record')} and {counted(self.phrases, 'distinct phrase')}"
        return f"{totals} in {self.title}\n{self.top_phrases(10).round(1).to_string(index=False)}"

    def add(self, docs: pd.DataFrame, predictions: Predictions) -> None:
        """Count the documents' selected phrases."""
        marked = marked_records(docs, predictions)
        # Repeats count towards the spelling, so that it is the same as in the tagged table.
        self._spellings.add(phrase for record in marked for phrase, _ in record.phrases)
        firsts = self._repeats.first_ids(docs)
        records = [record for record, first in zip(marked, firsts, strict=True) if not first]
        self.records += len(records)
        self.repeats += len(marked) - len(records)
        self.untagged += sum(not record.phrases for record in records)
        self._years.update(record.year for record in records)
        self._database.executemany(
            "INSERT INTO uses VALUES (?, ?, ?, 1, ?) "
            "ON CONFLICT DO UPDATE SET records = records + 1, ranks = ranks + excluded.ranks",
            (
                (spelling_key(phrase), record.year or 0, phrase, rank)
                for record in records
                for rank, (phrase, _) in enumerate(record.phrases)
            ),
        )
        for record in records[: MAX_RECORDS - self.listed]:
            self._characters += sum(len(text) for text, _ in record.title + record.abstract)
            if self._characters <= MAX_CHARACTERS:
                self._database.execute("INSERT INTO listed VALUES (?)", [json.dumps(record)])
                self.listed += 1

    @property
    def phrases(self) -> int:
        """How many distinct phrases there are."""
        return self._database.execute("SELECT COUNT(DISTINCT key) FROM uses").fetchone()[0]

    @property
    def undated(self) -> int:
        return self._years[None]

    def top_phrases(self, n: int = 20) -> pd.DataFrame:
        """The `n` phrases of the most `records`, and their `share` of all in percent.

        In a tie, the phrase that its records rank higher comes first.
        """
        rows = self._database.execute(
            "SELECT phrase, SUM(records) AS total FROM uses GROUP BY key "
            "ORDER BY total DESC, SUM(ranks), key LIMIT ?",
            [n],
        )
        return pd.DataFrame(
            [(self._spellings.of(phrase), total, 100 * total / self.records) for phrase, total in rows],
            columns=["phrase", "records", "share"],
        )

    def trend(self, n: int = 8) -> pd.DataFrame:
        """A row for each of the `n` top phrases in each year that has records.

        The phrase's `records` are a `share`, in percent, of the year's `total`. A `small` year has too few
        records for that to mean much.
        """
        years = sorted((year, total) for year, total in self._years.items() if year)
        least = enough(total for _, total in years)
        rows = []
        for phrase in self.top_phrases(n)["phrase"].tolist():
            found = self._database.execute(
                "SELECT year, records FROM uses WHERE key = ?", [spelling_key(phrase)]
            )
            counts = Counter(dict(found))
            rows += [
                (phrase, year, counts[year], total, 100 * counts[year] / total, total < least)
                for year, total in years
            ]
        return pd.DataFrame(rows, columns=["phrase", "year", "records", "total", "share", "small"])

    def listing(self) -> Iterator[Record]:
        """The first records, up to the limits, with their phrases in the collection's spelling."""
        for (text,) in self._database.execute("SELECT record FROM listed ORDER BY rowid"):
            record = Record(*json.loads(text))
            spelt = [(self._spellings.of(phrase), present) for phrase, present in record.phrases]
            yield record._replace(phrases=spelt)

    def examples(self, n: int = 3) -> Highlighted:
        """The first `n` records, highlighted."""
        return Highlighted(list(islice(self.listing(), n)), self.records)

    def save(self, path: str | Path) -> Path:
        """Write the report: one HTML file that needs nothing else."""
        with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(page.render(self))
        return Path(path)


def overview(docs: pd.DataFrame | list[str], predictions: Predictions, method: str | None = None) -> Overview:
    """The top phrases, trend and HTML report of a collection, from any method's predictions.

    `method` is what the report says made them. `kpgen.tag`'s table says so itself.
    """
    title = getattr(docs, "attrs", {}).get("name", "the collection")
    found = Overview(title, method or getattr(predictions, "attrs", {}).get("method", ""))
    found.add(as_documents(docs), predictions)
    return found
