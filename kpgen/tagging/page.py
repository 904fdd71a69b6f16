"""The HTML report: one file that loads nothing, and runs no script but its own."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

import kpgen
from kpgen.tagging.templating import TEMPLATES, counted
from kpgen.tagging.years import ceiling, enough

if TYPE_CHECKING:
    from kpgen.tagging.overview import Overview

TOP_PHRASES = 20


def render(overview: "Overview") -> Iterator[str]:
    """The page in parts, so that its records never all lie in memory."""
    style, script = (
        (files("kpgen.tagging") / "templates" / name).read_text(encoding="utf-8")
        for name in ("report.css", "report.js")
    )
    trends = {phrase: _columns(years) for phrase, years in overview.trend(TOP_PHRASES).groupby("phrase")}
    years = next(iter(trends.values()), [])
    return TEMPLATES.get_template("report.html").generate(
        overview=overview,
        top=overview.top_phrases(TOP_PHRASES).to_dict("records"),
        trends=trends,
        years=years if len(years) > 1 else [],
        enough=enough(year["total"] for year in years),
        records=(record._asdict() for record in overview.listing()),
        version=kpgen.__version__,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
    )


def _columns(years: pd.DataFrame) -> list[dict[str, Any]]:
    """One phrase's years, each with a label and the height of its column in percent."""
    top = ceiling(years)
    return [
        year
        | {
            "height": min(100, round(100 * year["share"] / top)),
            "label": f"{year['year']}: {year['records']:,} of {counted(year['total'], 'record')} "
            f"({year['share']:.1f}%)",
        }
        for year in years.to_dict("records")
    ]


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
