"""Finding every copy of a row in the journal. Nothing is stored for this, so it works on any release's entries."""

from collections.abc import Iterable, Iterator

from rightful.algebra import records, registry
from rightful.algebra.merges import joined_to
from rightful.algebra.row_identity import RowIdentity, entity_of, identity_of, is_row, texts_of_row
from rightful.core.iris import Iri
from rightful.journal.entries import Entry, Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.present import minted
from rightful.ledger.view import View


def raw_data_in(entry: Entry) -> Iri[records.RawData]:
    """Return the raw data of an entry that stores a row."""
    return minted(entry, records.RawData)[0]


def entries_of(journal: Journal, subject: Subject) -> Iterator[Entry]:
    """Yield the entries of one subject, in order."""
    for version in range(1, subject.version + 1):
        if entry := journal.entry_by_version(subject.key, version):
            yield entry


def copies_among(entries: Iterable[Entry], identity: RowIdentity) -> Iterator[Iri[records.RawData]]:
    """Yield the raw data of each of these entries that stores the row which has an identity."""
    for entry in entries:
        command = Command.stored_in(entry.body)
        if is_row(command) and identity_of(command) == identity:
            yield raw_data_in(entry)


def copies_of(view: View, raw: Iri[records.RawData]) -> list[Iri[records.RawData]]:
    """List every copy of a row, evaluated or refused, starting with this one."""
    assert view.journal
    row = view.command_of(raw)
    identity = identity_of(row)
    copies = [raw]
    for subject in _subjects_that_may_have(view, row):
        copies += copies_among(entries_of(view.journal, subject), identity)
    return list(dict.fromkeys(copies))


def _subjects_that_may_have(view: View, row: Command) -> Iterator[Subject]:
    """Yield the subjects in which a row may be stored again, so that other entities' rows need not be read."""
    journal = view.journal
    assert journal
    names = {entity_of(row), *texts_of_row(row.receipt)}
    names.update([entity.name for name in names if (entity := _entity_named(view, name))])
    names.update([joined.name for name in filter(_can_be_name, names) for joined in joined_to(view, name)])
    for key in registry.purpose_keys(journal):
        yield from journal.subjects(f"{registry.REFUSED}{key}/")
        if registry.declared(view, key).entity_iri:
            # Which entity a value named depends on the loads of its time.
            cases = journal.subjects(registry.case_subject(key, ""))
        else:
            cases = [view.subject(registry.case_subject(key, name)) for name in sorted(filter(_can_be_name, names))]
        yield from (case for case in cases if case.name != row.subject)


def _can_be_name(text: str) -> bool:
    return registry.is_identifier(text) and "\0" not in text


def _entity_named(view: View, text: str) -> records.Entity | None:
    if not _can_be_name(text):
        return None
    return registry.registered_as(view, text)
