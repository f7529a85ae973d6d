"""Python's values as Oxigraph's terms, and a rule's results as Python's values."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import pyoxigraph as ox

from rightful.core.iris import Iri
from rightful.core.records import Scalar
from rightful.core.vocabulary import expand
from rightful.graph.turtle import value_of

_DATE_TIME = ox.NamedNode(expand("xsd:dateTime"))
_DECIMAL = ox.NamedNode(expand("xsd:decimal"))


def term_of(value: Any) -> ox.NamedNode | ox.Literal:
    """Give the term for a value of a record."""
    kind = type(value)
    if kind is Iri:
        return ox.NamedNode(value)
    if kind is datetime:
        return ox.Literal(value.isoformat(), datatype=_DATE_TIME)
    if kind is Decimal:
        return ox.Literal(f"{value:f}", datatype=_DECIMAL)
    return ox.Literal(value)


def python_value(term: object) -> Scalar | None:
    """Convert a rule's result. A time with no zone names no instant, and counts as an error."""
    if term is None:
        return None
    try:
        value = value_of(term)
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else None
    except (ValueError, OverflowError):  # SPARQL has times that Python has not, such as the year 0.
        return None
    return value
