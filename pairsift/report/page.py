"""A page is one file, with no script and nothing to fetch. Every value in it is escaped."""

from typing import Any

import jinja2

from pairsift.report import charts

SUFFIXES = ((10**9, "B"), (10**6, "M"), (10**3, "k"))


def short(number: float) -> str:
    size, suffix = next((it for it in SUFFIXES if abs(number) >= it[0]), (1, ""))
    return f"{number / size:.4g}{suffix}"


def render(template: str, **values: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pairsift.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"short": short, "count": "{:,}".format, "share": "{:.1%}".format}
    return (
        environment.get_template(template).render(charts=charts, **values).encode(errors="replace")
    )
