"""How this module's records end, beside the ledger's withdrawals: they are revoked, or they expire."""

from datetime import datetime

from rightful.contracts import records, state
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.ledger.view import View
from rightful.provenance.validity import Rules


class _ContractRules(Rules):
    def revocation_of(self, view: View, record: Record) -> Record | None:
        """Return a grant's revocation, the step that revoked an artifact, or the delisting of an enlistment."""
        match record:
            case records.Grant():
                return state.revocation(view, record)
            case records.Listing():
                return _revoking_step(view, record)
            case records.Enlistment():
                return _delisting(view, record)
        return None

    def valid_until(self, view: View, record: Record) -> datetime | None:
        """Return the end of a grant or of a binding."""
        if isinstance(record, records.Grant | records.Binding):
            return record.valid_until
        return None


RULES: Rules = _ContractRules()


def _revoking_step(view: View, listing: records.Listing) -> records.Step | None:
    for step in state.steps(view, listing.reference):
        if step.name == "revoked":
            return step
    return None


def _delisting(view: View, enlistment: records.Enlistment) -> records.Delisting | None:
    if view.journal is None:
        return None
    current = state.enlistment(view, enlistment.kind, enlistment.name)
    if current and current.iri == enlistment.iri:
        return None
    subject = view.subject(state.PROVIDERS)
    # A delisting only empties a slot, so it has to be looked for among the subject's entries.
    for version in range(subject.version, 0, -1):
        entry = view.journal.entry_by_version(subject.key, version)
        if entry is None or f";con:ends <{enlistment.iri}>" not in entry.body.turtle:
            continue
        for record in turtle.read(entry.header.transaction, entry.body.turtle):
            if isinstance(record, records.Delisting) and record.ends == enlistment.iri:
                return record
    return None
