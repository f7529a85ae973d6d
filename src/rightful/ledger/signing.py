"""Who may do what. A signer is a name, enrolled with its roles and an Ed25519 public key.

A handler checks a signature against the key that is enrolled at that point of the journal, so a replay checks it again.
A function that takes a transaction reads the signer's subject, so call it before anything is minted.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger.command import Command, CommandKind, KindContent
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from rightful.ledger.records import Approver

APPROVERS = "approver/"
"""A signer's subject is this, and then the name."""
_ENROLMENT_SLOT = "approver"
_DOMAIN = "rightful command 1\n"
"""Every signed command starts with this, so that its signature is good for nothing else."""


class EnrolContent(TypedDict):
    """The roles of the signer whom the subject names, and their public key in hexadecimal."""

    roles: list[str]
    key: str


ENROL = CommandKind[EnrolContent]("enrol")


def enrol_command(name: str, roles: Iterable[str], public_key: bytes) -> Command[EnrolContent]:
    """Make the command that enrols a signer."""
    return ENROL.command(APPROVERS + name, {"roles": sorted(set(roles)), "key": public_key.hex()})


def enrol(transaction: Transaction[EnrolContent]) -> None:
    """Enrol a signer, in place of any earlier enrolment of the name. With no roles, it can sign nothing."""
    # The hook imports this file, and seldom needs the core's records.
    from rightful.ledger.records import Approver

    content = transaction.command.content
    name = transaction.subject.name.removeprefix(APPROVERS)
    roles = tuple(content["roles"])
    earlier = enrolment_of(transaction, name)
    if earlier is not None and earlier.public_key == content["key"] and earlier.holds_role == roles:
        return
    approver = transaction.mint(Approver(name=name, public_key=content["key"], holds_role=roles))
    transaction.set_state(_ENROLMENT_SLOT, approver.iri)


def enrolment_of(source: Transaction | View, name: str) -> "Approver | None":
    """Return the latest enrolment of a name, if there is one."""
    iri: Iri[Any] | None = source.state(APPROVERS + name).get(_ENROLMENT_SLOT)
    if not iri:
        return None
    approver: Approver = source.record(iri)
    return approver


def holder(source: Transaction | View, name: str, role: str) -> "Approver | None":
    """Return the enrolment of a name, if it holds the role."""
    approver = enrolment_of(source, name)
    if approver is None or role not in approver.holds_role:
        return None
    return approver


def not_enrolled(name: str, role: str) -> BadInput:
    """Make the error for somebody who lacks a role."""
    advice = f"If they should, run: rightful approvals enrol {name} --role {role}"
    return BadInput("not-approver", f"This needs the role {role}, which {name} does not hold. {advice}")


def verifies(public_key: str | None, signature: str | None, message: bytes) -> bool:
    """Say whether a signature of a message was made with a key. Both are in hexadecimal."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key or ""))
        key.verify(bytes.fromhex(signature or ""), message)
    except (InvalidSignature, ValueError):
        return False
    return True


def verified_signer(
    transaction: Transaction, name: str, role: str, signature: str | None, message: bytes
) -> "Approver":
    """Return the enrolment of whoever signed a message.

    Raises:
        BadInput: They do not hold the role, or the signature was not made with their enrolled key.
    """
    approver = holder(transaction, name, role)
    if approver is None:
        raise not_enrolled(name, role)
    if not verifies(str(approver.public_key), signature, message):
        raise BadInput("bad-signature", f"This was not signed with the key enrolled for {name}.")
    return approver


def message(command: Command) -> bytes:
    """Return the bytes that a command's signature is of: its time and its content."""
    return f"{_DOMAIN}{command.receipt['received']}\n{command.content_text()}".encode()


def signed(command: Command[KindContent], key: "Ed25519PrivateKey") -> Command[KindContent]:
    """Return the command with a signature in its receipt. Its content must name the signer as `by`."""
    signature = key.sign(message(command)).hex()
    return replace(command, receipt={**command.receipt, "signature": signature})


def signed_by(enrolled: "Approver", command: Command) -> bool:
    """Say whether a command was signed with the key of an enrolment."""
    public_key = str(enrolled.public_key)
    return verifies(public_key, command.receipt.get("signature"), message(command))


def signer(transaction: Transaction, role: str) -> "Approver":
    """Return the enrolment of whoever signed the transaction's command. It raises as `verified_signer` does."""
    command = transaction.command
    return verified_signer(
        transaction,
        name=command.content["by"],
        role=role,
        signature=command.receipt.get("signature"),
        message=message(command),
    )
