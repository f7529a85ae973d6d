"""Starting an actor, forking one of its branches, and revising its orientation.

A branch is made once. The same operation again is a duplicate, and any other on that name is a conflict.
"""

from typing import TypedDict

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger.transaction import Transaction
from rightful.memory import operations, records, slots
from rightful.memory.branches import MAIN, MAX_FORKS, Branch, actor_of, full_name, short_name, written_by
from rightful.memory.commands import OperationContent
from rightful.memory.operations import Inadmissible, digest_of, identity_of
from rightful.memory.transitions import orientation_of, read_operation, steward_approval


def open_branch(
    transaction: Transaction,
    *,
    actor: Iri[records.Actor],
    digest: str,
    fork_of: Iri[records.Branch] | None = None,
    forked_at: int | None = None,
    origin: str | None = None,
) -> Branch:
    """Mint the record of the branch to which a transaction writes, and return that branch."""
    name = written_by(transaction)
    record = records.Branch(
        name=name,
        generated_at_time=transaction.received,
        actor=actor,
        digest=digest,
        fork_of=fork_of,
        forked_at=forked_at,
        origin=origin,
    )
    slots.set_branch(transaction, transaction.mint(record))
    return Branch(transaction, name)


def _is_already_made(transaction: Transaction, operation: operations.Operation) -> bool:
    """Say whether this very operation has made the transaction's branch. If another did, that is a conflict."""
    iri = slots.branch_of(transaction, transaction.subject.name)
    if iri is None:
        return False
    known = transaction.record(iri)
    if known.digest != digest_of(operation):
        raise Inadmissible("conflict", f"The branch {known.name} already exists, and was made otherwise.")
    return True


class _OrientationFields(TypedDict):
    purpose: str
    commitment: tuple[str, ...]
    attention: str | None
    uncertainty: str | None
    disagreement: str | None


def _orientation_fields(operation: operations.Init) -> _OrientationFields:
    return _OrientationFields(
        purpose=operation.purpose,
        commitment=operation.commitments,
        attention=operation.voice.attention,
        uncertainty=operation.voice.uncertainty,
        disagreement=operation.voice.disagreement,
    )


def init(transaction: Transaction[OperationContent]) -> None:
    """Mint an actor, its main branch and its first orientation."""
    operation = read_operation(transaction, operations.Init)
    name = written_by(transaction)
    actor_name = actor_of(name)
    if short_name(name) != MAIN:
        raise BadInput("bad-branch", f"An actor starts on {actor_name}/{MAIN}. Fork any other branch from there.")
    if _is_already_made(transaction, operation):
        return
    actor = transaction.mint(records.Actor(name=actor_name))
    branch = open_branch(transaction, actor=actor.iri, digest=digest_of(operation))
    branch.add(
        records.Orientation(**branch.stamp(), **identity_of(operation), **_orientation_fields(operation), number=1)
    )


def fork(transaction: Transaction[OperationContent]) -> None:
    """Mint a branch that shares the history of another branch of its actor, up to a version."""
    operation = read_operation(transaction, operations.Fork)
    if _is_already_made(transaction, operation):
        return
    parent = Branch(transaction, full_name(operation.parent))
    if actor_of(written_by(transaction)) != parent.actor:
        raise BadInput("other-actor", f"A fork of {parent.name} is {parent.actor}'s too. Others receive testimony.")
    version = parent.version if operation.at is None else operation.at
    if not 1 <= version <= parent.version or len(parent.lineage) > MAX_FORKS:
        message = f"{parent.name} has versions 1 to {parent.version}, and forks go {MAX_FORKS} deep at most."
        raise BadInput("bad-fork", message)
    open_branch(
        transaction,
        actor=parent.record.actor,
        digest=digest_of(operation),
        fork_of=parent.record.iri,
        forked_at=version,
    )


def orient(branch: Branch, operation: operations.Orient) -> None:
    """Mint the next version of a branch's orientation, on a steward's signature."""
    approval = steward_approval(branch.transaction)
    current = orientation_of(branch, or_blank=True)
    if operation.previous != current.number:
        raise Inadmissible("stale", f"The orientation of {branch.name} is at version {current.number}.")
    # Version 0 only stands in for an orientation that was erased.
    revises = current.iri if current.number else None
    orientation = records.Orientation(
        **branch.stamp(),
        **identity_of(operation),
        **_orientation_fields(operation),
        **approval,
        number=current.number + 1,
        revises=revises,
        reason=operation.reason,
    )
    branch.add(orientation)
