"""What follows from an entry of memory, for queries and exports.

A revision matters to what rests on the revised belief, but not to what lies behind testimony. A path in SPARQL cannot
stop at a class of record, so the links along which it may go have a property of their own.
"""

from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.ledger.view import View
from rightful.memory import records

_RELIES_ON = "mem:reliesOn"


def derive(entry: Entry, view: View) -> str:
    """Return the statements that each of memory's records, other than testimony, relies on its grounds."""
    if not turtle.mints_with_prefix(entry.body.turtle, "mem"):
        return ""
    lines = []
    for record in turtle.read(entry.header.transaction, entry.body.turtle):
        if isinstance(record, records.BranchRecord) and not isinstance(record, records.Testimony):
            lines += [f"<{record.iri}> {_RELIES_ON} <{ground}> .\n" for ground in record.grounds]
    return "".join(lines)
