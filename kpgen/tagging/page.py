"""The HTML report: one file that loads nothing, and runs no script but its own."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

import pandas as pd
from markupsafe import Markup

import kpgen
from kpgen.tagging import trends
from kpgen.tagging.drawing import colour, label, placed
from kpgen.tagging.highlight import TEMPLATES
from kpgen.tagging.phrase_map import PhraseMap

if TYPE_CHECKING:
    from kpgen.tagging.overview import Overview

TOP_PHRASES, TOP_CHANGES = 20, 10
FRAMES = {
    "wide": (960, 640),
    "narrow": (340, 620),
}  # the map's, in pixels: on a desk or on paper, and a phone
_SHADES = 8  # that the style sheet has
_BATCH = 500  # records in one element of the page


def parts(overview: Overview, phrase_map: PhraseMap) -> Iterator[str]:
    """The page in parts, so that its records never all lie in memory."""
    style, script = _source("report.css"), _source("search.js", "records.js", "report.js")
    style += "".join(f".c{n} {{ --c: {colour(n)}; }}\n" for n in phrase_map.phrases["cluster"].unique())
    changes, periods = overview.changes(), overview.periods()
    shown = {
        direction: rows.head(TOP_CHANGES) for direction, rows in changes.groupby("direction", sort=False)
    }
    clear = [phrase for name in ("rose", "fell") if name in shown for phrase in shown[name]["phrase"]]
    if len(clear) >= TOP_CHANGES:
        shown.pop("unclear", None)
    top = overview.top_phrases(TOP_PHRASES)
    records = overview.top_phrases(overview.phrases).set_index("phrase")["records"]
    others = records[clear].drop(top["phrase"], errors="ignore").to_dict()
    trend = overview.trend([*top["phrase"], *others], by="period")
    # On a root scale, the search term in most records leaves shades for the other phrases.
    trend["shade"] = (_SHADES * (trend["share"] / max(trend["share"].max(), 1)) ** 0.5).round()
    return TEMPLATES.get_template("report.html").generate(
        overview=overview,
        dates=trends.span(list(overview.years)) if overview.years else "",
        map=phrase_map,
        drawings={name: _drawing(phrase_map, *frame) for name, frame in FRAMES.items() if phrase_map},
        clusters=phrase_map.clusters().to_dict("records"),
        compared=changes.attrs,
        changes={direction: rows.to_dict("records") for direction, rows in shown.items()},
        reach=max((rows[["low", "high"]].abs().max(axis=None) for rows in shown.values()), default=1),
        top=top.to_dict("records"),
        others=others,
        periods=periods.to_dict("records") if len(periods) > 1 else [],
        empty_years=_empty_years(overview.years),
        trends={phrase: rows.to_dict("records") for phrase, rows in trend.groupby("phrase")},
        batches=_batches(overview.listing_as_json()),
        version=kpgen.__version__,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
    )


def _drawing(phrase_map: PhraseMap, width: int, height: int) -> dict[str, Any]:
    """Each phrase as a dot above its label, and the main links between those that fit."""
    phrases = phrase_map.phrases
    weight = (phrases["records"] / phrases["records"].max()) ** 0.5
    lines = [label(phrase).splitlines() for phrase in phrases["phrase"]]
    font, radius = 11 + 4 * weight, 2 + min(20, width / 30) * weight
    boxes = phrases.assign(
        y=-phrases["y"],  # it runs down a page
        lines=lines,
        font=font,
        radius=radius,
        width=(font * [max(map(_ems, own), default=1) for own in lines]).clip(2 * radius) + 6,
        height=2 * radius + 1.2 * font * list(map(len, lines)) + 6,
    )
    height = min(height, round(3.2 * (boxes["width"] * boxes["height"]).sum() / width) + 120)
    nodes = placed(boxes, width, height).sort_values("cluster", kind="stable")
    nodes["y"] += nodes["radius"] + 3 - nodes["height"] / 2
    at = pd.Series(range(len(nodes)), nodes["phrase"])
    links = phrase_map.main_links()
    links = links[links["source"].isin(at.index) & links["target"].isin(at.index)]
    return {
        "width": width,
        "height": height,
        "nodes": nodes.round(1).to_dict("records"),
        "links": list(zip(at[links["source"]], at[links["target"]], strict=True)),
    }


def _ems(line: str) -> float:
    """The most that a line is likely to take in a font that only the reader's browser knows."""
    return sum(
        0.36 if sign in " fijlrtI.,'-()" else 1 if sign in "mwMW…" or east_asian_width(sign) in "WF"
        else 0.64 if sign.isascii() and not sign.isupper() else 0.78
        for sign in line
    )  # fmt: skip


def _empty_years(years: dict[int, int]) -> list[str]:
    runs = groupby(range(min(years, default=0), max(years, default=0)), years.__contains__)
    return [trends.span(list(run)) for has_records, run in runs if not has_records]


def _batches(records: Iterator[str]) -> Iterator[Markup]:
    while batch := list(islice(records, _BATCH)):
        # Without a `<`, no text can end the element that holds it.
        yield Markup("[" + ",\n".join(batch).replace("<", r"\u003c") + "]")


def _source(*names: str) -> str:
    return "\n".join((files("kpgen.tagging") / "templates" / name).read_text("utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
