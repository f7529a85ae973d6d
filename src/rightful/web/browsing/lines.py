"""Any record in one line of a page. A line reads no cone, so a page may show thousands."""

from dataclasses import dataclass

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.view import View
from rightful.provenance import describers


@dataclass(frozen=True)
class Line:
    """A record's label and text, with the id that a page links them to."""

    id: Iri
    label: str
    text: str


def line_of(view: View, record: Record) -> Line:
    """Describe a record for a page, in the words of its own module."""
    label, text = describers.line_of(view, record)
    return Line(id=record.iri, label=label, text=without_id(text, record.iri))


def without_id(text: str, iri: str | None) -> str:
    """Take a record's id out of its line. A terminal needs it there, but a page has a link."""
    if not iri:
        return text
    shown_id = f"[{Iri(iri).short}]"
    return text.replace(f"  {shown_id}", "").removeprefix(shown_id).strip()
