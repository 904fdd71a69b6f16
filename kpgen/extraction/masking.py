"""Find the stretches of a text that the tagger takes for nouns but that hold no keyphrase."""

from collections.abc import Iterator
from functools import cache

import regex
from babel.core import Locale, get_global

# Harlow, McKay, O'Neil, García-Ruiz and van der Berg, with any initials. An acronym is no surname.
_SURNAME = (
    r"(?:\p{Lu}\.[ -]?){0,3}(?:(?i:van|von|de|der|den|del|da|di|dos|du|la|le) ){0,2}"
    r"(?:Ma?c|[OD]['’]|D[eiu]|L[ae])?\p{Lu}\p{Ll}+(?:-\p{Lu}?\p{Ll}+)?"
)
_AUTHORS = rf"{_SURNAME}(?:(?:, {_SURNAME}){{0,4}},? (?:and|&) {_SURNAME})?"
_AND_OTHERS = r"(?:et\.? al|and colleagues|and co-?workers)\b"
_YEAR = r"(?:1[89]\d|20[0-3])\d[a-z]?(?=[)\];,:])"
_OPENING = "(?:In|As|By|Following|Using|Unlike|Like|While|Although|Since)"
_MAY_CITE = regex.compile(f"{_AND_OTHERS}|{_YEAR}")
# Harlow et al.
_WITH_OTHERS = regex.compile(rf"(?<![\w-])(?:{_SURNAME}(?: \p{{Lu}}{{1,2}})?,? )?{_AND_OTHERS}")
_WITH_YEAR = regex.compile(
    # (see Harlow and Quist, 2011; Lee 2014)
    rf"(?<=(?:[(\[]|\d[a-z]?[;,] |\bsee (?:also )?|\bcf\. |\be\.g\.,? )){_AUTHORS}(?=,? {_YEAR})"
    # Harlow (2011), but not the Olympics (2012), Hurricane Katrina (2005) or Shelley's Frankenstein (1818)
    rf"|(?<![\w-]|\b[Tt]he |\b(?!{_OPENING} )\p{{Lu}}\p{{L}}*(?:['’]s| of)? )"
    rf"{_AUTHORS}(?=(?:['’]s)? [(\[]{_YEAR})"
)

# ISO 15924 names some writing systems that Unicode splits into several scripts.
_SCRIPTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Hang", "Han"]}
# Science writes symbols in Greek (γδ T cells), and one Cyrillic letter in a word is a mistyped Latin one.
_MORE_THAN_SYMBOLS = regex.compile(r"\p{Lo}|\p{Greek}{4}|[^\P{L}\p{Greek}]{2}")


def cited_authors(text: str, title_length: int) -> Iterator[tuple[int, int]]:
    """The spans of authors' names in citations. In a title, `Avatar (2009)` is more often the subject."""
    if _MAY_CITE.search(text):
        yield from (match.span() for match in _WITH_OTHERS.finditer(text))
        for match in _WITH_YEAR.finditer(text, title_length):
            if match[0] not in Locale("en").territories.values():  # Denmark (2012) dates an event
                yield match.span()


def foreign_scripts(text: str, language: str) -> list[tuple[int, int]]:
    """The spans of words in a script other than the language's own and Latin."""
    if text.isascii() or not (stretches := _foreign_stretches(language)):
        return []
    return [match.span() for match in stretches.finditer(text) if _MORE_THAN_SYMBOLS.search(match[0])]


@cache
def _foreign_stretches(language: str) -> regex.Pattern | None:
    """Matches from one foreign letter to the last before a readable one. None for a multilingual pipeline."""
    if not (locale := get_global("likely_subtags").get(language)):
        return None
    script = locale.split("_")[1]
    readable = "".join(rf"\p{{Script={name}}}" for name in ["Latin", *_SCRIPTS.get(script, [script])])
    foreign = rf"[^\P{{L}}\p{{Script=Common}}{readable}]"
    return regex.compile(f"{foreign}(?:[^{readable}]*{foreign})?")
