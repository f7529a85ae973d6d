"""The cases that bear on a case: those under any version of its purpose, of its entity or one merged with that.

Each version lists the others on its own subject, and each entity its merges. Every event reads those two subjects
anyway, so a purpose with one version, in a store with no merge, reads and stores nothing for this.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rightful.algebra import commands, records, state
from rightful.algebra.merges import Joined, joined_to
from rightful.algebra.registry import PURPOSES, case_subject, declared
from rightful.core.iris import Iri
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.ledger.withdrawals import Withdrawals


class RelatedCase(NamedTuple):
    """Another case, from which state carries over."""

    purpose: str
    """NAME@VERSION."""
    entity: str
    merges: tuple[Iri[records.EntityMerge], ...] = ()
    """The merges that lie between its entity and the other case's."""
    only_during: tuple[datetime, datetime] | None = None
    """If one of those was retracted, when it stood. Only what was emitted or denied then still binds."""

    def binds_by(self, view: View, record: Iri) -> bool:
        """Say whether one of its emissions or denials binds the other case."""
        if self.only_during is None:
            return True
        merged_at, parted_at = self.only_during
        return merged_at <= datetime.fromisoformat(view.command_of(record).receipt["received"]) <= parted_at

    @property
    def subject(self) -> str:
        """The name of its subject."""
        return case_subject(self.purpose, self.entity)


def relate_versions(transaction: Transaction[commands.RelateVersionsContent]) -> None:
    """Write, on the subject of a version of a purpose, the other versions that it does not list yet."""
    new_versions: dict[str, Iri[records.Purpose]] = {}
    for key in transaction.command.content["versions"]:
        if state.other_version(key).iri(transaction) is None:
            iri = declared(transaction, key).iri
            assert iri, "a stored purpose knows its IRI"
            new_versions[key] = Iri(iri)
    if not new_versions:
        return
    transaction.mint(records.CrossReference(refers_to=tuple(new_versions.values())))
    for key, version in new_versions.items():
        state.other_version(key).write(transaction, version)


def related_cases(
    source: Transaction | View, purpose_key: str, entity: str, *, versions: Sequence[str] = ()
) -> list[RelatedCase]:
    """List the related cases that have had an event. A transaction calls this before it mints anything.

    `versions` are further versions of the purpose, for a store of 0.1.0, in which they may not list each other yet.
    """
    keys = sorted({purpose_key, *state.other_versions(source, PURPOSES + purpose_key), *versions})
    related = []
    for joined in (Joined(entity), *joined_to(source, entity)):
        for key in keys:
            if key == purpose_key and joined.name == entity:
                continue
            case = RelatedCase(purpose=key, entity=joined.name, merges=joined.merges, only_during=joined.only_during)
            if state.CONTEXT.iri(source, case.subject):
                # Making this reads the subjects on which that case's live state rests.
                Withdrawals(source, case.subject)
                related.append(case)
    return related
