"""The server's tokens. Only a token's digest is stored, and it is in no record, so no query or export shows it."""

from datetime import datetime
from hashlib import sha256

from rightful.core.records import Record
from rightful.ledger.command import Command, received_at
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.withdrawals import withdrawal_of

TOKENS = "tokens"
ROLES = ("reader", "agent", "approver", "admin")


def digest_of(secret: str) -> str:
    return sha256(secret.encode(errors="backslashreplace")).hexdigest()


def issuing(name: str, role: str, digest: str, now: datetime) -> Command:
    return Command("token", TOKENS, {"name": name, "role": role, "digest": digest}, None, received_at(now))


def issue(run: Transaction) -> None:
    content = run.command.content
    properties = {"core:name": content["name"], "core:access": content["role"], "prov:generatedAtTime": run.received}
    token = run.mint_properties("core:Token", properties)
    run.set_state("token", token.iri, content["digest"])
    run.index(token)


def valid(view: View, digest: str) -> Record | None:
    """The token that has this digest, unless it is revoked."""
    iri = view.state(TOKENS, digest).get("token")
    return view.record(iri) if iri and not withdrawal_of(view, iri) else None
