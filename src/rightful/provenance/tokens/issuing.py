"""How a token is stored and found.

Only the digest of its secret is stored. That is in no record, so no query or export shows it.
"""

from datetime import datetime
from hashlib import sha256
from typing import get_args

from rightful.ledger import records
from rightful.ledger.command import Command, received_at
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.validity import Validity

TOKENS = "tokens"
"""The subject that holds every token. Each has a group of its own, named by its digest."""
ROLES: tuple[str, ...] = get_args(records.TokenAccess)


def digest_of(secret: str) -> str:
    """Return the SHA-256 digest of a secret, in hexadecimal."""
    return sha256(secret.encode(errors="backslashreplace")).hexdigest()


def token_command(*, name: str, role: str, digest: str, now: datetime) -> Command:
    """Make the command that issues a token."""
    return Command("token", TOKENS, {"name": name, "role": role, "digest": digest}, receipt=received_at(now))


def issue(transaction: Transaction) -> None:
    """Handle the command `token`, by writing the token's record and filing it under its digest."""
    content = transaction.command.content
    token = transaction.mint(
        records.Token(name=content["name"], access=content["role"], generated_at_time=transaction.received)
    )
    transaction.set_state("token", token.iri, content["digest"])
    transaction.index(token)


def valid_token(view: View, digest: str) -> records.Token | None:
    """Return the token that has this digest, unless it is revoked."""
    iri = view.state(TOKENS, digest).get("token")
    if iri is None or Validity(view).ending_of(iri):
        return None
    token = view.record(iri)
    assert isinstance(token, records.Token)
    return token
