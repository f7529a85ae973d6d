"""Finding a record, or a transaction, from the id that a person typed. An id that fits several is refused."""

import re
from collections.abc import Collection
from typing import NamedTuple

from rightful.core.errors import BadInput, Erased, suggest
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, TRANSACTION_NAME, Iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger import implied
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
    digits, name = _parse(journal, text)
    entry = _only_entry_starting(journal, digits)
    if entry.erased:
        raise erased(text.strip(), View(journal).erasure_of(entry))
    records = implied.completed(turtle.read(entry.header.transaction, entry.body.turtle))
    if not name or name == TRANSACTION_NAME:
        return Located(records, named=None)

    by_iri = {record.iri: record for record in records}
    candidates = _named(by_iri, name.lower())
    if len(candidates) != 1:
        hint = suggest(name, [iri.local for iri in candidates or by_iri])
        raise BadInput("unknown-id", f"The transaction {digits} has no single record named {name}.{hint}")
    return Located(records, named=by_iri[candidates[0]])


def locate_erased(journal: Journal, text: str) -> Iri | None:
    """Find the erased record that an id names, among those that other entries cited. Only their IRIs are left.

    Returns:
        None if its entry was not erased.

    Raises:
        BadInput: The text is not an id, or it fits no transaction or several.
        Erased: It fits no single record that was cited.
    """
    digits, name = _parse(journal, text)
    entry = _only_entry_starting(journal, digits)
    if not entry.erased:
        return None
    erasure = View(journal).erasure_of(entry)
    cited = [iri for iri in erasure.core_erased if iri.transaction == entry.header.transaction]
    candidates = cited
    if name and name != TRANSACTION_NAME:
        candidates = _named(cited, name.lower())
    if len(candidates) == 1:
        return candidates[0]

    advice = "`rightful query on-withdrawn` lists the actions and calls that rest on what was erased."
    if cited:
        advice = f"Name a record of its entry that is still cited: {', '.join(iri.short for iri in cited)}."
    raise Erased("erased", f"{erased(text.strip(), erasure)}\n{advice}", erasure=erasure.iri)


def _parse(journal: Journal, text: str) -> tuple[str, str | None]:
    """Split an id into the digits of its transaction and the name of its record, if it has one."""
    match = _TYPED_ID.fullmatch(_id_of_load(journal, text.strip()) or text.strip())
    if not match:
        message = f"{text!r} is not an id. One looks like 3fa9c1d27b/Action1; four or more of its digits will do."
        raise BadInput("bad-id", message)
    return match["digits"], match["name"]


def _id_of_load(journal: Journal, text: str) -> str | None:
    """Give the id of the load that a text names as NAME@VERSION, if it does."""
    name, at, version = text.rpartition("@")
    if not (name and at):
        return None
    versions = loads.versions_of(View(journal), loads.subject_of(name))
    if not versions:
        message = (
            f"No load named {name!r} is in the store. See `rightful loads`. If it was erased, its name went with it:"
            " `rightful query on-withdrawn` gives its id, with the actions and calls that rest on it."
        )
        raise BadInput("unknown-id", message)
    if version not in versions:
        raise BadInput("unknown-id", f"{name} has no version {version!r}. See `rightful loads`.")
    return versions[version]


def _only_entry_starting(journal: Journal, digits: str) -> Entry:
    transactions = journal.transactions_starting(digits.lower(), limit=_EXAMPLES)
    if len(transactions) > 1:
        examples = ", ".join(transaction[:12] for transaction in transactions)
        raise BadInput("ambiguous-id", f"Several ids start with {digits}, such as {examples}. Give more digits.")
    entry = journal.entry(transactions[0]) if transactions else None
    if entry is None:
        raise BadInput("unknown-id", f"No id in the store in {journal.location.name} starts with {digits}.")
    return entry


def _named(iris: Collection[Iri], name: str) -> list[Iri]:
    """List the IRIs that have a name in lower case, or else those whose names start with it."""
    exact = [iri for iri in iris if iri.local.lower() == name]
    # `Signal1` must not be taken for the start of `Signal12`.
    if exact or name[-1].isdigit():
        return exact
    return [iri for iri in iris if iri.local.lower().startswith(name)]
