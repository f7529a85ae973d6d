"""Reading an entry that a decision may rest on, and the errors for one that is damaged, missing or erased.

An entry is checked against its digests whenever it is read here, so a damaged record is never believed.
"""

from typing import TYPE_CHECKING

from rightful.core.errors import Damaged, Erased, StorageFailure
from rightful.core.times import show_time
from rightful.journal.entries import COVERED, ERASURES, Entry, Subject, entry_name
from rightful.journal.journal import RESTORE, Journal
from rightful.ledger.cache import Cache

if TYPE_CHECKING:
    from rightful.ledger.records import Erasure


def checked_entry(journal: Journal, transaction: str, cache: Cache | None = None) -> Entry:
    """Read an entry that is as it was written, or as an erasure left it.

    It is always read from the journal. With a cache, bytes that have just matched their digests are not checked again.

    Raises:
        Damaged: The entry is missing, unreadable or blank, or does not match its digests.
    """
    row = journal.entry_row(transaction)
    if row is None:
        raise missing_entry(transaction)
    if cache and (known := cache.entry_stored_as(transaction, row)):
        return known
    try:
        entry, secret = journal.entry_and_secret(row)
    except StorageFailure as error:
        position = error.fields["position"]
        raise _damaged(error.code, position=position, transaction=transaction, how="it cannot be read") from error

    if entry.erased:
        # An erasure of a whole subject takes its secret together with its bodies.
        if secret != b"" and not _is_covered(journal, entry_name(entry.header.subject, entry.header.version)):
            how = "its content is gone, and no erasure covers it"
            raise _damaged("missing-record", position=entry.position, transaction=transaction, how=how)
    elif entry.redacted and isinstance(secret, bytes):
        subject = Subject(name="", key=entry.header.subject, secret=secret)
        if not _is_covered(journal, entry.body.remainder_digest(subject, transaction)):
            raise uncovered(transaction)
    elif not _matches_digests(entry, secret):
        how = "it does not match its digests"
        raise _damaged("damaged-entry", position=entry.position, transaction=transaction, how=how)
    elif cache:
        cache.keep_entry(row, entry)
    return entry


def _matches_digests(entry: Entry, secret: bytes | None) -> bool:
    if not isinstance(secret, bytes):
        return False
    header = entry.header
    subject = Subject(name="", key=header.subject, secret=secret)
    return entry.body.digests(subject) == (header.command_digest, header.result_digest)


def _is_covered(journal: Journal, name: str) -> bool:
    """Say whether an erasure has the name of a lone entry, or the digest of a remainder."""
    erasures = journal.subject(ERASURES)
    if erasures is None:
        return False
    return journal.slot(erasures.key, COVERED, name) is not None


def _damaged(code: str, *, position: object, transaction: str, how: str) -> Damaged:
    message = f"Entry {position} ({transaction[:10]}) is damaged: {how}. {RESTORE}"
    return Damaged(code, message, position=position, run=transaction)


def missing(what: str) -> Damaged:
    """Make the error for a record that is cited and is not in the store."""
    return Damaged("missing-record", f"{what} is cited but is not in the store. {RESTORE}", record=what)


def missing_entry(transaction: str) -> Damaged:
    """Make the error for an entry that is cited and is not in the store."""
    return missing(f"The entry {transaction[:10]}")


def uncovered(transaction: str) -> StorageFailure:
    """Make the error for a blank entry, or a remainder, that no erasure covers yet.

    It is not `Damaged`, on which a handler may decide, since a replay meets erased entries before their erasure.
    """
    message = f"The content of the entry {transaction[:10]} is gone, and no erasure covers it. Run `rightful verify`."
    return StorageFailure("missing-record", message, run=transaction)


def erased(what: str, erasure: "Erasure") -> Erased:
    """Make the error that says who erased something, when and why."""
    when = show_time(erasure.generated_at_time)
    message = f"{what} was erased by {erasure.by}, {when}: {erasure.description}  [{erasure.iri.short}]"
    return Erased("erased", message, erasure=erasure.iri)
