"""One table, rendered as HTML, CSV and booktabs LaTeX."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd

from kpgen.report import escaping

GAP = "–"
# The classes keep Jupyter from setting text between two dollar signs as a formula.
HTML_TABLE = '<table class="tex2jax_ignore mathjax_ignore">'
# About how many characters of a small font a column of an ACL page holds, and the gap between two cells.
_COLUMN, _CELL_GAP = 54, 2
# Shrinks box 0 to the page where graphicx is loaded; booktabs alone is enough to compile.
_FIT = r"""\ifdefined\resizebox
\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi
\ifdim\dimexpr\ht0+\dp0>0.8\textheight\sbox0{\resizebox*{!}{0.8\textheight}{\usebox0}}\fi
\fi
\usebox0"""


@dataclass(frozen=True)
class Cell:
    """A value with what is shown around it. `mark` is a superscript, such as a star for significance."""

    value: Any
    sd: float | None = None
    interval: tuple[float, float] | None = None
    mark: str = ""
    bold: bool = False
    italic: bool = False
    digits: int | None = None


@dataclass(frozen=True, repr=False)
class Table:
    """A frame of numbers, text or `Cell`s, whose index and columns may have several levels.

    The first `blocks` levels of the index become headings across the table. Numbers are rounded to
    `digits` for display only. `signature` says how they were computed; in LaTeX it is a comment.
    """

    frame: pd.DataFrame
    caption: str = ""
    digits: int = 1
    blocks: int = 0
    signature: str = ""

    def save(self, stem: str | Path) -> Table:
        """Write `stem`.csv and `stem`.tex, and return the table so that a notebook shows it."""
        self.to_csv(f"{stem}.csv")
        self.to_latex(f"{stem}.tex")
        return self

    def to_csv(self, path: str | Path | None = None) -> str:
        """One header row, with deviations, intervals and marks in columns of their own."""
        labels = self.frame.index.to_frame(index=False)
        columns = {str(name): list(labels[name]) for name in labels}
        for heading, values in self.frame.items():
            name = " ".join(filter(None, _labels(heading)))
            cells = list(map(_cell, values))
            columns[name] = [cell.value for cell in cells]
            extras: dict[str, list[Any]] = {
                "sd": [cell.sd for cell in cells],
                "low": [cell.interval and cell.interval[0] for cell in cells],
                "high": [cell.interval and cell.interval[1] for cell in cells],
                "mark": [cell.mark or None for cell in cells],
            }
            columns |= {f"{name} {part}": extra for part, extra in extras.items() if pd.notna(extra).any()}
        plain = pd.DataFrame({name: list(map(_csv_value, values)) for name, values in columns.items()})
        text = plain.rename(columns=escaping.spreadsheet).to_csv(index=False, lineterminator="\n")
        return write(text, path)

    def to_html(self, path: str | Path | None = None) -> str:
        caption = html.escape(self.caption)
        if self.signature:
            caption += f"<br><small>{html.escape(self.signature.replace('|', ' | '))}</small>"
        lines = [HTML_TABLE, f'<caption style="caption-side:bottom">{caption}</caption>']
        lines.append("<thead>")
        for spans in self._header():
            cells = (f'<th colspan="{n}" style="text-align:center">{html.escape(s)}</th>' for s, n in spans)
            lines.append(f"<tr>{''.join(cells)}</tr>")
        lines.append("</thead><tbody>")
        for headings, labels, row in self._body():
            for level, heading in headings:
                style = f"text-align:{'center' if level < self.blocks - 1 else 'left'}"
                lines.append(
                    f'<tr><th colspan="{self._width}" style="{style}">{html.escape(heading)}</th></tr>'
                )
            stub = "".join(f'<td style="text-align:left">{html.escape(label)}</td>' for label in labels)
            lines.append(f"<tr>{stub}{''.join(f'<td>{self._html(cell)}</td>' for cell in row)}</tr>")
        return write("\n".join([*lines, "</tbody></table>\n"]), path)

    def to_latex(
        self,
        path: str | Path | None = None,
        *,
        caption: str | None = None,
        label: str | None = None,
        wide: bool | None = None,
    ) -> str:
        """A float for `\\input`. It needs booktabs, and shrinks to the page if graphicx is loaded.

        `caption` is raw LaTeX, in place of the table's own. `label` is by default `tab:` and the file's name.
        `wide` spans both columns of a page, by default only if one is too narrow.
        """
        is_text = [any(isinstance(_cell(v).value, str) for v in values) for _, values in self.frame.items()]
        layout = "l" * self._stub + "".join("l" if text else "r" for text in is_text)
        lines = [rf"\sbox0{{\begin{{tabular}}{{{layout}}}", r"\toprule"]
        *groups, last = self._header()
        for spans in groups:
            lines.append(_latex_row([_latex_span(text, n, "c") for text, n in spans]))
            end, rules = 0, ""
            for text, n in spans:
                rules += rf"\cmidrule(lr){{{end + 1}-{end + n}}}" if text else ""
                end += n
            lines += filter(None, [rules])
        lines.append(_latex_row([escaping.latex(text) for text, _ in last]))
        for number, (headings, labels, row) in enumerate(self._body()):
            if number == 0 and not headings:
                lines.append(r"\midrule")
            for level, heading in headings:
                align, font = ("c", r"\bfseries ") if level < self.blocks - 1 else ("l", r"\itshape ")
                lines += [r"\midrule", _latex_row([_latex_span(heading, self._width, align, font)])]
            lines.append(_latex_row([*map(escaping.latex, labels), *map(self._latex, row)]))
        lines += [r"\bottomrule", r"\end{tabular}}"]
        text = latex_float(
            "\n".join(lines),
            self.caption,
            label or latex_label(path),
            self._characters() > _COLUMN if wide is None else wide,
            raw_caption=caption,
        )
        return write("".join(f"% {line}\n" for line in self.signature.splitlines()) + text, path)

    _repr_html_ = to_html

    def __repr__(self) -> str:
        shown = self.frame.map(lambda value: " ".join(filter(None, self._parts(_cell(value)))))
        return f"{shown.to_string()}\n{self.caption}\n{self.signature}".rstrip()

    def _characters(self) -> float:
        """The table's width. Marks, deviations and intervals are set smaller than values."""
        rows: list[list[float]] = [[len(text) for text, _ in self._header()[-1]]]
        for _, labels, row in self._body():
            parts = map(self._parts, row)
            rows.append(
                [*map(len, labels), *(len(value) + 0.7 * len("".join(rest)) for value, *rest in parts)]
            )
        return sum(max(column) + _CELL_GAP for column in zip(*rows, strict=True))

    @property
    def _stub(self) -> int:
        return self.frame.index.nlevels - self.blocks

    @property
    def _width(self) -> int:
        return self._stub + self.frame.shape[1]

    def _header(self) -> list[list[tuple[str, int]]]:
        """Each header row as (text, columns spanned)."""
        headings = [_labels(heading) for heading in self.frame.columns]
        rows = [
            [("", 1)] * self._stub
            + [(key[-1], len(list(run))) for key, run in groupby(heading[:depth] for heading in headings)]
            for depth in range(1, self.frame.columns.nlevels)
        ]
        names = [str(name or "") for name in self.frame.index.names[self.blocks :]]
        return [*rows, [(text, 1) for text in names + [heading[-1] for heading in headings]]]

    def _body(self) -> Iterator[tuple[list[tuple[int, str]], list[str], list[Cell]]]:
        """Each row: the block headings that open above it, its labels less those repeated, and its cells."""
        above: tuple[str, ...] = ()
        for key, *values in self.frame.astype(object).itertuples(name=None):
            labels = _labels(key)
            new = [labels[: level + 1] != above[: level + 1] for level in range(len(labels) - 1)] + [True]
            headings = [(level, labels[level]) for level in range(self.blocks) if new[level]]
            stub = [label if is_new else "" for label, is_new in zip(labels, new, strict=True)]
            yield headings, stub[self.blocks :], list(map(_cell, values))
            above = labels

    def _parts(self, cell: Cell) -> tuple[str, str, str, str]:
        """The value, mark, deviation and interval as text."""
        if pd.isna(cell.value):
            return GAP, "", "", ""
        digits = self.digits if cell.digits is None else cell.digits

        def show(number: float) -> str:
            return f"{number:z.{digits}f}".replace("-", "−")

        is_rounded = isinstance(cell.value, Real) and not isinstance(cell.value, Integral)
        return (
            show(cell.value) if is_rounded else str(cell.value),
            cell.mark,
            "" if cell.sd is None or pd.isna(cell.sd) else f"±{show(cell.sd)}",
            f"[{show(cell.interval[0])}, {show(cell.interval[1])}]" if cell.interval else "",
        )

    def _html(self, cell: Cell) -> str:
        forms = ("<b>{}</b>", "<i>{}</i>", "<sup>{}</sup>", "<sub>{}</sub>", "&nbsp;<small>{}</small>")
        return _dress(cell, list(map(html.escape, self._parts(cell))), forms)

    def _latex(self, cell: Cell) -> str:
        forms = (r"\textbf{{{}}}", r"\textit{{{}}}", r"\textsuperscript{{{}}}", r"\textsubscript{{{}}}")
        return _dress(cell, list(map(escaping.latex, self._parts(cell))), (*forms, r" {{\scriptsize {}}}"))


def frame_of(rows: dict, names: list[str]) -> pd.DataFrame:
    """A frame from a dict of rows, with rows and columns in the order given."""
    frame = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows)).set_names(names))
    return frame.set_axis(pd.Index(list(frame.columns)), axis="columns")


def latex_float(
    box: str, caption: str, label: str = "tab:results", wide: bool = True, raw_caption: str | None = None
) -> str:
    """A captioned float around `box`, the LaTeX that puts a tabular in box 0."""
    kind = "table*" if wide else "table"
    caption = escaping.latex(caption) if raw_caption is None else raw_caption
    lines = [rf"\begin{{{kind}}}[tp]", r"\centering\small\setlength{\tabcolsep}{4pt}", box, _FIT]
    return "\n".join([*lines, rf"\caption{{{caption}}}", rf"\label{{{label}}}", rf"\end{{{kind}}}", ""])


def latex_label(path: str | Path | None) -> str:
    """`tab:table3` for `tables/table3.tex`."""
    return "tab:" + re.sub(r"[^A-Za-z0-9_.-]+", "-", Path(path or "results").stem)


def write(text: str, path: str | Path | None) -> str:
    """Return `text`, after writing it to `path` if there is one."""
    if path is not None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text, encoding="utf-8", newline="\n")
    return text


def _cell(value: Any) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)


def _labels(key: Any) -> tuple[str, ...]:
    return tuple(map(str, key if isinstance(key, tuple) else (key,)))


def _csv_value(value: Any) -> object:
    # Significant digits, so that a small p-value survives and floating-point dust does not.
    return float(f"{value:.6g}") if isinstance(value, float) else escaping.spreadsheet(value)


def _dress(cell: Cell, parts: list[str], forms: tuple[str, ...]) -> str:
    (value, *extras), (bold, italic, *others) = parts, forms
    value = bold.format(value) if cell.bold else value
    value = italic.format(value) if cell.italic else value
    return value + "".join(form.format(extra) for form, extra in zip(others, extras, strict=True) if extra)


def _latex_span(text: str, width: int, align: str, font: str = "") -> str:
    return rf"\multicolumn{{{width}}}{{{align}}}{{{font}{escaping.latex(text)}}}"


def _latex_row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
