"""Finding a record, or a run, from the id that a person typed."""

import re

from rightful.core.errors import BadInput, suggest
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.journal import Journal
from rightful.ledger.checked_entries import erased
from rightful.ledger.view import View

_ID = re.compile(rf"<?(?:{SCHEME})?([0-9a-f]{{4,{TRANSACTION_DIGITS}}})(?:/(\w*))?>?", re.IGNORECASE)


def is_record_id(text: str) -> bool:
    """Whether a text names a record in full or short form, rather than being a name that somebody chose."""
    return re.fullmatch(rf"{SCHEME}.*|[0-9a-f]{{4,{TRANSACTION_DIGITS}}}/[A-Z][A-Za-z]+\d+", text) is not None


def locate(journal: Journal, text: str) -> tuple[list[Record], Record | None]:
    """The records of the run that an id names, and the one among them that it names, if it goes that far."""
    match = _ID.fullmatch(text.strip())
    if not match:
        message = f"{text!r} is not an id. One looks like 3fa9c1d27b/Action1; four or more of its digits will do."
        raise BadInput("bad-id", message)
    runs = journal.transactions_starting(match[1].lower(), limit=4)
    if len(runs) > 1:
        examples = ", ".join(run[:12] for run in runs)
        raise BadInput("ambiguous-id", f"Several ids start with {match[1]}, such as {examples}. Give more digits.")
    entry = journal.entry(runs[0]) if runs else None
    if entry is None:
        raise BadInput("unknown-id", f"No id in the store in {journal.location.name} starts with {match[1]}.")
    if entry.erased:
        raise erased(text.strip(), View(journal).erasure_of(entry))
    records = turtle.read(runs[0], entry.body.turtle)
    if not match[2]:
        return records, None
    name = match[2].lower()
    named = [r for r in records if r.iri.local.lower() == name] or [
        r for r in records if r.iri.local.lower().startswith(name) and not name[-1].isdigit()
    ]
    if len(named) != 1:
        hint = suggest(match[2], [record.iri.local for record in named or records])
        raise BadInput("unknown-id", f"The run {match[1]} has no single record named {match[2]}.{hint}")
    return records, named[0]
