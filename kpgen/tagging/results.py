"""A finished run's results, joined again to the user's rows, with one spelling for each phrase."""

from collections.abc import Iterator
from pathlib import Path

from kpgen.tagging.overview import Overview
from kpgen.tagging.resume import Batch, Journal, Spool
from kpgen.tagging.sheets import Record
from kpgen.tagging.spellings import Spellings
from kpgen.tagging.summary import Summary, note
from kpgen.tagging.tagged import Tagged, as_table


class Results:
    def __init__(self, spool: Spool, journal: Journal, method: str) -> None:
        self._spool, self._journal = spool, journal
        self.summary, self._spellings = Summary(method), Spellings()
        for batch in spool:
            results = [journal[key] for key in batch.keys]
            self._spellings.add(phrase.text for tagged in results for phrase in tagged.cut)
            for tagged, repeated, has_abstract in zip(
                results, batch.repeats, batch.has_abstract, strict=True
            ):
                self.summary.count(tagged, bool(repeated), has_abstract)

    def records(self) -> Iterator[Record]:
        for batch in self._spool:
            results = self._spelt(batch)
            rows = batch.table.reindex(columns=self._spool.columns).to_numpy(object).tolist()
            notes = map(note, results, batch.repeats, batch.has_title, batch.has_abstract)
            yield from map(Record, batch.docs["id"].tolist(), rows, results, notes, map(bool, batch.repeats))

    def overview(self, inputs: list[Path]) -> Overview:
        names = [path.resolve().name for path in inputs]
        title = ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
        overview = Overview(title, self.summary.method)
        for batch in self._spool:
            overview.add(batch.docs, as_table(batch.docs, [*map(Tagged.only_cut, self._spelt(batch))]))
        return overview

    def _spelt(self, batch: Batch) -> list[Tagged]:
        results = [self._journal[key] for key in batch.keys]
        for tagged in results:
            tagged.ranking[:] = [p._replace(text=self._spellings.of(p.text)) for p in tagged.ranking]
        return results
