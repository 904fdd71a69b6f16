"""Read BibTeX. Fields keep their LaTeX, which cleaning reads through."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

import bibtexparser
from bibtexparser.model import Entry, ParsingFailedBlock

from kpgen.readers.decoding import LARGEST_WHOLE, read_text

logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # each failure is dealt with below

_RUNS_ON = re.compile(r"\{[^{}]*\}\s*\w+\s*=")  # the parser takes fields without a comma between for one


def bibtex_records(path: Path) -> Iterator[dict[str, str]]:
    """Each entry, with its field names in lower case. Entries that repeat a key or a field are kept."""
    library = bibtexparser.parse_string(read_text(path, LARGEST_WHOLE), parse_stack=[])
    strings = {string.key.lower(): string.value for string in library.strings}
    for block in library.blocks:
        entry = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
        if entry is None or any(_RUNS_ON.match(field.value) for field in getattr(entry, "fields", ())):
            raise ValueError(
                f"the entry at line {(block.start_line or 0) + 1} of {path} is not BibTeX. "
                "Check its key, braces and commas."
            )
        if isinstance(entry, Entry):
            record = {"entry type": entry.entry_type, "citation key": entry.key}
            for field in entry.fields:
                name, value = field.key.lower(), strings.get(field.value.lower(), field.value)
                value = value[1:-1] if value[:1] + value[-1:] in ("{}", '""') else value
                record[name] = f"{record[name]}; {value}" if name in record else value
            yield record
