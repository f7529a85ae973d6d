"""A record's cone: everything that `(prov:wasDerivedFrom|prov:hadMember)+` reaches from it."""

from rightful.core.records import Record
from rightful.ledger.view import View


def cone(view: View, *roots: Record) -> list[Record]:
    """The roots and their cones, each record once and after all its grounds. A missing ground is an error."""
    seen, ordered = set(), []
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        record, expanded = pending.pop()
        if expanded:
            ordered.append(record)
        elif record.iri not in seen:
            seen.add(record.iri)
            pending.append((record, True))
            pending += [(view.record(iri), False) for iri in reversed(record.grounds) if iri not in seen]
    return ordered
