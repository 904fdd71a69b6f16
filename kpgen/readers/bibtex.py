"""Read BibTeX. Fields keep their LaTeX, which cleaning reads through."""

import logging
import re
from collections.abc import Iterator

import bibtexparser
from bibtexparser.model import Entry, ParsingFailedBlock

from kpgen.readers.decoding import LARGEST_WHOLE, File

_RUNS_ON = re.compile(r"\{[^{}]*\}\s*\w+\s*=")  # the parser takes fields without a comma between for one
# Scopus makes keys of names, commas and all. Such a key is all that stands on its line.
_KEY = re.compile(r"@(?!(?i:comment|string|preamble))\w+[ \t]*\{[^={}\r\n]*(?=,[ \t]*[\r\n])")
_COMMA = "\ufdd0"  # stands in for a key's comma, and is reserved for such use by Unicode
_DELIMITER = re.compile(r'\\.|[{}"#]')
_WRAP = re.compile(r"(?<![\s-])[ \t]*\r?\n[ \t]+")


def bibtex_records(file: File) -> Iterator[dict[str, str]]:
    """Each entry, with its field names in lower case. Entries that repeat a key or a field are kept."""
    library = _parse(_KEY.sub(lambda key: key[0].replace(",", _COMMA), file.text(LARGEST_WHOLE)))
    strings: dict[str, str] = {}
    for string in library.strings:
        strings[string.key.lower()] = _value(string.value, strings)
    for block in library.blocks:
        entry = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
        if entry is None or any(_RUNS_ON.match(field.value) for field in getattr(entry, "fields", ())):
            raise ValueError(
                f"the entry at line {(block.start_line or 0) + 1} of {file} is not BibTeX. "
                "Check its key, braces and commas."
            )
        if isinstance(entry, Entry):
            record = {"entry type": entry.entry_type, "citation key": entry.key.replace(_COMMA, ",")}
            for field in entry.fields:
                name, value = field.key.lower(), _value(field.value, strings).replace(_COMMA, ",")
                if name.startswith(("keyword", "author_keyword")):
                    value = " ".join(value.split())
                elif name in ("title", "abstract") and "\n" in value:
                    value = _WRAP.sub(" ", value)
                record[name] = f"{record[name]}; {value}" if name in record else value
            yield record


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
        for part in map(str.strip, _parts(written) if "#" in written else [written])
    )


def _parts(written: str) -> Iterator[str]:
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
