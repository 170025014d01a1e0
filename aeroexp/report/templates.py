"""The HTML templates. Everything that they are given is escaped."""

from collections.abc import Callable
from functools import cache

import jinja2


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("aeroexp.report", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template(name)


def macro(name: str) -> Callable[..., str]:
    return getattr(template("table.html").module, name)
