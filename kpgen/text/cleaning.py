"""Take out of an exported title or abstract whatever is not its own words."""

import re

from kpgen.text.editing import GAP, Edited
from kpgen.text.headings import missing_stops
from kpgen.text.hyphenation import line_breaks
from kpgen.text.labels import labels
from kpgen.text.latex import without_latex
from kpgen.text.markup import without_markup
from kpgen.text.notices import notices

_LONGEST_PLACEHOLDER = 100
_FIELD = r"(?:abstract|title|summary|description|keywords?)"
_PLACEHOLDER = re.compile(
    rf"""\W*+(?:(?:no\s(?:english\s)?{_FIELD}|(?:an\s)?(?:{_FIELD}\W+)?(?:is\s)?(?:not\s|un)(?=avail|prov|appl))
    (?:\s?(?:is|was|available|provided|applicable|found|given|for\sthis\s\w+))*
    |{_FIELD}\smissing|missing\s{_FIELD}|without\sabstract|this\s\w+\s(?:has\sno|does\snot\shave\san)\sabstract
    |abstract|untitled|n/a|n\.a|none|null|(?-i:NA|nan|NaN))?\W*+""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_ADDRESS = r"[!#-&*-;=?-Z_a-z~À-ɏ]"
_REST = rf"(?:{_IN_ADDRESS}|\({_IN_ADDRESS}*+\))*(?<![.,;:!?])"
_ADDRESS = re.compile(
    rf"""(?<![\w.+-])(?:
        (?:(?:URL|DOI|doi):?\s?)?(?:(?i:https?|s?ftp)://|(?i:www)\.|10\.\d{{4,9}}/|doi:){_REST}
      | (?:[\w-]++\.)++(?:com|org|net|edu|gov|io|ai|ly|uk|de|fr|eu|cn)/{_REST}
      | (?:(?i:e-?mail):\s?|mailto:)?[\w.+-]++@(?:[\w-]++\.(?=\w))+[a-z]{{2,}}\b
      | arXiv:\s?[\w./-]+\d | this\shttps?\sURL
    ) | (?i:https?://){_REST}""",
    re.ASCII | re.VERBOSE,
)
_ADDRESS_HINT = re.compile(r"[/@]|:\S|www\.|WWW\.|this http|arXiv")
_NOTE = re.compile(
    r"""[(\[](?:abstract\s(?:truncated|from|shortened|copyright)|psyc(?:info|articles)\sdatabase\srecord
    |contains\s\d+\s(?:table|figure|reference|note|footnote)|(?:no\s)?abstract\s(?:not\s)?available|truncated
    |(?:figure|formula|image|table|equation)s?:?\s(?:not\savailable|see\s(?:full\s?)?text|presented|omitted))
    (?:[^()\[\]]|\(c\)){0,150}+[)\]]""",
    re.IGNORECASE | re.VERBOSE,
)
_EXCEL_BREAK = re.compile("_x000[AD]_")


def clean(text: str, title: bool = False) -> Edited:
    """`.text` is what methods read, and `.original(start, end)` leads back into `text`.

    A `title` keeps what would be a label or a notice in an abstract: "Design: a history".
    """
    edited = without_markup(Edited(text))
    if "_x000" in text:
        edited = edited.sub(_EXCEL_BREAK, " ")
    edited = without_latex(edited)
    if _ADDRESS_HINT.search(edited.text):
        edited = edited.sub(_ADDRESS, GAP)
    edited = edited.sub(_NOTE, GAP)
    if not title:
        edited = edited.apply(notices(edited.text))
        edited = edited.apply(labels(edited.text))
        edited = edited.apply(missing_stops(edited.text.rstrip()))
    edited = edited.apply(line_breaks(edited.text))
    if len(edited.text) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(edited.text):
        return Edited("")
    return edited._replace(text=edited.text.rstrip().removesuffix("…").rstrip()) if edited.rounds else edited
