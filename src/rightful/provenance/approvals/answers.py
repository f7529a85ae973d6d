"""A person's answer to a request: signed, expiring, and about one exact call under one version of a policy.

The module that made the request closes it, which makes the answer single use.
"""

import json
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_time
from rightful.ledger.signing import vouching
from rightful.ledger.transaction import Transaction

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

DEFAULT_ROLE = "operator"
LIFETIME = timedelta(minutes=15)
ADMIN_TOKEN = "admin"
"""Stands for the token that a server is started with, which is never stored and so has no id."""
_DOMAIN = b"rightful approval 1\n"


@dataclass(frozen=True)
class Statement:
    """What an approver signs. `call` is the digest of the exact call and its policy's version.

    `token` is set if the server signed, with the approver's key, for whoever held a token. It is that token's id, or
    `ADMIN_TOKEN`.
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
        import rfc8785

        members = {name: value for name, value in asdict(self).items() if value is not None}
        text = rfc8785.dumps(members)
        return Answer(text.decode(), key.sign(_DOMAIN + text).hex())


@dataclass(frozen=True)
class Answer:
    """A statement, as RFC 8785 JSON, and its Ed25519 signature in hexadecimal."""

    statement: str
    signature: str

    def message(self) -> bytes:
        return _DOMAIN + self.statement.encode()

    def read(self) -> Statement:
        try:
            members = json.loads(self.statement)
            statement = Statement(**members)
            zoned = all(datetime.fromisoformat(time).tzinfo for time in (statement.issued, statement.expires))
            if zoned and all(isinstance(value, str) for value in members.values()):
                return statement
        except (ValueError, TypeError):
            pass
        raise BadInput("bad-answer", "This is not an approver's statement.")


def how_signed(approval: Record) -> str:
    """Say whether the server signed an approval for the holder of a token, and which."""
    token = approval.get("core:viaToken")
    if token is None:
        return "signed"
    if token == ADMIN_TOKEN:
        return "signed by the server for the holder of its admin token"
    return f"signed by the server for the holder of token {Iri(token).short}"


def accept(run: Transaction, answer: Answer, *, call: str, role: str, requester: str, now: datetime) -> Record:
    """Record an answer, or refuse it. Call it before the run mints anything."""
    statement = answer.read()
    approver = vouching(run, statement.by, role, answer.signature, answer.message())
    if statement.by == requester:
        raise BadInput("own-request", f"{requester} made this request, and cannot answer it.")
    if statement.call != call:
        raise BadInput("other-call", "This answer was signed for another call.")
    if now >= (expires := datetime.fromisoformat(statement.expires)):
        raise BadInput("expired-answer", f"This answer expired at {show_time(expires)}. Sign a new one.")
    return run.mint_properties(
        "core:Approval",
        {
            "core:answers": Iri(statement.request),
            "core:verdict": statement.verdict,
            "core:description": statement.reason or None,
            "core:statement": answer.statement,
            "core:signature": answer.signature,
            "core:viaToken": statement.token,
            "prov:wasAttributedTo": approver.iri,
            "prov:generatedAtTime": now,
        },
    )
