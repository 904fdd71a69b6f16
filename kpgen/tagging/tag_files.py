"""The whole job of `kpgen tag`, and its summary."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pandas as pd
from tqdm import tqdm

import kpgen
from kpgen.atomic import check_outputs
from kpgen.corpus.documents import TAGGED_GOLD, flags, hashes
from kpgen.corpus.files import read_records
from kpgen.readers.columns import Columns, layout
from kpgen.readers.listing import Paths, as_paths
from kpgen.tagging import export, phrase_map, write_back
from kpgen.tagging.description import with_own_keywords
from kpgen.tagging.export import TaggedRow
from kpgen.tagging.highlight import counted, marked
from kpgen.tagging.overview import Overview
from kpgen.tagging.resume import KEEPS, Journal, Spool, SpooledChunk, open_journal, working_folder
from kpgen.tagging.tag import Tagger, settings_among
from kpgen.tagging.tagged import Tagged, located
from kpgen.tagging.term_lists import Terms
from kpgen.text.language import language_name, listed_languages, unread_note

# Records between two saves: a few seconds' work. A ranker's statistics are computed anew for each chunk.
CHUNK, CHUNK_FOR_RANKERS = 250, 1000
WORTH_LEARNING = 10  # records with keywords, from which the summary suggests it

type Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def tag_files(
    paths: Paths,
    out: str | Path | None = None,
    *,
    long: str | Path | None = None,
    report: str | Path | None = None,
    map: str | Path | None = None,
    map_size: int = phrase_map.SIZE,
    overview: bool = False,
    fill: bool = False,
    id: str | None = None,
    title: str | None = None,
    abstract: str | None = None,
    gold: str | None = None,
    encoding: str | None = None,
    progress: bool = True,
    spread: Spread = map,
    style: Any = None,
    samples: pd.DataFrame | str | Path | None = None,
    method: str | None = None,
    model: str | Path | None = None,
    generation: Mapping[str, Any] | None = None,
    learn: bool = False,
    top: int | None = None,
    absent: int | None = None,
    min_words: int = Tagger.min_words,
    max_words: int | None = None,
    present_only: bool = False,
    exclude: Terms = (),
    vocabulary: Terms | None = None,
    keep_unlisted: bool = False,
    label_language: str | None = None,
    thesaurus: str | Path | None = None,
    any_language: bool = False,
    background: pd.DataFrame | None = None,
    device: str = Tagger.device,
) -> Summary:
    """Tag the records in files or folders, a chunk at a time. `style` and the rest are as in `kpgen.tag`.

    out: the user's table with keyphrases added, as .csv, .tsv, .xlsx or .jsonl, or "-" to print it;
        or the records with keywords added, as .ris, .bib or Web of Science's .txt.
    long: a table with a row for each phrase, as .csv, .tsv, .xlsx or .jsonl.
    report: an HTML page. With that, or with `overview`, the summary has the collection's `overview`.
    map: a folder for VOSviewer's map and network files, of at most `map_size` phrases, as in the report.
    fill: tag only the records without keywords, and write the phrases where their keywords would be.
    id, title, abstract: the names of those columns, where they are not recognised.
    gold: that of the keywords to `learn` from or to `fill`, if they are not the authors'.
    encoding: that of the records' files, where it cannot be told.
    progress: show a bar if stderr is a terminal.
    spread: calls a function on each chunk and yields the results in any order, as a cluster does.
    """
    options = settings_among(locals())
    inputs, columns = as_paths(paths), Columns(id, title, abstract, gold, encoding)
    tables = as_paths(path for path in (None if out == export.STDOUT else out, long) if path is not None)
    for path, others in ((out, write_back.FORMATS), (long, ())):
        if path not in (None, export.STDOUT):
            export.format_of(path or "", others)
    skip = export.check_paths(tables, None if report is None else Path(report), inputs, _files_among(options))
    phrase_map.check_size(map_size)
    if map is not None:
        skip |= phrase_map.check_folder(
            map, [*tables, *as_paths(report or ())], inputs, _files_among(options)
        )
    overview = overview or report is not None or map is not None
    if thesaurus is not None:
        check_outputs([*tables, thesaurus], [])
    if model is not None:
        options["generation"] = {"progress": progress and sys.stderr.isatty(), **(generation or {})}
    tagger = Tagger(**options)

    with working_folder() as folder, TemporaryFile(dir=folder) as file:
        spool, sources = Spool(file), write_back.Sources(out, columns, fill, tagger.uris)
        for chunk in read_records(inputs, columns, CHUNK, skip):
            table, docs, originals = sources.prepared(chunk)
            spool.add(table, docs, tagger, originals)
        if out is not None and export.is_table(out):
            export.check_limits(out, spool)
        tagger.survey(batch.docs for batch in spool)  # first, so that the fingerprint covers what was learned
        uncut = out is not None and not (sources.format or export.is_table(out))
        details = uncut, bool(uncut or long or overview)
        outputs = [table.resolve() for table in tables]
        job = kpgen.__version__, spool.fingerprint, tagger.fingerprint, outputs, details
        run = sha256(ascii(job).encode()).hexdigest()
        # The sample store resumes a model's work, and it alone knows whether the model is still the same.
        with open_journal(folder, run, resume=tagger.model is None) as done:
            _tag_the_rest(spool, tagger, details, done, progress, spread)
            results = _FinishedJob(spool, done, tagger, columns)
            if out is not None:
                results.write(out, sources)
            if long is not None:
                export.write(long, export.long_table(results.records, not export.is_table(long), tagger.uris))
            if overview:
                results.summary.overview = results.overview(inputs)
                results.summary.write(report, map, map_size)
            tagger.write_thesaurus(results.concepts)
    return results.summary


def _files_among(options: dict[str, Any]) -> list[Path]:
    """The styles, samples and lists of terms that the run reads."""
    values = [item for value in options.values() for item in (value if isinstance(value, list) else [value])]
    return list(filter(os.path.isfile, as_paths(value for value in values if isinstance(value, str | Path))))


def _tag_the_rest(
    spool: Spool, tagger: Tagger, details: tuple[bool, bool], done: Journal, progress: bool, spread: Spread
) -> None:
    if progress and len(done):
        print(f"Resuming: {len(done):,} records were tagged before.", file=sys.stderr)

    def pending() -> Iterator[pd.DataFrame]:
        for docs in spool.regrouped(CHUNK_FOR_RANKERS if tagger.chosen.is_ranker else CHUNK):
            new = docs[[key not in done for key in docs.index] & ~docs.index.duplicated()]
            bar.update(len(docs) - len(new))
            if len(new):
                yield new

    with tqdm(total=spool.records, unit=" records", leave=False, disable=None if progress else True) as bar:
        for results in spread(partial(_by_key, tagger, *details), pending()):
            done.update(results)
            bar.update(len(results))


def _by_key(tagger: Tagger, uncut: bool, offsets: bool, docs: pd.DataFrame) -> dict[str, Tagged]:
    """Only some outputs have a use for the `uncut` ranking, or for `offsets`."""
    keeps = pd.Series(flags(docs, KEEPS), docs.index)
    own, others = docs[keeps], docs[~keeps]
    docs, results = pd.concat([own, others]), tagger.kept(own)
    results += tagger.each(others.reset_index(drop=True)) if len(others) else []
    results = results if uncut else [tagged.only_cut() for tagged in results]
    kept = located(docs, results, only_cut=True) if offsets else results
    return dict(zip(docs.index, kept, strict=True))


@dataclass
class Summary:
    """A repeated record counts in `records`, `repeats` and `kept`, and in nothing else."""

    method: str
    records: int = 0
    repeats: int = 0
    kept: int = 0  # the records that `fill` left with their own keywords
    no_abstract: int = 0
    no_phrase: int = 0
    partly_read: int = 0
    empty_samples: int = 0
    with_keywords: int = 0  # not counting a benchmark's, nor phrases that kpgen wrote
    keyword_columns: list[str] = field(default_factory=list)
    learned: int = 0  # the records whose keywords were learned
    could_learn: bool = False
    ambiguous: list[str] = field(default_factory=list)  # acronyms that the texts define in several ways
    languages: Counter[str] = field(default_factory=Counter)  # of the unreadable records
    multilingual: Counter[str] = field(default_factory=Counter)  # the languages that that style took over
    overview: Overview | None = field(default=None, repr=False)
    map: phrase_map.PhraseMap | None = field(default=None, repr=False)  # the one that was written, if any

    @property
    def unreadable(self) -> int:
        return self.languages.total()

    def count(self, tagged: Tagged, repeat: bool, has_abstract: bool, keeps: bool) -> None:
        self.records += 1
        self.repeats += repeat
        self.kept += keeps
        if repeat or keeps:
            return
        self.no_abstract += not has_abstract
        self.no_phrase += not any(tagged.selected)
        self.empty_samples += tagged.had_samples is False
        if tagged.unreadable:
            self.languages[tagged.foreign] += 1
        elif tagged.foreign:
            self.partly_read += 1
        elif tagged.language:
            self.multilingual[tagged.language] += 1

    def write(self, report: str | Path | None, folder: str | Path | None, size: int) -> None:
        """Write the report, and the map's files into `folder`."""
        if self.overview is not None and (report is not None or folder is not None):
            drawn = self.overview.map(size)
            if folder is not None and drawn.save(folder):
                self.map = drawn
            if report is not None:
                self.overview.save(report, drawn)

    def __str__(self) -> str:
        lines = [
            f"Tagged {counted(self.records - self.kept, 'record')} with {self.method}: "
            f"{self.no_abstract:,} had no abstract, and {self.no_phrase:,} gave no phrase."
        ]
        if self.unreadable:
            lines.append(
                f"Of the latter, {self.unreadable:,} could not be read. {unread_note(self.languages)}"
            )
        if self.kept:
            lines.append(f"Left as they were, since they have keywords: {counted(self.kept, 'record')}.")
        if self.multilingual:
            lines.append(
                f"Tagged with the multilingual style instead: {listed_languages(self.multilingual)}."
            )
        if self.partly_read:
            lines.append(f"Read in part, since the rest is in another language: {self.partly_read:,}.")
        if self.empty_samples:
            lines.append(f"The model's samples had no phrase for {counted(self.empty_samples, 'record')}.")
        if self.repeats:
            lines.append(f"Repeats of an earlier record, which totals leave out: {self.repeats:,}.")
        if self.map:
            lines.append(self.map.note)
        if self.ambiguous:
            some = ", ".join(self.ambiguous[:5]) + ", …" * (len(self.ambiguous) > 5)
            lines.append(f"Acronyms that are not merged, since the texts define them in several ways: {some}")
        source = " and ".join(map(repr, self.keyword_columns))
        if self.learned:
            lines.append(
                f"Learned from the keywords of {counted(self.learned, 'record')}, in {source}. "
                "No record's own keywords informed its phrases."
            )
        elif self.could_learn and self.with_keywords >= WORTH_LEARNING:
            lines.append(
                f"{self.with_keywords:,} records have keywords, in {source}. "
                "For phrases more like those, add --learn (in Python, learn=True)."
            )
        return "\n".join(lines)


def note(tagged: Tagged, repeated: str, has_title: bool, has_abstract: bool, keeps: bool) -> str:
    """Why a record has no phrases, or fewer than it might, and which record it repeats."""
    notes = [f"repeat of {repeated}"] if repeated else []
    if keeps:
        return "; ".join([*notes, "has keywords"])
    if not has_abstract:
        notes.append("no abstract" if has_title else "no text")
    if tagged.had_samples is False:
        notes.append("empty samples")
    if tagged.foreign:
        notes.append(f"{'' if tagged.unreadable else 'partly '}unreadable: {language_name(tagged.foreign)}")
    elif (has_title or has_abstract) and not any(tagged.selected):
        notes.append("no phrase")
    return "; ".join(notes)


class _FinishedJob:
    def __init__(self, spool: Spool, journal: Journal, tagger: Tagger, columns: Columns) -> None:
        self._spool, self._journal, self._columns = spool, journal, columns
        self.summary = Summary("", learned=tagger.learned, could_learn=tagger.chosen.style is not None)
        self.concepts, self._uris = tagger.concepts(), tagger.uris
        self._term_of = lru_cache(2**18)(self.concepts.of)  # each output asks again
        had_samples = False
        for batch in spool:
            results = [journal[key] for key in batch.keys]
            had_samples |= any(tagged.had_samples for tagged in results)
            self.concepts.add(batch.docs, ([phrase.text for phrase in tagged.cut] for tagged in results))
            for tagged, repeated, has_abstract, keeps in zip(
                results, batch.repeats, batch.has_abstract, flags(batch.docs, KEEPS), strict=True
            ):
                self.summary.count(tagged, bool(repeated), has_abstract, keeps)
            self._count_keywords(batch, columns)
        self.summary.method, self._description = tagger.name(had_samples), tagger.description(had_samples)
        self.summary.ambiguous = self.concepts.ambiguous()

    def _count_keywords(self, batch: SpooledChunk, columns: Columns) -> None:
        docs, names = batch.docs, self.summary.keyword_columns
        waiting = {at for at, keywords in enumerate(docs["keyphrases"].tolist()) if keywords}
        others = list(
            map(any, zip(batch.repeats, flags(docs, "as_is"), flags(docs, TAGGED_GOLD), strict=True))
        )
        self.summary.with_keywords += sum(not others[at] for at in waiting)
        for name in layout(tuple(batch.table), columns).gold:  # a record takes the first that it has filled
            filled = {at for at, text in enumerate(export.texts_of(batch.table, name)) if text}
            if filled & waiting and name not in names:
                names.append(name)
            waiting -= filled

    def write(self, out: str | Path, sources: write_back.Sources) -> None:
        if sources.format and not sources.has_own_table:
            return sources.write_references(self._spool, self._spelt)
        common = export.common_columns(self._spool, self._columns)
        records = partial(self.records, bool(common), sources)
        if sources.has_own_table and (sources.format or not common):
            return sources.write_table([*common, *self._spool.columns], (row.cells for row in records()))
        export.write_records(out, self._spool, common, records, sources.fill, self._uris)

    def records(self, merged: bool = False, sources: write_back.Sources | None = None) -> Iterator[TaggedRow]:
        """With `sources`, for the user's own table, in which a record's own keywords are no results."""
        for batch in self._spool:
            results, keeps = self._spelt(batch), flags(batch.docs, KEEPS)
            if sources and sources.fill:
                batch = sources.filled(batch, results)
                results = [
                    Tagged([], []) if own else tagged for tagged, own in zip(results, keeps, strict=True)
                ]
            rows = batch.table.reindex(columns=self._spool.columns).to_numpy(object).tolist()
            if merged:
                for row, cells in zip(rows, export.common_cells(batch, self._columns), strict=True):
                    row[:0] = cells
            notes = map(note, results, batch.repeats, batch.has_title, batch.has_abstract, keeps, strict=True)
            ids, repeats = batch.docs["id"].tolist(), map(bool, batch.repeats)
            years, dois = (export.texts_of(batch.docs, name) for name in ("year", "doi"))
            yield from map(
                TaggedRow, ids, hashes(batch.docs), rows, results, notes, repeats, years, dois, strict=True
            )

    def overview(self, inputs: list[Path]) -> Overview:
        names = [path.resolve().name for path in inputs]
        title = ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
        overview = Overview(title, self.summary.method, uris=self._uris)
        kept = 0
        for batch in self._spool:
            results, keeps = self._spelt(batch), flags(batch.docs, KEEPS)
            phrases = ([(phrase.text, phrase.offsets or ()) for phrase in tagged.cut] for tagged in results)
            notes = map(note, results, batch.repeats, batch.has_title, batch.has_abstract, keeps, strict=True)
            overview.add(marked(batch.docs, phrases, notes), batch.repeats)
            kept += sum(own and not repeat for own, repeat in zip(keeps, batch.repeats, strict=True))
        overview.description = with_own_keywords(self._description, kept, overview.records - kept)
        return overview

    def _spelt(self, batch: SpooledChunk) -> list[Tagged]:
        return [self._journal[key].merged(self._term_of) for key in batch.keys]
