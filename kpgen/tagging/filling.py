"""Fill in a table's column of keywords for the records that have none."""

import re
from collections.abc import Mapping

import pandas as pd

from kpgen.corpus.gold import usual_separator
from kpgen.readers.added_keywords import NOTE, new_phrases, note, own_keywords
from kpgen.readers.columns import FILLED, Columns, export_name, layout, plain
from kpgen.report.escaping import spreadsheet
from kpgen.tagging.keyword_fields import extended
from kpgen.tagging.xlsx import cell_text

# Where a source has its authors' keywords, for a file in which no record has any.
_KEYWORD_COLUMNS = {
    **{"Web of Science": "DE", "RIS": "KW", "RIS from EBSCO": "KW", "PubMed": "OT", "Cochrane": "KY"},
    **{"RefWorks": "K1", "Ovid, tagged": "KW"},
}
_NO_KEYWORDS = re.compile(r"^\s*(?:\[\]|NA|N/A)\s*$", re.IGNORECASE)  # as Python and R write an empty list

type Phrases = list[list[str] | None]  # None for a record that keeps its keywords


def with_room(table: pd.DataFrame, given: Columns) -> pd.DataFrame:
    """The table with a column for keywords, and one for the note on those that are filled in."""
    missing = [] if FILLED in table else [FILLED]
    if not layout(tuple(table), given).gold:
        name = _KEYWORD_COLUMNS.get(export_name(list(map(plain, table))), "Author Keywords")
        missing.insert(0, "keywords" if "citation key" in table else name)
    return table.assign(**{name: "" for name in missing if name not in table})


def filled(
    table: pd.DataFrame, phrases: Phrases, given: Columns, guard: bool, uris: Mapping[str, str]
) -> pd.DataFrame:
    """A table `with_room`, with the phrases as its keywords. `guard` keeps them from running as formulas."""
    column = layout(tuple(table), given).gold[0]
    notes = table[FILLED].tolist()
    # An earlier note is replaced, so the keywords that it lists must go from wherever they are.
    earlier = {plain(match["field"]) for text in notes for match in NOTE.finditer(cell_text(text))}
    anew = [found is not None for found in phrases]
    table = table.assign(
        **{
            name: table[name].mask(anew, pd.Series(own_keywords(table, name), dtype=object))
            for name in table
            if name == column or plain(name) in earlier
        }
    )
    cells = table[column].tolist()
    is_vendors = len(column) == 2 or "author" in plain(column)
    separator = (
        ";" if is_vendors else usual_separator([cell for cell in cells if isinstance(cell, str) and cell])
    )
    for at, found in enumerate(phrases):
        if found is None:
            continue
        new = new_phrases(found, cell_text(cells[at]).split(separator))
        notes[at] = note(column, new, uris) if new else ""
        if new and isinstance(cells[at], list):
            cells[at] = [*cells[at], *new]
        elif new:
            text = extended(_NO_KEYWORDS.sub("", cell_text(cells[at])), new, separator)
            cells[at] = spreadsheet(text) if guard else text
    return table.assign(**{column: pd.Series(cells, dtype=object), FILLED: notes})
