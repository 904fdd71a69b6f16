"""Read the exports that label each field at the start of a line, such as RIS and PubMed's format.

rispy and Biopython are not used, since between them they drop a last record that has no end tag,
drop repeated fields, split a wrapped keyword in two, and hold a whole file in memory.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

Record = dict[str, str]
Fields = list[tuple[str, list[str]]]  # each tag with its lines


class TaggedFormat(NamedTuple):
    """One format. Its tags become the record's columns."""

    name: str
    mark: str  # the start of a record, in a way that tells this format from all others and from prose
    field: str  # a tag, as group 1, and what parts it from the value
    first: str = ""  # the tag that opens a record, or
    heading: str = ""  # the line that does
    lists: Collection[str] = ()  # tags whose further lines are further values, not the rest of one
    tidy: Callable[[Record], Record] = lambda record: record
    preamble: bool = False  # whether a search history or a table of contents may come first


# The tags of EndNote say nothing to a reader, so its columns have the names that EndNote shows.
_ENDNOTE_NAMES = {
    "%0": "Reference Type",
    "%A": "Author",
    "%B": "Secondary Title",
    "%C": "Place Published",
    "%D": "Year",
    "%E": "Editor",
    "%F": "Label",
    "%G": "Language",
    "%I": "Publisher",
    "%J": "Journal",
    "%K": "Keywords",
    "%L": "Call Number",
    "%M": "Accession Number",
    "%N": "Issue",
    "%P": "Pages",
    "%R": "DOI",
    "%T": "Title",
    "%U": "URL",
    "%V": "Volume",
    "%X": "Abstract",
    "%Z": "Notes",
    "%7": "Edition",
    "%8": "Date",
    "%@": "ISBN/ISSN",
}
# Only these, since a line of an abstract may well start with "US ".
_REFWORKS_TAGS = (
    "RT|SR|ID|A[1-6]|T[1-3]|JF|JO|YR|FD|VO|IS|SP|OP|K1|AB|NO|ED|PB|PP|U[1-9]|SN|AV|AD|AN|LA|CL|SF|OT|LK|DO|CN"
    "|DB|DS|IP|RD|ST|UL|SL|LL|CR|WT|WV|WP|OL|PMID|PMCID"
)
_OVID_HEADING = r"<\d+\.? ?>"
_OVID_LISTS = ("Keyword Heading", "MeSH Subject Headings", "Subject Headings", "Key Concepts")
_OVID_STOPPED = {"Accession Number", "Unique Identifier", "Author Keywords", "Key Concepts", "AN", "KW", "ID"}
_OVID_TITLE_NOTE = re.compile(r"(?<=[.?!]) ?((?:\[[A-Za-z0-9 ]+\] ?)+)\.?$")
_PROQUEST_RULE = "_{20,}"
_PROSE = frozenset({"TI", "T1", "BTI", "AB", "N2", "%T", "%X", "Title", "Abstract"})


def _endnote(record: Record) -> Record:
    return {_ENDNOTE_NAMES.get(tag, tag): value for tag, value in record.items()}


def _ovid(record: Record) -> Record:
    """Ovid ends ids and lists with a full stop, and titles with a note such as `[Review]`."""
    for tag in record.keys() & _OVID_STOPPED:
        record[tag] = record[tag].removesuffix(".")
    for tag in record.keys() & {"Title", "TI"}:
        if note := _OVID_TITLE_NOTE.search(record[tag]):
            record |= {tag: record[tag][: note.start()], "Title Note": note[1]}
    return record


_DASHED = r"([A-Z][A-Z0-9])(?:\s{1,2}-|\s\s–)(?:\s|$)"
RIS = TaggedFormat("RIS", r"TY\s{1,2}-\s", _DASHED, first="TY", lists={"KW", "AU", "UR"})
PROQUEST = TaggedFormat(
    "ProQuest",
    rf"{_PROQUEST_RULE}(?:\n+Report Information from ProQuest|\n+Document \d+ of \d+\n"
    rf"|(?:\n(?!{_PROQUEST_RULE}).*+){{1,300}}?\nProQuest document ID: )",
    # Labels differ between databases. Those of a structured abstract are none of them.
    r"(?!(?:Background|Objective|Aim|Purpose|Method|Result|Finding|Conclusion)s?:)([A-Z][\w /()'-]{1,40}):\s",
    preamble=True,
)
WEB_OF_SCIENCE = TaggedFormat(
    "Web of Science",
    r"FN .*\nVR \d|PT [A-Z]\n+[A-Z]{2} ",
    r"([A-Z][A-Z0-9])(?:[^\S\t]|$)",
    first="PT",
    lists={"AU", "AF", "BA", "BE", "CA", "C1", "CR"},
)
FORMATS = (
    RIS,
    PROQUEST,
    TaggedFormat("PubMed", r"PMID- ", r"(?=.{4}[-–])([A-Z]{2,4})\s*[-–](?:\s|$)", first="PMID"),
    WEB_OF_SCIENCE,
    TaggedFormat(
        "Cochrane",
        r"Record #\d+ of \d+\n+[A-Z]{2,3}: ",
        r"([A-Z]{2}|DOI):(?:\s|$)",
        heading=r"Record #\d+ of \d+",
    ),
    TaggedFormat(
        "EndNote", r"%0 .*\n+%\S ", r"(%\S)(?:\s|$)", first="%0", lists={"%K", "%A", "%U"}, tidy=_endnote
    ),
    TaggedFormat(
        "RefWorks",
        r"RT .*\n+(?:SR|ID|A1|T1|YR|JF) ",
        rf"({_REFWORKS_TAGS})(?:\s|$)",
        first="RT",
        lists={"K1"},
    ),
    TaggedFormat(
        "Ovid",
        rf"{_OVID_HEADING}\n+[A-Z].{{1,60}}\n +\S",
        r"([A-Z][\w /&()-]{1,60}?)\s*$",
        heading=_OVID_HEADING,
        lists=_OVID_LISTS,
        tidy=_ovid,
        preamble=True,
    ),
    TaggedFormat(
        "Ovid",
        rf"{_OVID_HEADING}\n+(?!TY)[A-Z]{{2}} +- ",
        _DASHED,
        heading=_OVID_HEADING,
        tidy=_ovid,
        preamble=True,
    ),
)


def tagged_records(lines: Iterable[str], format: TaggedFormat) -> Iterator[Record]:
    """Each record by its tags. A repeated tag's values are joined, and text between records is skipped."""
    if format is PROQUEST:
        return _proquest_records(lines)
    return (format.tidy(_record(fields, format)) for fields in _fields(lines, format) if fields)


def tagged_texts(lines: Iterable[str], format: TaggedFormat) -> Iterator[str]:
    """The text of each of the `tagged_records`, with what stands before it. Together they are the file."""
    read: list[str] = []
    text = ""

    def reading() -> Iterator[str]:
        for line in lines:
            read.append(line)
            yield line
        read.append("")

    for _ in filter(None, _fields(reading(), format)):
        if text:
            yield text
        end = len(read) - read[-1].startswith(format.first)  # without an end tag, the next record has begun
        text = "".join(read[:end])
        del read[:end]
    if text:
        yield text + "".join(read)


def _fields(lines: Iterable[str], format: TaggedFormat) -> Iterator[Fields]:
    """The fields of each record."""
    field = re.compile(format.field)
    heading = re.compile(rf"{format.heading}\s*") if format.heading else None
    fields: Fields = []
    opened = False
    for line in lines:
        match = field.match(line)
        tag = match[1] if match else None
        opens = heading.fullmatch(line) if heading else tag == format.first
        closes = tag in ("ER", "EF") and not heading
        if closes or (opens and opened):
            yield fields
            fields, opened = [], False
        opened = opened or bool(opens)
        if match:
            # In RIS the type may come after other fields, which belong to the record that the next ER closes.
            if not closes and (opened or format is RIS):
                fields.append((match[1], [line[match.end() :]]))
        elif fields:
            fields[-1][1].append(line)
    if opened or any(tag in _PROSE for tag, _ in fields):  # a last record may lack its end
        yield fields


def _proquest_records(lines: Iterable[str]) -> Iterator[Record]:
    """Rules part the documents from each other, and from a cover, contents and a bibliography."""
    field, rule = re.compile(PROQUEST.field), re.compile(_PROQUEST_RULE)
    fields: Fields = []
    numbered = after_blank = False
    for line in chain(map(str.strip, lines), ["_" * 20]):
        if rule.fullmatch(line):
            record = _record(fields, PROQUEST)
            if numbered or record.keys() & {"Title", "Abstract", "ProQuest document ID", "Publication year"}:
                yield {"Title": record.pop("", "")} | record
            fields, numbered = [], False
        elif not fields and re.fullmatch(r"Document \d+ of \d+", line):
            numbered = True
        elif line and not fields:  # the title, which has no label and may have a colon
            fields.append(("", [line]))
        elif after_blank and (match := field.match(line)):
            fields.append((match[1], [line[match.end() :]]))
        elif after_blank and line.startswith(("http://", "https://")):
            fields.append(("Links", [line]))
        elif line:
            fields[-1][1].append(line)
        after_blank = not line


def _record(fields: Fields, format: TaggedFormat) -> Record:
    values: dict[str, list[str]] = {}
    for tag, lines in fields:
        # RIS wraps a long keyword onto an indented line, and EndNote lists keywords on unindented ones.
        listed = tag in format.lists and not (format is RIS and lines[-1].startswith("  "))
        values.setdefault(tag, []).append(("; " if listed else " ").join(filter(None, map(str.strip, lines))))
    return {tag: (" " if tag in _PROSE else "; ").join(filter(None, own)) for tag, own in values.items()}
