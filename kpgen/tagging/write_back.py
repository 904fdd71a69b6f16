"""Write records back as their own files had them: as RIS, BibTeX or Web of Science's text, or filled in."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from kpgen.atomic import replacing
from kpgen.corpus.documents import TAGGED_GOLD, flags
from kpgen.corpus.files import Chunk
from kpgen.readers.added_keywords import new_phrases
from kpgen.readers.bibtex import bibtex_entries
from kpgen.readers.columns import Columns
from kpgen.readers.decoding import File
from kpgen.readers.field_tags import RIS, WEB_OF_SCIENCE, tagged_texts
from kpgen.readers.formats import BIBTEX, DELIMITED, format_of
from kpgen.readers.tables import find_shape, read_head, unique_names
from kpgen.tagging.conversion import as_bibtex, as_ris, references
from kpgen.tagging.filling import Phrases, filled, with_room
from kpgen.tagging.keyword_fields import bibtex_with, line_end, tagged_with
from kpgen.tagging.resume import KEEPS, Spool, SpooledChunk
from kpgen.tagging.tagged import Tagged
from kpgen.tagging.xlsx import cell_text

FORMATS = {".ris": RIS, ".bib": BIBTEX, **dict.fromkeys((".txt", ".ciw", ".isi"), WEB_OF_SCIENCE)}
_FILE_TAGS = re.compile(r"(?m)^(?:FN .*|VR .*|EF\s*?)(?:\n|\Z)")  # those of a Web of Science file as a whole


class Sources:
    """What writing to `out` needs of the input files beyond their tables, taken as they are read."""

    def __init__(self, out: str | Path | None, given: Columns, fill: bool, uris: Mapping[str, str]) -> None:
        self._uris = {term.replace(";", ","): uri for term, uri in uris.items()}  # as a note lists the terms
        self._out, self._given, self.fill = out, given, fill
        self._suffix = Path(out or "").suffix.lower()
        self.format = FORMATS.get(self._suffix)
        self._file: File | None = None
        self._texts: Iterator[Any] = iter(())
        self._formats: set[Any] = set()  # a table's is its separator
        self._head: list[str] = []  # of the first file
        self._encoding = "utf-8"

    def prepared(self, chunk: Chunk) -> tuple[pd.DataFrame, pd.DataFrame, list[Any]]:
        """The chunk's table and documents, and its records' own text if that has the output's format."""
        table, docs, file = chunk
        if not (self.format or self.fill):
            return table, docs, []
        if any(flags(docs, TAGGED_GOLD)):
            raise ValueError(
                "the column named by --gold or gold= holds phrases that kpgen wrote, which would then pass "
                "for the authors' own. If you have corrected them, give that column another name."
            )
        if file is not self._file or not self._formats:
            self._open(file)
        if self.fill:
            keeps = list(map(bool, docs["keyphrases"].tolist()))
            table, docs = with_room(table, self._given), docs.assign(**{KEEPS: keeps})
        return table, docs, list(islice(self._texts, len(docs)))

    def _open(self, file: File | None) -> None:
        self._file, self._texts = file, iter(())
        format: Any = file and format_of(file, self._given)
        if file and (format is self.format or (format == DELIMITED and self.format not in (RIS, BIBTEX))):
            if not self._head:
                self._head = read_head(file)
                self._encoding = "utf-8" if file.is_plain_utf8() else "utf-8-sig"
            if format == DELIMITED:
                format = find_shape(read_head(file), self._given).separator
            elif format:
                self._texts = bibtex_entries(file) if format is BIBTEX else tagged_texts(file.lines(), format)
        self._formats.add(format if isinstance(format, str) else format and format.name)
        gold = str(self._given.gold or "DE")
        if self.fill and format is self.format is WEB_OF_SCIENCE and gold.upper() != "DE":
            raise ValueError(f"in Web of Science's plain text only DE can be filled. For {gold}, write .csv.")
        is_own_table = self.fill and self._formats == {"\t"}
        if self.format is WEB_OF_SCIENCE and self._formats != {WEB_OF_SCIENCE.name} and not is_own_table:
            raise ValueError(
                f"{self._out} can be written only from Web of Science's plain text, or with --fill from "
                "tab-delimited text, and every input must then have that format. Write .ris or .csv."
            )

    @property
    def has_own_table(self) -> bool:
        """Whether the inputs are delimited text of one kind, which the output's ending allows too."""
        allowed = {".csv": ",;|", **dict.fromkeys((".tsv", *FORMATS.keys() - {".ris", ".bib"}), "\t")}
        return self.fill and any(self._formats == {mark} for mark in allowed.get(self._suffix, ""))

    def filled(self, batch: SpooledChunk, results: list[Tagged]) -> SpooledChunk:
        """The batch with the results in place of the keywords that its records lack."""
        phrases = _phrases(batch, results)
        keywords = [
            own if new is None else new_phrases(new, ())
            for own, new in zip(batch.docs["keyphrases"].tolist(), phrases, strict=True)
        ]
        table = filled(batch.table, phrases, self._given, guard=self.has_own_table, uris=self._uris)
        return batch._replace(
            table=table, docs=batch.docs.assign(keyphrases=pd.Series(keywords, dtype=object))
        )

    def write_table(self, columns: list[str], rows: Iterable[list[Any]]) -> None:
        """With the first file's separator, quotes and line ends. Its cells go back without any change."""
        shape = find_shape(self._head, self._given)
        own = dict(zip(unique_names(shape.header), shape.header, strict=True))
        header_line, first_line = [*self._head, ""][shape.header_end - 1 : shape.header_end + 1]
        newline = line_end(header_line)

        def lines() -> Iterator[str]:
            texts = (list(map(cell_text, row)) for row in rows)
            for number, row in enumerate(chain([[own.get(name, name) for name in columns]], texts)):
                if shape.separator == "\t" and "UT" in own and not re.search("[\t\r\n]", "".join(row)):
                    yield "\t".join(row) + newline  # Web of Science quotes nothing
                else:
                    is_quoted = (first_line if number else header_line).startswith('"')
                    quoting: Any = csv.QUOTE_ALL if is_quoted else csv.QUOTE_MINIMAL
                    writer = csv.writer(_Echo(), delimiter=shape.separator, quoting=quoting)
                    yield writer.writerow(row).removesuffix("\r\n") + newline

        self._write(lines())

    def write_references(self, spool: Spool, results: Callable[[SpooledChunk], list[Tagged]]) -> None:
        """Each record's own text with its phrases or, if it came in another format, its usual fields."""
        batches = ((batch, _phrases(batch, results(batch))) for batch in spool)
        if self.format is BIBTEX:
            self._write(self._bibtex(batches, spool))
        else:
            self._write(self._ris(batches) if self.format is RIS else _web_of_science(batches, self._uris))

    def _ris(self, batches: Iterable[tuple[SpooledChunk, Phrases]]) -> Iterator[str]:
        for batch, phrases in batches:
            texts = batch.originals or map(as_ris, references(batch.table, batch.docs, self._given))
            yield from (
                tagged_with(text, own, RIS, self._uris) for text, own in zip(texts, phrases, strict=True)
            )

    def _bibtex(self, batches: Iterable[tuple[SpooledChunk, Phrases]], spool: Spool) -> Iterator[str]:
        keys = {key.lower(): 1 for batch in spool if batch.originals for key in batch.table["citation key"]}
        for batch, phrases in batches:
            has_both = batch.originals and "author_keywords" in batch.table  # `keywords` are then index terms
            converted = references(batch.table, batch.docs, self._given)
            entries = batch.originals or (as_bibtex(reference, keys) for reference in converted)
            for entry, new in zip(entries, phrases, strict=True):
                own = {name: value for name, _, value in entry.fields}
                is_scopus = has_both and ("source" not in batch.table or "Scopus" in own.get("source", ""))
                field = "author_keywords" if self.fill and is_scopus else "keywords"
                yield bibtex_with(
                    entry, new, field, ";" if is_scopus or "unique-id" in own else ",", self._uris
                )

    def _write(self, texts: Iterable[str]) -> None:
        with (
            replacing(self._out or "") as path,
            path.open("w", encoding=self._encoding, errors="backslashreplace", newline="") as file,
        ):
            file.writelines(texts)


def _phrases(batch: SpooledChunk, results: list[Tagged]) -> Phrases:
    pairs = zip(results, flags(batch.docs, KEEPS), strict=True)
    return [None if keeps else [phrase.text for phrase in tagged.cut] for tagged, keeps in pairs]


class _Echo:
    """A file for `csv.writer`, whose `writerow` then returns the line."""

    def write(self, line: str) -> str:
        return line


def _web_of_science(
    batches: Iterable[tuple[SpooledChunk, Phrases]], uris: Mapping[str, str]
) -> Iterator[str]:
    """One file, with the first one's opening lines and one end."""
    pairs = (pair for batch, phrases in batches for pair in zip(batch.originals, phrases, strict=True))
    text = ""
    for original, phrases in pairs:
        start = 0 if text else len(re.split(r"(?m)^PT\b", original)[0])
        whole = tagged_with(original, phrases, WEB_OF_SCIENCE, uris)
        yield (text := whole[:start] + _FILE_TAGS.sub("", whole[start:]))
    yield "EF" + line_end(text)
