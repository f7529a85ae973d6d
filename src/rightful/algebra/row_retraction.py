"""Retracting a row: one commit withdraws every purpose's copy of it, and records that the row itself is retracted.

No copy is overlooked. The commit waits for every other writer and then reads what they added, and a writer that comes
after it finds the retraction before its own rows are committed.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from rightful.algebra import commands, records, registry, state
from rightful.algebra.retracted_rows import RetractedRows
from rightful.algebra.row_copies import copies_among, copies_of
from rightful.algebra.row_identity import RowIdentity, entity_of, identity_of, is_row
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.journal.entries import Entry
from rightful.ledger.command import FIRST_REVISION, Command, salted_receipt, stored_revision
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.ledger.withdrawals import LATEST_WITHDRAWAL, retraction_command

_IDENTITY = re.compile(r"(?P<digest>[0-9a-f]{32})-(?P<ordinal>\d{1,18})")


def raw_data_behind(view: View, record: Record) -> Iri[records.RawData] | None:
    """Return the raw data of the row that a record is, as raw data or as its event. Any other record has none."""
    if not isinstance(record, records.RawData | records.Event) or not is_row(view.command_of(record.iri)):
        return None
    if isinstance(record, records.RawData):
        return record.iri
    return next(iter(record.was_derived_from), None)


@dataclass(frozen=True)
class StoredRow:
    """A row, reached by one of its copies."""

    session: Session
    raw: Iri[records.RawData]

    @staticmethod
    def behind(session: Session, record: Record) -> "StoredRow | None":
        """Return the row that a record is, as raw data or as its event."""
        raw = raw_data_behind(session.view(), record)
        if raw is None:
            return None
        return StoredRow(session, raw)

    def records(self) -> list[Iri]:
        """List its raw data under every purpose."""
        return list(copies_of(self.session.view(), self.raw))

    def retract(self, *, reason: str, by: str) -> list[Iri]:
        """Withdraw its raw data under every purpose, and list that. This writes."""
        return retract_row(self.session, self.raw, reason=reason, by=by)


def record_id(session: Session, id: str) -> str:
    """Return the id of a row's first copy, given the row's identity. Return any other id as it is."""
    match = _IDENTITY.fullmatch(id.strip())
    if match is None:
        return id
    identity = RowIdentity(match["digest"], int(match["ordinal"]))
    for copy in copies_among(session.journal().entries(), identity):
        return copy
    raise BadInput("unknown-id", f"No row in the store in {session.location.name} has the identity {identity}.")


def retract_row(session: Session, raw: Iri[records.RawData], *, reason: str, by: str) -> list[Iri]:
    """Withdraw every copy of a row, and list them. This writes."""
    journal = session.journal()
    # The search is the slow part, so it keeps no writer waiting.
    with journal.reading():
        searched = journal.cut()
        view = session.view()
        row = view.command_of(raw)
        copies = copies_of(view, raw)

    identity = identity_of(row)
    with journal.writing():
        journal.hold_all()
        copies += copies_among(journal.between(searched, journal.cut()), identity)
        view = session.view()
        now = session.now()
        of_row = commands.RETRACT_ROW.command(
            registry.RETRACTED + entity_of(row),
            {"row": str(identity), "reason": reason, "by": by},
            receipt=salted_receipt(now),
        )
        batch = [retraction_command(view.subject_of(copy), copy, reason=reason, by=by, now=now) for copy in copies]
        if str(identity) not in RetractedRows(view).by_identity:
            batch.insert(0, of_row)
        session.writer().submit(batch)
    return list(copies)


def extend_early_retractions(session: Session) -> None:
    """Carry each retraction of a row that release 0.1.0 made, for one purpose alone, to the others. This writes."""
    view = session.view()
    early = list(_early_retractions(view))
    if not early:
        return
    retracted = RetractedRows(view).by_identity
    for retraction in early:
        record = view.record(Iri(retraction.content["record"]))
        raw = raw_data_behind(view, record)
        if raw and str(identity_of(view.command_of(raw))) not in retracted:
            retract_row(session, raw, reason=retraction.content["reason"], by=retraction.content["by"])


def _early_retractions(view: View) -> Iterable[Command]:
    """Yield the retractions in the cases of the purposes that release 0.1.0 declared. No other can have one of its."""
    journal = view.journal
    assert journal
    keys = early_purposes(view)
    if not keys:
        return
    prefixes = tuple(f"{kind}{key}/" for key in keys for kind in (registry.CASES, registry.REFUSED))
    for name, _ in journal.state_everywhere(LATEST_WITHDRAWAL):
        if not name.startswith(prefixes):
            continue
        for entry in journal.entries_without_id(view.subject(name).key):
            command = Command.stored_in(entry.body)
            if command.kind == "retract":
                yield command


def early_purposes(view: View) -> list[str]:
    """List the purposes that release 0.1.0 declared, as NAME@VERSION."""
    assert view.journal
    return [key for key in registry.purpose_keys(view.journal) if _is_early(view, key)]


def _is_early(view: View, purpose_key: str) -> bool:
    assert view.journal
    declaration = state.PURPOSE.iri(view, registry.PURPOSES + purpose_key)
    entry: Entry | None = view.journal.entry(declaration.transaction) if declaration else None
    return entry is not None and stored_revision(entry.body) == FIRST_REVISION
