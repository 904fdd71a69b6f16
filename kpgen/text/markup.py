"""Read through the markup of an export: entities, HTML, JATS and MathML tags, and LaTeX.

An HTML parser would take `a<b and c>d` for a tag, and these texts are prose with a few tags in it.
"""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from html.entities import html5

from kpgen.text.editing import GAP, STOP, Edit, Edited

# Exports escape twice, and sometimes drop the semicolon.
_ENTITY = re.compile(r"&(?:amp;)*(?:(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{2,31});|(amp|nbsp|quot|lt|gt)\b;?)")
_ATTRIBUTES = r"""(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++))*+\s*+"""
# Elements whose content is not the text's own, then comments and declarations.
_UNREAD = re.compile(
    rf"<((?:\w++:)?(?:script|style|xref|annotation|label)){_ATTRIBUTES}>[^<]*+</\1>"
    r"|<(?:!--|\?xml|!doctype)[^<>]*+>|<((?:\w++:)?title|h\d)>\s*+(?:abstract|summary)\s*+</\2>",
    re.IGNORECASE,
)
_SCRIPT = re.compile(
    rf"(?P<space>(?<!\s)\s++)?<(?P<name>(?:\w++:)?(?:su[bp]|inf|subscript|superscript)){_ATTRIBUTES}>"
    r"(?P<content>[^<]*+)</(?P=name)>",
    re.IGNORECASE,
)
_CITED = re.compile(r"(?:[a-z]{4}|[.,;])\Z")
_NUMBERS = re.compile(r"\d[\d,–\s-]*")
_TAG = re.compile(rf"<(?:!\[CDATA\[|/?(?:\w++:)?(?P<name>[a-zA-Z][\w.-]*+){_ATTRIBUTES}/?>)|\]\]>")
_CLOSED = re.compile(r"</([\w.-]++)>")
_FORMULA_PADDING = re.compile(r"(?:(?<=<inline-formula>)|(?<=</tex-math>))\s++|(?<!\s)\s++(?=</tex-math>)")
_INLINE = re.compile(
    "[abiu]|em|strong|italic|bold|underline|emphasis|span|font|small|big|sc|scp|tt|code|monospace|roman|mark"
    "|abbr|su[bp]|inf|ext-link|uri|named-content|styled-content|(?:inline-)?formula|tex(?:-math)?|alternatives"
    "|math|semantics|m(?:[ino]|row|text|style|su[bp]|subsup|over|under|space)"
)
# A tag that is never closed is markup only by these names, so that `List<T>` and `<100>` stay.
_UNCLOSED = frozenset({"p", "br", "hr", "li", "div", "i", "b", "em", "italic", "bold", "sub", "sup", "inf"})

# LaTeX, as in arXiv and BibTeX records.
_SIGNS = re.compile(r"\\|\{[^\W\d]")
_MATH = re.compile(
    r"\$\$(?P<display>[^$]++)\$\$|(?<!\\)\$(?P<dollars>(?:[^$\\]|\\.)++)\$(?!(?<=[^\w}^])\d)"
    r"|\\\((?P<round>(?:[^\\]|\\[^()])++)\\\)|\\\[(?P<square>(?:[^\\]|\\[^\[\]])++)\\\]",
    re.DOTALL,
)
_NOTATION = re.compile(r"\\[a-zA-Z]|[\^_]\{")
_INDEX = re.compile(r"\A[\^_]|(?<![a-z]{3})[\^_](?![a-z]{3})")  # that of x_i, and not of p_value
_ARGUMENT = re.compile(r"\{[^{}]*+\}")
_PLAIN_WORD = re.compile(
    r"\s(?!(?:log|ln|exp|sin|cos|tan|max|min|mod|d[stxyz])\b)[A-Za-z][a-z]++(?![\w(^{])|[\u2e80-\ud7af]{2}"
)
_PROSE = re.compile(r"[a-z]{3}\s|\s[a-z]{2}|\A\s|\s\Z|\A\d[\d.,]*+\W.*[A-Z]\Z|\A[^\w+-]")
_FONT = r"text(?:rm|it|bf|tt|sc|sf|sl|up|normal|su(?:b|per)script)?|math(?:rm|it|bf|tt|sf|cal|bb|frak|scr)"
_STYLE = re.compile(rf"\\(?:{_FONT}|emph|rm|it|bf|em|tt|sc|sf|sl|cal|bm|boldsymbol|mbox|ce)(?![a-zA-Z])\s*+")
_ONLY_TEXT = re.compile(r"\s*+\\(?:text[a-z]{0,6}|emph)\{[^{}\\]++\}\s*+")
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


def without_html(text: Edited) -> Edited:
    """The text with its entities decoded and its tags removed."""
    if "&" in text.text:
        text = text.sub(_ENTITY, _character)
    if "<" not in text.text or ">" not in text.text:
        return text
    closed = _UNCLOSED.union(_CLOSED.findall(text.text.lower()))
    text = text.sub(_UNREAD, GAP).sub(_FORMULA_PADDING, "").sub(_SCRIPT, _script)
    return text.sub(_TAG, lambda tag: _tag(tag, closed))


def _character(entity: re.Match[str]) -> str:
    name = entity[1] or entity[2]
    if name[0] == "#" or f"{name};" in html5:
        return html.unescape(f"&{name};")
    return f"&{name};" if entity[0].startswith("&amp;") else entity[0]


def _script(match: re.Match[str]) -> str:
    """A subscript joins its word even across a space. A number raised after a word cites a reference."""
    content = match["content"].strip()
    if "sup" not in match["name"].lower():
        return content
    cites = _CITED.search(match.string, max(0, match.start() - 4), match.start())
    if _NUMBERS.fullmatch(content) and ("," in content or (cites and not match["space"])):
        return GAP
    return f" {content}" if match["space"] else content


def _tag(tag: re.Match[str], closed: frozenset[str]) -> str:
    if not tag["name"]:
        return ""
    name = tag["name"].lower()
    if name not in closed and tag[0][1:-1].strip() == tag["name"]:
        return tag[0]
    return "" if _INLINE.fullmatch(name) else STOP


def without_latex(text: Edited) -> Edited:
    """The text with the words and symbols that its LaTeX prints, and without formulas and references."""
    marked = ("\\" in text.text or "{" in text.text) and _SIGNS.search(text.text)
    if marked or "$" in text.text:
        text = text.apply(_formulas(text.text))
    if marked:
        text = text.sub(_REFERENCE, GAP).sub(_ACCENT, lambda accent: _spelt(accent[0]))
        text = text.sub(_STYLE, "").sub(_COMMAND, _command)
    return text


def _formulas(text: str) -> Iterator[Edit]:
    at = 0
    while match := _MATH.search(text, at):
        part = str(match.lastgroup)
        at = match.end()
        if part in ("dollars", "display") and _is_prose(match[part]):
            at = match.end(part)  # the second sign may open a formula
        elif _ONLY_TEXT.fullmatch(match[part]):  # authors use $\textit{...}$ for emphasis
            yield match.start(), match.start(part), ""
            yield match.end(part), match.end(), ""
        else:
            yield *match.span(), _term(match[part])


def _is_prose(between: str) -> bool:
    """Whether what stands between two dollar signs is text, as it is between two prices."""
    words = len(_PLAIN_WORD.findall(_ARGUMENT.sub("", between)))
    if _NOTATION.search(between):
        return words > (0 if between.lstrip()[0].isdigit() else 2)
    return words > 0 or bool(_PROSE.search(between) and not _INDEX.search(between))


def _term(formula: str) -> str:
    """The `k` of `$k$-means` and the `2` of `CO$_2$` are parts of words. Longer formulas are not."""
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
