"""What a tagged collection is about: its top phrases, their trend by year, and the HTML report.

The report is one file that loads nothing, and runs no script but its own.
"""

import json
import sqlite3
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from importlib.resources import files
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

import kpgen
from kpgen.atomic import replacing
from kpgen.corpus.documents import as_documents
from kpgen.evaluation.predictions import Predictions
from kpgen.tagging.duplicates import Repeats, Spellings, scratch_database
from kpgen.tagging.highlight import TEMPLATES, Highlighted, MarkedRecord, counted, marked_records

# What a browser opens at once and searches without a pause. Totals count the records past it too.
MAX_RECORDS, MAX_CHARACTERS = 20_000, 50_000_000
_SCHEMA = """
CREATE TABLE uses (phrase, year, records, ranks, PRIMARY KEY (phrase, year)) WITHOUT ROWID;
CREATE TABLE respelt (phrase PRIMARY KEY, spelling) WITHOUT ROWID;
CREATE TABLE totals (phrase, year, records, ranks, PRIMARY KEY (phrase, year)) WITHOUT ROWID;
CREATE TABLE listed (record);
"""


class Overview:
    """Totals over the records that are added, a chunk at a time. They are kept on disk, so memory is flat.

    A record that repeats an earlier one is left out, and each phrase has its commonest spelling.
    """

    def __init__(self, title: str, method: str) -> None:
        self.title, self.method = title, method
        self.records = self.repeats = self.untagged = self.listed = 0
        self._characters, self._totalled = 0, False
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
        self._spellings.add(docs, ([phrase for phrase, _ in record.phrases] for record in marked))
        self._totalled = False
        firsts = self._repeats.first_ids(docs)
        records = [record for record, first in zip(marked, firsts, strict=True) if not first]
        self.records += len(records)
        self.repeats += len(marked) - len(records)
        self.untagged += sum(not record.phrases for record in records)
        self._years.update(record.year for record in records)
        self._database.executemany(
            "INSERT INTO uses VALUES (?, ?, 1, ?) "
            "ON CONFLICT DO UPDATE SET records = records + 1, ranks = ranks + excluded.ranks",
            (
                (phrase, record.year or 0, rank)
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
        return self._totals("SELECT COUNT(DISTINCT phrase) FROM totals").fetchone()[0]

    @property
    def undated(self) -> int:
        return self._years[None]

    def top_phrases(self, n: int = 20) -> pd.DataFrame:
        """The `n` phrases of the most `records`, and their `share` of all in percent.

        In a tie, the phrase that its records rank higher comes first.
        """
        rows = self._totals(
            "SELECT phrase, SUM(records) AS total FROM totals GROUP BY phrase "
            "ORDER BY total DESC, SUM(ranks), LOWER(phrase), phrase LIMIT ?",
            n,
        )
        return pd.DataFrame(
            [(phrase, total, 100 * total / self.records) for phrase, total in rows],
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
            found = self._totals("SELECT year, records FROM totals WHERE phrase = ?", phrase)
            counts = Counter(dict(found))
            rows += [
                (phrase, year, counts[year], total, 100 * counts[year] / total, total < least)
                for year, total in years
            ]
        return pd.DataFrame(rows, columns=["phrase", "year", "records", "total", "share", "small"])

    def listing(self) -> Iterator[MarkedRecord]:
        """The first records, up to the limits, with their phrases in the collection's spelling."""
        for (text,) in self._database.execute("SELECT record FROM listed ORDER BY rowid"):
            record = MarkedRecord(*json.loads(text))
            spelt = [(self._spellings.of(phrase), present) for phrase, present in record.phrases]
            yield record._replace(phrases=spelt)

    def examples(self, n: int = 3) -> Highlighted:
        """The first `n` records, highlighted."""
        return Highlighted(list(islice(self.listing(), n)), self.records)

    def save(self, path: str | Path) -> Path:
        """Write the report: one HTML file that needs nothing else."""
        with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(_page(self))
        return Path(path)

    def _totals(self, query: str, *values: object) -> sqlite3.Cursor:
        """Query the counts by spelling, which is only settled once the last record has been added."""
        if not self._totalled:
            self._database.executescript("DELETE FROM respelt; DELETE FROM totals;")
            self._database.executemany("INSERT INTO respelt VALUES (?, ?)", self._spellings.changes())
            self._database.execute(
                "INSERT INTO totals SELECT COALESCE(spelling, phrase), year, SUM(records), SUM(ranks) "
                "FROM uses LEFT JOIN respelt USING (phrase) GROUP BY 1, 2"
            )
            self._totalled = True
        return self._database.execute(query, values)


def overview(docs: pd.DataFrame | list[str], predictions: Predictions, method: str | None = None) -> Overview:
    """The top phrases, trend and HTML report of a collection, from any method's predictions.

    `method` is what the report says made them. `kpgen.tag`'s table says so itself.
    """
    title = getattr(docs, "attrs", {}).get("name", "the collection")
    found = Overview(title, method or getattr(predictions, "attrs", {}).get("method", ""))
    found.add(as_documents(docs), predictions)
    return found


def enough(totals: Iterable[int]) -> int:
    """The fewest records for a year's share to count: 30, or a tenth of the largest year's if that is more.

    An export's first years are often thin. Their chance peaks would otherwise read as a decline.
    """
    return max(30, ceil(max(totals, default=0) / 10))


def ceiling(years: pd.DataFrame) -> float:
    """The share to scale a phrase's trend to. One record of a year's two must not flatten all other years."""
    return max(years["share"][~years["small"]], default=0) or years["share"].max() or 100


TOP_PHRASES = 20


def _page(overview: Overview) -> Iterator[str]:
    """The page in parts, so that its records never all lie in memory."""
    style, script = (
        (files("kpgen.tagging") / "templates" / name).read_text(encoding="utf-8")
        for name in ("report.css", "report.js")
    )
    trends = {phrase: _columns(years) for phrase, years in overview.trend(TOP_PHRASES).groupby("phrase")}
    years = next(iter(trends.values()), [])
    return TEMPLATES.get_template("report.html").generate(
        overview=overview,
        top=overview.top_phrases(TOP_PHRASES).to_dict("records"),
        trends=trends,
        years=years if len(years) > 1 else [],
        enough=enough(year["total"] for year in years),
        records=(record._asdict() for record in overview.listing()),
        version=kpgen.__version__,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
    )


def _columns(years: pd.DataFrame) -> list[dict[str, Any]]:
    """One phrase's years, each with a label and the height of its column in percent."""
    top = ceiling(years)
    return [
        year
        | {
            "height": min(100, round(100 * year["share"] / top)),
            "label": f"{year['year']}: {year['records']:,} of {counted(year['total'], 'record')} "
            f"({year['share']:.1f}%)",
        }
        for year in years.to_dict("records")
    ]


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
