"""What has since ended a record of this module. It has revocations of its own, beside the ledger's withdrawals."""

from rightful.contracts.grants import revocation
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.ledger.view import View


def ending(view: View, record: Record) -> Record | None:
    """A grant's revocation, the step that revoked an artifact, or the delisting of a provider or environment."""
    match record.type:
        case "con:Grant":
            return revocation(view, record)
        case "con:Listing":
            steps = view.records(view.state(view.subject_of(record.iri), f"steps/{record['con:reference']}").values())
            return next((step for step in steps if step["core:name"] == "revoked"), None)
        case "con:Enlistment" if view.journal:  # A delisting only empties a slot, so look through the subject's runs.
            subject = view.subject(view.subject_of(record.iri))
            if record.iri not in view.state(subject.name, record["con:kind"]).values():
                for version in range(subject.version, 0, -1):
                    entry = view.journal.entry_by_version(subject.key, version)
                    if entry and f";con:ends <{record.iri}>" in entry.body.turtle:
                        found = turtle.read(entry.header.transaction, entry.body.turtle)
                        return next(each for each in found if each.get("con:ends") == record.iri)
    return None
