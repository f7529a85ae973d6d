"""Refuses a parameter that names nothing, since the query would give no rows, and that reads as "all clear".

The index is asked, and not the journal, so that what a load or a joined file holds counts too.
"""

from collections.abc import Callable, Iterable

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.display import short
from rightful.core.errors import BadInput, suggest_if_close
from rightful.graph.sparql import library
from rightful.graph.sparql.parameters import QueryParameter
from rightful.graph.turtle import term_of
from rightful.ledger.index.messages import Answer, Request
from rightful.ledger.index.reads import declared_reads

_MAX_CANDIDATES = 5000
_MAX_QUOTED = 140


def require_named(parameters: Iterable[QueryParameter], request: Request, ask: Callable[[Request], Answer]) -> None:
    """Raise BadInput unless the store has all that a request's parameters name. A default is taken on trust."""
    for parameter in parameters:
        term = request.terms.get(parameter.name)  # An optional one may have none.
        if parameter.names is None or term is None:
            continue
        value: str = term_of(term).value
        if value == parameter.default:
            continue
        text = library.find(resources.QUERIES / "names" / f"{parameter.names}.rq").text
        lookup = request._replace(text=text, written=None, terms={"name": term}, max_rows=1)
        if value and ask(lookup).rows:
            continue
        if request.reads:
            # Only records that the question does not read may have the name.
            lookup = lookup._replace(reads=declared_reads(text, lookup.terms))
            if value and ask(lookup).rows:
                continue

        if parameter.kind == "iri":
            value = short(value)
            hint = ""
        else:
            listing = lookup._replace(terms={"name": str(ox.Literal(""))}, max_rows=_MAX_CANDIDATES)
            hint = suggest_if_close(value[:_MAX_QUOTED], _candidates(ask(listing)))
        message = f"${parameter.name}: the store has no {parameter.names} {value[:_MAX_QUOTED]!r}.{hint}"
        raise BadInput(f"unknown-{parameter.names}", message, parameter=parameter.name)


def _candidates(listing: Answer) -> list[str]:
    return [str(known) for _, known in listing.rows]
