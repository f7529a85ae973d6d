"""A person's answer to a request, as it is signed and passed around.

An answer expires, and covers one exact call under one version of a purpose or policy. Nothing here reads a store:
`life_cycle.py` checks the signature and records the answer.
"""

import json
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal, TypedDict

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.records import Approval

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

DEFAULT_ROLE = "operator"
LIFETIME = timedelta(minutes=15)
"""How long a signed answer can be used, unless its signer says otherwise."""
ADMIN_TOKEN = "admin"
"""Stands for the token that a server is started with, which is never stored and so has no id."""
_DOMAIN = b"rightful approval 1\n"
"""Is signed in front of each statement, so that a signature on anything else can never pass for an answer."""


@dataclass(frozen=True)
class Statement:
    """What an approver signs.

    Attributes:
        request: The IRI of the request.
        call: The digest of the exact call, and of the version of its purpose or policy.
        verdict: `approved` or `denied`.
        by: The approver's name.
        reason: The approver's words, which may be empty.
        issued: When it was signed, in ISO 8601 with a zone.
        expires: When it can no longer be used, in the same form.
        token: Set if a server signed, with the approver's key, for whoever held a token. It is that token's id,
            or `admin`.
    """

    request: str
    call: str
    verdict: Literal["approved", "denied"]
    by: str
    reason: str
    issued: str
    expires: str
    token: str | None = None

    def sign(self, key: "Ed25519PrivateKey") -> "Answer":
        """Sign the statement.

        Args:
            key: The approver's private key.

        Returns:
            The answer, which `ledger.approvals.submit` takes.
        """
        import rfc8785  # The hook reads answers, but never signs one.

        members = {name: value for name, value in asdict(self).items() if value is not None}
        text = rfc8785.dumps(members)
        signature = key.sign(_DOMAIN + text)
        return Answer(statement=text.decode(), signature=signature.hex())


@dataclass(frozen=True)
class Answer:
    """A signed statement.

    Attributes:
        statement: The statement, as RFC 8785 JSON.
        signature: Its Ed25519 signature, in hexadecimal.
    """

    statement: str
    signature: str

    def message(self) -> bytes:
        """Return the bytes that the signature covers."""
        return _DOMAIN + self.statement.encode()

    def read(self) -> Statement:
        """Parse the statement, without checking its signature.

        Returns:
            What the approver said.

        Raises:
            BadInput: The text is not a statement, or one of its times has no zone.
        """
        try:
            members = json.loads(self.statement)
            statement = Statement(**members)
            times_have_zones = _has_zone(statement.issued) and _has_zone(statement.expires)
        except (ValueError, TypeError):
            raise _not_a_statement() from None
        all_texts = all(isinstance(value, str) for value in members.values())
        if not (times_have_zones and all_texts):
            raise _not_a_statement()
        return statement


class AnswerContent(TypedDict):
    """An answer, as the command that carries it stores it."""

    statement: str
    signature: str


def _has_zone(time: str) -> bool:
    return datetime.fromisoformat(time).tzinfo is not None


def _not_a_statement() -> BadInput:
    return BadInput("bad-answer", "This is not an approver's statement.")


def how_signed(approval: Record) -> str:
    """Say whether the server signed an answer for the holder of a token, and of which."""
    if not isinstance(approval, Approval) or approval.via_token is None:
        return "signed"
    if approval.via_token == ADMIN_TOKEN:
        return "signed by the server for the holder of its admin token"
    return f"signed by the server for the holder of token {Iri(approval.via_token).short}"
