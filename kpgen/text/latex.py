"""Read through the LaTeX of arXiv and BibTeX records: keep words and symbols, drop formulas and commands."""

import re
from functools import lru_cache

from kpgen.text.editing import GAP, Edited

_SIGNS = re.compile(r"\\|\{[^\W\d]")
_MATH = re.compile(
    r"\$\$(?P<display>[^$]++)\$\$|(?<!\\)\$(?P<dollars>(?:[^$\\]|\\.)++)\$(?!(?<=[^\w}^])\d)"
    r"|\\\((?P<round>(?:[^\\]|\\[^()])++)\\\)|\\\[(?P<square>(?:[^\\]|\\[^\[\]])++)\\\]",
    re.DOTALL,
)
_NOTATION = re.compile(r"\\[a-zA-Z]|[\^_]\{|(?<![a-z]{3})[\^_]")
_PROSE = re.compile(r"[a-z]{3}\s|\s[a-z]{2}|\A\s|\s\Z|\A\d[\d.,]*+\W.*[A-Z]\Z|\A[^\w+-]")
_FONT = r"text(?:rm|it|bf|tt|sc|sf|sl|up|normal|su(?:b|per)script)?|math(?:rm|it|bf|tt|sf|cal|bb|frak|scr)"
_STYLE = re.compile(rf"\\(?:{_FONT}|emph|rm|it|bf|em|tt|sc|sf|sl|cal|bm|boldsymbol|mbox|ce)(?![a-zA-Z])\s*+")
_NAME = re.compile(r"\\[a-zA-Z]++\s*+")
_TERM = re.compile(r"[\w∞+*−.-]{1,20}")
_ACCENT = re.compile(
    r"""\\(?:["'`^~=.]|[cvuHkrd](?![a-zA-Z])\s?)(?:\{(?:\\[ij]|[a-zA-Z])\}|\\[ij]\b\s?|[a-zA-Z])"""
)
_REFERENCE = re.compile(
    r"\\(?:[a-z]{0,6}cite[a-z]*+|[a-zA-Z]{0,4}ref|label|url|begin|end|usepackage|documentclass|setlength"
    r"|includegraphics|[hv]space|textcolor|color)\*?(?:\[[^\[\]]*+\]){0,2}\{[^{}]*+\}"
)
_COMMAND = re.compile(
    r"\\(?P<escaped>[&%$#_{}])|\\[nrt](?![a-z])|(?P<name>\\[a-zA-Z]++)(?P<opens>\{)?"
    r"|\\[\\ ,;:!/-]|[{}]|(?<=\w)~"
)


def without_latex(text: Edited) -> Edited:
    marked = ("\\" in text.text or "{" in text.text) and _SIGNS.search(text.text)
    if marked or "$" in text.text:
        text = text.sub(_MATH, _formula)
    if marked:
        text = text.sub(_REFERENCE, GAP).sub(_ACCENT, lambda accent: _spelt(accent[0]))
        text = text.sub(_STYLE, "").sub(_COMMAND, _command)
    return text


def _formula(match: re.Match[str]) -> str:
    """The `k` of `$k$-means` and the `2` of `CO$_2$` are parts of words. Longer formulas are not."""
    formula = match[str(match.lastgroup)]
    if match["dollars"] and not _NOTATION.search(formula) and _PROSE.search(formula):
        return match[0]  # two prices
    spelt = _NAME.sub(lambda name: _spelt(name[0].rstrip()) or "\\", _STYLE.sub("", formula))
    term = re.sub(r"[\^_{}]", "", spelt).strip()
    return term if _TERM.fullmatch(term) else GAP


def _command(match: re.Match[str]) -> str:
    if match["escaped"]:
        return match["escaped"]
    if not match["name"]:
        return "" if match[0] in ("{", "}", "\\-", "\\/") else " "
    if spelt := _spelt(match["name"]):
        return spelt
    if match["opens"]:
        return " "
    # The backslash of `input\output` is a slash.
    return match[0] if match.string[match.start() - 1 : match.start()].isalpha() else GAP


@lru_cache(maxsize=4096)
def _spelt(command: str) -> str:
    """The letter or sign that a command prints, or nothing if it is unknown or needs an argument."""
    from pylatexenc.latex2text import LatexNodes2Text, get_default_latex_context_db

    if not _NAME.fullmatch(command):
        return str(LatexNodes2Text().latex_to_text(command))
    known = get_default_latex_context_db().get_macro_spec(command[1:])
    printed = getattr(known, "simplify_repl", None)
    return printed if isinstance(printed, str) and "%" not in printed else ""
