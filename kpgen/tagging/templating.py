"""The HTML templates, in which every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def counted(number: int, noun: str = "") -> str:
    """`1 record`, `5,000 records`, or with no noun `5,000`."""
    return f"{number:,} {noun}{'s' * (number != 1)}" if noun else f"{number:,}"


TEMPLATES = Environment(
    loader=PackageLoader("kpgen.tagging"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["counted"] = counted
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
