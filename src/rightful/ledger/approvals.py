"""A person's answer to a request: signed, expiring, and about one exact call under one version of a policy.

The write path checks the signature against the approver's enrolled key, so replay checks it again. The module that
made the request closes it, which makes the answer single use.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal

from rightful.core.errors import BadInput
from rightful.core.records import Iri, Record
from rightful.core.times import show_time
from rightful.ledger.command import Command
from rightful.ledger.run import Run

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

APPROVERS = "approver/"
LIFETIME = timedelta(minutes=15)
_DOMAIN = b"rightful approval 1\n"


@dataclass(frozen=True)
class Statement:
    """What an approver signs. `call` is the digest of the exact call and its policy's version."""

    request: str
    call: str
    verdict: Literal["approved", "denied"]
    by: str
    reason: str
    issued: str
    expires: str

    def sign(self, key: "Ed25519PrivateKey") -> "Answer":
        import rfc8785

        text = rfc8785.dumps(asdict(self))
        return Answer(text.decode(), key.sign(_DOMAIN + text).hex())


@dataclass(frozen=True)
class Answer:
    """A statement, as RFC 8785 JSON, and its Ed25519 signature in hexadecimal."""

    statement: str
    signature: str

    def read(self) -> Statement:
        try:
            statement = Statement(**json.loads(self.statement))
            zoned = all(datetime.fromisoformat(time).tzinfo for time in (statement.issued, statement.expires))
            if zoned and all(isinstance(value, str) for value in asdict(statement).values()):
                return statement
        except (ValueError, TypeError):
            pass
        raise BadInput("bad-answer", "This is not an approver's statement.")


def enrolment(name: str, roles: Iterable[str], public_key: bytes) -> Command:
    return Command("enrol", APPROVERS + name, {"roles": sorted(set(roles)), "key": public_key.hex()})


def enrol(run: Run) -> None:
    """The latest enrolment of a name stands. With no roles, it can answer nothing."""
    roles, key, known = tuple(run.command.content["roles"]), run.command.content["key"], run.held("approver")
    if known is None or (known.all("core:holdsRole"), known["core:publicKey"]) != (roles, key):
        name = run.subject.name.removeprefix(APPROVERS)
        approver = run.mint(
            "core:Approver", {"core:name": name, "core:holdsRole": roles, "core:publicKey": key}, "prov:Agent"
        )
        run.keep("approver", approver.iri)


def not_enrolled(name: str, role: str) -> BadInput:
    advice = f"If they should, run: rightful approvals enrol {name} --role {role}"
    return BadInput("not-approver", f"This needs the role {role}, which {name} does not hold. {advice}")


def accept(run: Run, answer: Answer, *, call: str, role: str, requester: str, now: datetime) -> Record:
    """Record an answer, or refuse it. Call it before the run mints anything."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    statement = answer.read()
    approver = run.held("approver", APPROVERS + statement.by)
    if approver is None or role not in approver.all("core:holdsRole"):
        raise not_enrolled(statement.by, role)
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(approver["core:publicKey"]))
        key.verify(bytes.fromhex(answer.signature), _DOMAIN + answer.statement.encode())
    except (InvalidSignature, ValueError):
        raise BadInput("bad-signature", f"This was not signed with the key enrolled for {statement.by}.") from None
    if statement.by == requester:
        raise BadInput("own-request", f"{requester} made this request, and cannot answer it.")
    if statement.call != call:
        raise BadInput("other-call", "This answer was signed for another call.")
    if now >= (expires := datetime.fromisoformat(statement.expires)):
        raise BadInput("expired-answer", f"This answer expired at {show_time(expires)}. Sign a new one.")
    return run.mint(
        "core:Approval",
        {
            "core:answers": Iri(statement.request),
            "core:verdict": statement.verdict,
            "core:description": statement.reason or None,
            "core:statement": answer.statement,
            "core:signature": answer.signature,
            "prov:wasAttributedTo": approver.iri,
            "prov:generatedAtTime": now,
        },
    )
