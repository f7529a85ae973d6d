"""Finding a record, or a transaction, from the id that a person typed. An id that fits several is refused."""

import re
from typing import NamedTuple

from rightful.core.errors import BadInput, suggest
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, TRANSACTION_NAME
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.checked_entries import erased
from rightful.ledger.loads import commands as loads
from rightful.ledger.view import View

_DIGITS = rf"[0-9a-f]{{4,{TRANSACTION_DIGITS}}}"
_TYPED_ID = re.compile(rf"<?(?:{SCHEME})?(?P<digits>{_DIGITS})(?:/(?P<name>\w*))?>?", re.IGNORECASE)
_EXAMPLES = 4


class Located(NamedTuple):
    """What an id names."""

    records: list[Record]
    """All the records of its transaction."""
    named: Record | None
    """The one that it names, if the id goes that far."""


def is_record_id(text: str) -> bool:
    """Say whether a text names a record in full or short form, rather than being a name that somebody chose."""
    return re.fullmatch(rf"{SCHEME}.*|{_DIGITS}/[A-Z][A-Za-z]+\d+", text) is not None


def locate(journal: Journal, text: str) -> Located:
    """Find what an id names. It may be a whole IRI, or as little as `3fa9/act` or `3fa9`, or a load's NAME@VERSION.

    Raises:
        BadInput: The text is not an id, or it fits nothing, or it fits several transactions or records.
        Erased: Its entry was erased.
    """
    match = _TYPED_ID.fullmatch(_id_of_load(journal, text.strip()) or text.strip())
    if not match:
        message = f"{text!r} is not an id. One looks like 3fa9c1d27b/Action1; four or more of its digits will do."
        raise BadInput("bad-id", message)
    digits = match["digits"]
    name = match["name"]

    entry = _only_entry_starting(journal, digits)
    if entry.erased:
        raise erased(text.strip(), View(journal).erasure_of(entry))
    records = turtle.read(entry.header.transaction, entry.body.turtle)
    if not name or name == TRANSACTION_NAME:
        return Located(records, named=None)

    candidates = _records_named(records, name.lower())
    if len(candidates) != 1:
        hint = suggest(name, [record.iri.local for record in candidates or records])
        raise BadInput("unknown-id", f"The transaction {digits} has no single record named {name}.{hint}")
    return Located(records, named=candidates[0])


def _id_of_load(journal: Journal, text: str) -> str | None:
    """Give the id of the load that a text names as NAME@VERSION, if it does."""
    name, at, version = text.rpartition("@")
    if not at:
        return None
    versions = loads.versions_of(View(journal), loads.subject_of(name))
    if versions and version not in versions:
        raise BadInput("unknown-id", f"{name} has no version {version!r}. See `rightful loads`.")
    return versions.get(version)


def _only_entry_starting(journal: Journal, digits: str) -> Entry:
    transactions = journal.transactions_starting(digits.lower(), limit=_EXAMPLES)
    if len(transactions) > 1:
        examples = ", ".join(transaction[:12] for transaction in transactions)
        raise BadInput("ambiguous-id", f"Several ids start with {digits}, such as {examples}. Give more digits.")
    entry = journal.entry(transactions[0]) if transactions else None
    if entry is None:
        raise BadInput("unknown-id", f"No id in the store in {journal.location.name} starts with {digits}.")
    return entry


def _records_named(records: list[Record], name: str) -> list[Record]:
    """List the records that have a name in lower case, or else those whose names start with it."""
    exact = [record for record in records if record.iri.local.lower() == name]
    # `Signal1` must not be taken for the start of `Signal12`.
    if exact or name[-1].isdigit():
        return exact
    return [record for record in records if record.iri.local.lower().startswith(name)]
