"""Keep users' and models' text as text in LaTeX and in spreadsheets."""

import re
import unicodedata

_LATEX = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # Braced, since a row that starts with either would be read as an option of the `\\` before it.
    **{sign: f"{{{sign}}}" for sign in "[*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "‐": "-",
    "‑": "-",
    "ς": r"$\varsigma$",
    **{
        sign: f"${math}$"
        for sign, math in zip("−≤≥≈≠∞", [r"-", r"\leq", r"\geq", r"\approx", r"\neq", r"\infty"], strict=True)
    },
}
# What pdfLaTeX sets with no font package: these signs, and ASCII letters under one of these accents.
_KNOWN = set("–—‘’“”…†‡§°±×÷·•µ¹²³½£€©®™→←ßæÆœŒøØłŁı¿¡")
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327")
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
# A signed number or a lone dash is harmless.
_FORMULA = re.compile(r"[\t\r]|\s*+(?:[=@]|[+-](?![\d.,]*+\s*+\Z))")


def latex(text: str) -> str:
    """`text` for pdfLaTeX. A character that its fonts lack, which would stop it, shows as its code point.

    pylatexenc would write such characters as macros of packages that the user's document may not load.
    """
    return "".join(map(_latex_character, unicodedata.normalize("NFC", text)))


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    if character.isspace() or not character.isprintable():
        return " "
    if character.isascii() or character in _KNOWN:
        return character
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.capitalize() if character.isupper() else name.lower()}$"
    parts = unicodedata.normalize("NFD", character)
    if len(parts) == 2 and parts[0].isascii() and parts[0].isalpha() and parts[1] in _ACCENTS:
        return character if ord(character) < 0x180 else parts[0]
    return f"{{[}}U+{ord(character):04X}]"


def spreadsheet(value: object) -> object:
    """`value`, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
