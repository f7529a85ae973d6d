"""Renders templates as HTML. Every value is escaped, and nothing that users wrote is ever marked as safe."""

import base64
import re
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rightful.core.display import printable, short
from rightful.core.iris import SCHEME, Iri
from rightful.core.readable_json import readable_json, show_json
from rightful.core.times import show_to_the_second
from rightful.graph.sparql.cells import cell

_TEMPLATES = Path(__file__).parent / "templates"
_STYLE = "".join(path.read_text("utf-8") for path in sorted(_TEMPLATES.glob("*.css")))
_STYLE_HASH = base64.b64encode(sha256(_STYLE.encode()).digest()).decode()
CONTENT_POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; form-action 'self'; base-uri 'none'"
)
"""A page may use its own style sheet, which is inside it, and may load nothing."""

_DECLARED_PREFIXES = ("field", "axis", "arg", "attr", "rel")
_INSIDE_CAMEL_CASE = re.compile("(?<=[a-z])(?=[A-Z])")


def render(template: str, **values: Any) -> str:
    """Fill in a template. To use a value that was not given is an error."""
    return _ENVIRONMENT.get_template(template).render(values)


def address(iri: str, section: str = "why") -> str:
    """Return the path of a record's page. A request has one under `approvals` too."""
    record = Iri(iri)
    return f"/{section}/{record.transaction}/{record.local}"


def conversation_address(name: str, record: str | None = None) -> str:
    """Return the address of a conversation's timeline, or of a record's place in it.

    The name is a parameter, since a browser would tidy its slashes and dots out of a path.
    """
    timeline = f"/conversations/timeline?id={quote(name, safe='')}"
    if record is None:
        return timeline
    anchor = anchor_of(Iri(record))
    return f"{timeline}&at={anchor}#{anchor}"


def anchor_of(record: Iri) -> str:
    """Name a record's place in a timeline. That is its entry's, unless the entry holds a whole transcript."""
    if record.kind.startswith("Recorded"):
        return f"{record.transaction}/{record.local}"
    return record.transaction


def _make_visible(value: object) -> object:
    """Show as escapes the characters that would reorder or hide text. Lines and tabs are kept."""
    if value is None:
        return ""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    lines = []
    for line in value.replace("\r\n", "\n").split("\n"):
        lines.append("\t".join(printable(part) for part in line.split("\t")))
    return "\n".join(lines)


def _term_in_words(term: str) -> str:
    """Turn `alg:validUntil` into `valid until`. A name that a purpose declares is kept as it is."""
    prefix, _, local = term.rpartition(":")
    if prefix in _DECLARED_PREFIXES:
        return local
    return _INSIDE_CAMEL_CASE.sub(" ", local).lower()


def _is_iri(value: object) -> bool:
    return isinstance(value, Iri)


def _is_record_iri(value: object) -> bool:
    """Say whether a value refers to a record, and so has a page. A query can also give other IRIs."""
    return isinstance(value, Iri) and value.startswith(SCHEME) and short(value) != value


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_make_visible,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals |= {"style": Markup(_STYLE), "content_policy": CONTENT_POLICY}
_ENVIRONMENT.filters |= {
    "short": short,
    "when": show_to_the_second,
    "cell": cell,
    "address": address,
    "iri": Iri,
    "conversation_address": conversation_address,
    "term": _term_in_words,
    "json": show_json,
    "readable": readable_json,
}
_ENVIRONMENT.tests |= {"iri": _is_iri, "record": _is_record_iri}
