"""Read through the entities and the HTML, JATS and MathML tags in an export.

An HTML parser would take `a<b and c>d` for a tag, and these texts are prose with a few tags in it.
"""

import html
import re
from html.entities import html5

from kpgen.text.editing import GAP, STOP, Edited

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


def without_markup(text: Edited) -> Edited:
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
