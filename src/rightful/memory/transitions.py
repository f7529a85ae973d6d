"""What every change to a branch shares: reading its operation, duplicates, a steward's approval and the orientation.

The same id with the same content is a duplicate, and with other content a conflict. No actor approves for itself.
"""

from typing import TYPE_CHECKING, TypedDict, TypeVar

from rightful.core.errors import BadInput, Erased
from rightful.core.iris import Iri
from rightful.ledger import signing
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build
from rightful.ledger.records import Approver
from rightful.ledger.transaction import Transaction
from rightful.memory import records
from rightful.memory.branches import Branch, actor_of, written_by
from rightful.memory.operations import Inadmissible, Operation
from rightful.memory.terms import stored_digest

if TYPE_CHECKING:
    # The gate imports this file for `orientation_of` alone.
    from rightful.memory.commands import OperationContent

AnyOperation = TypeVar("AnyOperation", bound=Operation)

STEWARD = "steward"
"""The role of those who approve a change to what an actor is: its orientation, its criteria, a merge or an import."""


def read_operation(transaction: "Transaction[OperationContent]", form: type[AnyOperation]) -> AnyOperation:
    """Build the operation that a transaction's command carries."""
    return build(form, transaction.command.content["operation"], Source("the operation", {}))


def is_duplicate(branch: Branch, id: str, digest: str) -> bool:
    """Say whether a branch already has a record with this id, made from the content that has this digest.

    Raises:
        Inadmissible: The id is taken, by other content.
    """
    known = branch.with_id(id)
    if known is None:
        return False
    if stored_digest(known) != digest:
        raise Inadmissible("conflict", f"The id {id!r} is already in {branch.name}, with other content.")
    return True


class Approval(TypedDict):
    """The attributes of a record that a steward signed."""

    by: str
    signature: str
    was_attributed_to: Iri[Approver]


def steward_approval(transaction: Transaction, of: str = "a change to itself") -> Approval:
    """Check that a steward other than the actor signed the command. Call it before anything is minted.

    `of` is what the error says that the actor cannot approve.
    """
    steward = signing.signer(transaction, STEWARD)
    actor = actor_of(written_by(transaction))
    if steward.name == actor:
        raise BadInput("own-request", f"{actor} cannot approve {of}. Another steward must.")
    signature = transaction.command.receipt["signature"]
    return Approval(by=steward.name, signature=signature, was_attributed_to=steward.iri)


def orientation_of(branch: Branch, *, or_blank: bool = False) -> records.Orientation:
    """Return a branch's current orientation.

    A fork may have lost it with an erased ancestor, and then decides nothing until it is given another. With
    `or_blank`, such a fork gets a stand-in at version 0, which is no record of the store.

    Raises:
        Erased: The orientation was lost, and `or_blank` is false.
    """
    if current := branch.current(records.Orientation):
        return current
    if not or_blank:
        message = f"The orientation of {branch.name} was erased. Give it one with `rightful memory orient`."
        raise Erased("erased", message)
    return records.Orientation(
        branch=branch.record.iri,
        sequence=0,
        generated_at_time=branch.record.generated_at_time,
        id="",
        number=0,
        purpose="(erased)",
    )
