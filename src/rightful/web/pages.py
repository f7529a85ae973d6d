"""Templates to HTML. Every value is escaped, and nothing that users wrote is ever marked as safe."""

import base64
import json
import re
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rightful.core.display import printable, short
from rightful.core.iris import SCHEME, Iri
from rightful.core.times import show_time
from rightful.graph.sparql.cells import cell

_TEMPLATES = Path(__file__).parent / "templates"
_STYLE = "".join(path.read_text("utf-8") for path in sorted(_TEMPLATES.glob("*.css")))
CONTENT_POLICY = (
    f"default-src 'none'; style-src 'sha256-{base64.b64encode(sha256(_STYLE.encode()).digest()).decode()}'; "
    "img-src data:; form-action 'self'; base-uri 'none'"
)


def _visible(value: Any) -> Any:
    """Characters that would reorder or hide text are shown as escapes. Lines and tabs are kept."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return "" if value is None else value
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in value.replace("\r\n", "\n").split("\n"))


def _when(moment: datetime) -> str:
    return show_time(moment.replace(microsecond=0))


def _term(name: str) -> str:
    """A property or a class in words. A name that a purpose declares is kept as it is."""
    prefix, _, local = name.rpartition(":")
    declared = prefix in ("field", "axis", "arg", "attr", "rel")
    return local if declared else re.sub("(?<=[a-z])(?=[A-Z])", " ", local).lower()


def address(iri: str) -> str:
    return f"/why/{Iri(iri).transaction}/{Iri(iri).local}"


_PAGES = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_visible,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.globals |= {"style": Markup(_STYLE), "content_policy": CONTENT_POLICY}
_PAGES.filters |= {
    "short": short,
    "when": _when,
    "cell": cell,
    "address": address,
    "term": _term,
    "json": lambda value, indent=None: json.dumps(value, ensure_ascii=False, indent=indent, default=str),
}
_PAGES.tests |= {
    "iri": lambda value: isinstance(value, Iri),
    "record": lambda value: isinstance(value, Iri) and value.startswith(SCHEME) and short(value) != value,
}


def render(template: str, **values: Any) -> str:
    return _PAGES.get_template(template).render(values)
