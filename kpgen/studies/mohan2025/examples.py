"""Tables 9 and 10: whole documents with their gold and generated phrases, in colour."""

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

import pandas as pd

from kpgen.evaluation.joining import restricted
from kpgen.evaluation.statistics import describe
from kpgen.report import escaping
from kpgen.report.table import GAP, HTML_TABLE, Table, latex_float, latex_label, write
from kpgen.studies.mohan2025.labels import GOLD
from kpgen.text.language import language_of
from kpgen.text.presence import occurrences

BLUE, YELLOW = "0072B2", "F9F3A8"
# What a cell shows at most, so that a news article or a looping sample leaves the page readable.
MAX_TEXT, MAX_PHRASE, MAX_PHRASES = 1200, 80, 30
KEY = (
    "Present phrases are blue and absent ones black; a generated phrase in bold matches the gold. "
    "In the text, gold phrases are blue and generated phrases are shaded."
)


class Span(NamedTuple):
    text: str
    blue: bool = False
    bold: bool = False
    shaded: bool = False


Column = dict[str, list[Span]]


def example(doc: pd.DataFrame, systems: Mapping[str, pd.DataFrame], convention: str) -> Column:
    """The column of one document, given as a table of one row: its text, gold and each system's phrases."""
    gold = describe(doc, None, convention).assign(match=False)
    generated = {name: describe(doc, restricted(table, doc), convention) for name, table in systems.items()}
    in_gold = gold["phrase"][gold["present"]].tolist()
    in_generated = [phrase for found in generated.values() for phrase in found["phrase"][found["present"]]]
    texts = {part.title(): _text(doc[part].iloc[0], in_gold, in_generated) for part in ("title", "abstract")}
    return texts | {name: _phrases(found) for name, found in ({GOLD: gold} | generated).items()}


@dataclass(frozen=True, repr=False)
class Examples:
    """A column for each document, rendered as HTML, LaTeX and (without colour) CSV."""

    columns: Mapping[str, Column]
    title: str

    def save(self, stem: str | Path) -> Examples:
        """Write `stem`.html, .tex and .csv, and return the table so that a notebook shows it."""
        write(f'<!doctype html>\n<meta charset="utf-8">\n{self.to_html()}', f"{stem}.html")
        self.to_latex(f"{stem}.tex")
        Table(self._frame(lambda span: span.text)).to_csv(f"{stem}.csv")
        return self

    def to_html(self) -> str:
        cell = '<{0} style="text-align:left;vertical-align:top;padding:.3em .6em">{1}</{0}>'.format
        rows = [[cell("th", html.escape(heading)) for heading in ("", *self.columns)]]
        for name, *texts in self._frame(_html).itertuples():
            rows.append([cell("th", html.escape(name)), *(cell("td", text) for text in texts)])
        caption = f'<caption style="caption-side:bottom">{html.escape(self.title)} {KEY}</caption>'
        return "\n".join([HTML_TABLE, caption, *(f"<tr>{''.join(row)}</tr>" for row in rows), "</table>\n"])

    def to_latex(
        self, path: str | Path | None = None, *, caption: str | None = None, label: str | None = None
    ) -> str:
        """As `Table.to_latex`, but it needs booktabs, graphicx and xcolor."""
        # Many columns are set wider than the line and then shrunk, which takes far less height.
        widths = [0.11, *(max(0.89 / len(self.columns), 0.3) for _ in self.columns)]
        layout = "".join(rf"p{{\dimexpr{width:.3f}\linewidth-2\tabcolsep}}" for width in widths)
        rows = [["", *(rf"\textbf{{{escaping.latex(heading)}}}" for heading in self.columns)]]
        for name, *texts in self._frame(_latex).itertuples():
            rows.append([escaping.latex(" ".join(wrap(name, 11))), *texts])  # a long word would not break
        lines = [" & ".join(rf"\raggedright {text}" for text in row) + r" \tabularnewline" for row in rows]
        settings = r"\scriptsize\setlength{\fboxsep}{0.4pt}\setlength{\tabcolsep}{3pt}"
        opening = rf"\sbox0{{{settings}\begin{{tabular}}{{{layout}}}\toprule"
        body = "\n\\midrule\n".join(lines)
        box, wide = f"{opening}\n{body}\n\\bottomrule\n\\end{{tabular}}}}", len(self.columns) > 1
        return write(latex_float(box, f"{self.title} {KEY}", label or latex_label(path), wide, caption), path)

    _repr_html_ = to_html

    def _frame(self, render: Callable[[Span], str]) -> pd.DataFrame:
        cells = {
            heading: {name: "".join(map(render, spans)) for name, spans in column.items()}
            for heading, column in self.columns.items()
        }
        return pd.DataFrame(cells).fillna(GAP).rename_axis("row")


def _text(text: str, gold: list[str], generated: list[str]) -> list[Span]:
    def covered(phrases: list[str]) -> set[int]:
        return {
            i for phrase in set(phrases) for span in occurrences(phrase, text, language) for i in range(*span)
        }

    text, language = _shortened(text, MAX_TEXT), language_of(text)
    blue, shaded = covered(gold), covered(generated)
    runs = groupby(range(len(text)), lambda i: (i in blue, i in shaded))
    return [Span("".join(text[i] for i in run), blue=look[0], shaded=look[1]) for look, run in runs]


def _phrases(found: pd.DataFrame) -> list[Span]:
    spans = []
    for phrase, present, match in found[["phrase", "present", "match"]].head(MAX_PHRASES).to_numpy():
        spans += [Span(_shortened(phrase, MAX_PHRASE), blue=present, bold=match), Span("; ")]
    return [*spans, Span("…")] if len(found) > MAX_PHRASES else spans[:-1] or [Span(GAP)]


def _shortened(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[:characters].rsplit(" ", 1)[0] + " …"


def _html(span: Span) -> str:
    shade = f"background:#{YELLOW};color:black"  # black, since a dark theme's text is light
    looks = {shade: span.shaded, f"color:#{BLUE}": span.blue, "font-weight:bold": span.bold}
    style = ";".join(look for look, wanted in looks.items() if wanted)
    return f'<span style="{style}">{html.escape(span.text)}</span>' if style else html.escape(span.text)


def _latex(span: Span) -> str:
    text = escaping.latex(span.text)
    if span.shaded:  # word by word, since a line cannot break inside a box
        box = rf"\colorbox[HTML]{{{YELLOW}}}{{\vphantom{{Ag}}"
        text = " ".join(word and f"{box}{word}}}" for word in map(escaping.latex, span.text.split(" ")))
    text = rf"\textbf{{{text}}}" if span.bold else text
    # The empty group keeps a leading space, which the change of colour would swallow.
    return rf"\textcolor[HTML]{{{BLUE}}}{{{{}}{text}}}" if span.blue else text
