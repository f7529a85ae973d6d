"""Who may do what: a name, enrolled with its roles and an Ed25519 public key.

The write path checks signatures against the key that is enrolled then, so replay checks them again.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.ledger.command import Command
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

APPROVERS = "approver/"
_DOMAIN = "rightful command 1\n"


def enrolment(name: str, roles: Iterable[str], public_key: bytes) -> Command:
    return Command("enrol", APPROVERS + name, {"roles": sorted(set(roles)), "key": public_key.hex()})


def enrol(run: Transaction) -> None:
    """The latest enrolment of a name stands. With no roles, it can sign nothing."""
    roles, key, known = tuple(run.command.content["roles"]), run.command.content["key"], run.get_record("approver")
    if known is None or (known.all("core:holdsRole"), known["core:publicKey"]) != (roles, key):
        properties = {"core:name": run.subject.name.removeprefix(APPROVERS), "core:publicKey": key}
        run.set_state(
            "approver", run.mint_properties("core:Approver", {**properties, "core:holdsRole": roles}, "prov:Agent").iri
        )


def enrolment_of(source: Transaction | View, name: str) -> Record | None:
    """The latest enrolment of a name. In a run, call it before anything is minted."""
    iri = source.state(APPROVERS + name).get("approver")
    return source.record(iri) if iri else None


def holder(source: Transaction | View, name: str, role: str) -> Record | None:
    """The enrolment of a name, if it holds the role. In a run, call it before anything is minted."""
    enrolled = enrolment_of(source, name)
    return enrolled if enrolled and role in enrolled.all("core:holdsRole") else None


def not_enrolled(name: str, role: str) -> BadInput:
    advice = f"If they should, run: rightful approvals enrol {name} --role {role}"
    return BadInput("not-approver", f"This needs the role {role}, which {name} does not hold. {advice}")


def verifies(public_key: str | None, signature: str | None, message: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key or "")).verify(
            bytes.fromhex(signature or ""), message
        )
    except (InvalidSignature, ValueError):
        return False
    return True


def vouching(run: Transaction, name: str, role: str, signature: str | None, message: bytes) -> Record:
    """The enrolment of whoever signed a message, who must hold the role."""
    if (enrolled := holder(run, name, role)) is None:
        raise not_enrolled(name, role)
    if not verifies(enrolled["core:publicKey"], signature, message):
        raise BadInput("bad-signature", f"This was not signed with the key enrolled for {name}.")
    return enrolled


def message(command: Command) -> bytes:
    return f"{_DOMAIN}{command.receipt['received']}\n{command.content_text()}".encode()


def signed(command: Command, key: "Ed25519PrivateKey") -> Command:
    """The command, signed together with its time. Its content names the signer as `by`."""
    return replace(command, receipt={**command.receipt, "signature": key.sign(message(command)).hex()})


def signed_by(enrolled: Record, command: Command) -> bool:
    return verifies(enrolled["core:publicKey"], command.receipt.get("signature"), message(command))


def signer(run: Transaction, role: str) -> Record:
    command = run.command
    return vouching(run, command.content["by"], role, command.receipt.get("signature"), message(command))
