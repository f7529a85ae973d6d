"""Finds what came of a call, an action, a request or an answer: the later records that refer to it.

The journal has no table of all references. But such a record is on the same subject, or rests on the one that it refers
to, or was committed together with one of those. So only these entries are read, and never the index.
"""

from collections.abc import Iterator
from typing import NamedTuple

from rightful.algebra import records as algebra
from rightful.algebra.approvals import REQUESTS, read_request, slot_of
from rightful.algebra.outline import purpose_of
from rightful.core.iris import SCHEME, Iri
from rightful.core.records import Record
from rightful.gate import records as gate
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.ledger.records import Approval
from rightful.ledger.view import View
from rightful.provenance.approvals import fates

_FOLLOWED_UP = (gate.Judgement, gate.Attempt, gate.Confirmation, algebra.Action, algebra.Request, Approval)
_DIRECT_TERMS = {"core:answers", "gate:judgement", "gate:attempt", "alg:retracts", "alg:approval"}
_MAX_SET_GOING = 32
"""How far past an attempt's entry its marks and charges are sought. They follow it directly, on other subjects."""


class _Reference(NamedTuple):
    """A record that refers to another. They sort in the order of commit."""

    position: int
    line_number: int
    source: Iri
    term: str


def followups_of(view: View, record: Record) -> list[Record]:
    """List the answers, attempts, outcomes and decisions that came of a record, in the order of commit."""
    # Only a hold that waits for somebody can be answered.
    if not isinstance(record, _FOLLOWED_UP) and not (isinstance(record, algebra.Hold) and record.role):
        return []
    found = set()
    for reference in _references_to(view, record):
        if reference.term in _DIRECT_TERMS:
            found.add(reference)
        found.update(_decisions_through(view, reference))
        if reference.term == "prov:used" and reference.source.kind == "Attempt":
            found.add(reference)
            reports = _references_to(view, view.record(reference.source))
            found.update(report for report in reports if report.term == "gate:attempt")
        if reference.term == "core:answers":
            for use in _references_to(view, view.record(reference.source)):
                if use.term == "alg:approval":
                    found.add(use)
                found.update(_decisions_through(view, use))
    return view.records(dict.fromkeys(reference.source for reference in sorted(found)))


def _decisions_through(view: View, reference: _Reference) -> list[_Reference]:
    """If a reference is a clause's, list those of the judgement that rests on the clause."""
    if reference.source.kind != "Clause" or reference.term not in ("prov:wasDerivedFrom", "prov:wasInfluencedBy"):
        return []
    entry = _entry_of(view, reference.source)
    return [use for use in _references_in(entry, reference.source) if use.term == "prov:wasDerivedFrom"]


def _references_to(view: View, record: Record) -> set[_Reference]:
    journal = view.journal
    assert journal
    own_entry = _entry_of(view, record.iri)
    entries = [own_entry]
    entries += [entry for entry in _later_entries(view, record) if record.iri in entry.body.turtle]
    if isinstance(record, gate.Attempt):
        for cause in list(entries):
            entries += journal.entries(after=cause.position, until=cause.position + _MAX_SET_GOING)
    for position in journal.dependants(own_entry.position):
        entries += journal.entries(after=position - 1, until=position)
    return {reference for entry in entries for reference in _references_in(entry, record.iri)}


def _later_entries(view: View, record: Record) -> Iterator[Entry]:
    """Yield the later entries of a record's subject that can follow it up. A case may have millions of others."""
    if isinstance(record, algebra.Action):
        if not any(action.retracts == record.name for action in purpose_of(view, record).actions.values()):
            return
    elif isinstance(record, Approval) and isinstance(view.record(record.answers), algebra.Request):
        return  # It was used at once.
    slot = slot_of(read_request(view, record.iri)) if isinstance(record, algebra.Request | algebra.Hold) else None
    for entry in fates.entries_after(view, record.iri):
        yield entry
        if slot is not None and fates.changes_slot(entry, group=REQUESTS.open_group, slot=slot):
            return  # The request is closed.


def _references_in(entry: Entry, target: Iri) -> Iterator[_Reference]:
    transaction = entry.header.transaction
    written = f"<{target.local}>" if target.transaction == transaction else f"<{target}>"
    for number, line in enumerate(entry.body.turtle.split("\n")):
        if written not in line:
            continue
        source: Iri = Iri(f"{SCHEME}{transaction}/{turtle.name_on(line)}")
        for term, value in turtle.values_on(line).items():
            if written in value:
                yield _Reference(position=entry.position, line_number=number, source=source, term=term)


def _entry_of(view: View, iri: Iri) -> Entry:
    assert view.journal
    entry = view.journal.entry(iri.transaction)
    assert entry
    return entry
