"""Read BibTeX. Fields keep their LaTeX, which cleaning reads through."""

import logging
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import bibtexparser
from bibtexparser import model

from kpgen.readers.decoding import LARGEST_WHOLE, File

_RUNS_ON = re.compile(r"\{[^{}]*\}\s*\w+\s*=")  # the parser takes fields without a comma between for one
# Scopus makes keys of names, commas and all. Such a key is all that stands on its line.
_KEY = re.compile(r"@(?!(?i:comment|string|preamble))\w+[ \t]*\{[^={}\r\n]*(?=,[ \t]*[\r\n])")
_COMMA = "\ufdd0"  # stands in for a key's comma, and is reserved for such use by Unicode
_DELIMITER = re.compile(r'\\.|[{}"#]')
_WRAP = re.compile(r"(?<![\s-])[ \t]*\r?\n[ \t]+")


class Entry(NamedTuple):
    """An entry as it is written, cut at the values of its fields."""

    before: str  # up to the end of its key, with any comments and strings before it
    fields: list[tuple[str, str, str]]  # the name in lower case, what leads up to the value, and the value
    after: str


def bibtex_records(file: File) -> Iterator[dict[str, str]]:
    """Each entry, with its field names in lower case. Entries that repeat a key or a field are kept."""
    library = _parse(_marked_text(file))
    strings: dict[str, str] = {}
    for string in library.strings:
        strings[string.key.lower()] = _value(string.value, strings)
    for block in _blocks(library, file):
        if isinstance(block, model.String):  # files joined end to end may define one anew
            strings[block.key.lower()] = _value(block.value, strings)
        elif isinstance(block, model.Entry):
            record = {"entry type": block.entry_type, "citation key": block.key.replace(_COMMA, ",")}
            for field in block.fields:
                name, value = field.key.lower(), _value(field.value, strings).replace(_COMMA, ",")
                if name.startswith(("keyword", "author_keyword")):
                    value = _keywords(value)
                elif name in ("title", "abstract") and "\n" in value:
                    value = _WRAP.sub(" ", value)
                record[name] = f"{record[name]}; {value}" if name in record else value
            yield record


def bibtex_entries(file: File) -> Iterator[Entry]:
    """The text of each of the `bibtex_records`. Together they are the file."""
    marked = _marked_text(file)
    text, entry, done, end = marked.replace(_COMMA, ","), None, 0, 0
    for block in _blocks(_parse(marked), file):
        start = marked.index(block.raw, end)
        end = start + len(block.raw)
        if not isinstance(block, model.Entry):
            continue
        if entry:
            yield entry
        at = marked.index(block.key, start + len(block.entry_type) + 1) + len(block.key)
        before, fields = text[done:at], []
        for field in block.fields:
            begins = marked.index(field.value, marked.index("=", at) + 1)
            fields.append((field.key.lower(), text[at:begins], text[begins : begins + len(field.value)]))
            at = begins + len(field.value)
        entry, done = Entry(before, fields, text[at:end]), end
    if entry:
        yield entry._replace(after=entry.after + text[done:] + "\n" * (not text.endswith("\n")))


def _marked_text(file: File) -> str:
    return _KEY.sub(lambda key: key[0].replace(",", _COMMA), file.text(LARGEST_WHOLE))


def _blocks(library: bibtexparser.Library, file: File) -> Iterator[Any]:
    for block in library.blocks:
        read = block.ignore_error_block if isinstance(block, model.ParsingFailedBlock) else block
        if read is None or any(_RUNS_ON.match(field.value) for field in getattr(read, "fields", ())):
            raise ValueError(
                f"the entry at line {(block.start_line or 0) + 1} of {file} is not BibTeX. "
                "Check its key, braces and commas."
            )
        yield read


def _keywords(value: str) -> str:
    """Unwrapped, unless each has a line of its own, as EndNote writes them."""
    lines = re.split(r"\r\n?+(?=\S)|\n(?=\S)", value.strip())
    is_list = ";" not in value and value.count(",") < len(lines) - 1
    return " ".join(("; " if is_list else " ").join(lines).split())


def _parse(text: str) -> bibtexparser.Library:
    """Parse quietly, since the caller deals with each failure."""
    logger = logging.getLogger("bibtexparser")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        return bibtexparser.parse_string(text, parse_stack=[])
    finally:
        logger.setLevel(level)


def _value(written: str, strings: dict[str, str]) -> str:
    """A value's parts joined, each of them in braces, in quotes, a number or the name of a string."""
    return "".join(
        part[1:-1] if part[:1] + part[-1:] in ("{}", '""') else strings.get(part.lower(), part)
        for part in map(str.strip, value_parts(written) if "#" in written else [written])
    )


def value_parts(written: str) -> Iterator[str]:
    """What stands between the signs `#` that are outside braces and quotes."""
    start = depth = 0
    quoted = False
    for mark in _DELIMITER.finditer(written):
        depth += (mark[0] == "{") - (mark[0] == "}")
        quoted ^= mark[0] == '"' and not depth
        if mark[0] == "#" and not depth and not quoted:
            yield written[start : mark.start()]
            start = mark.end()
    yield written[start:]
