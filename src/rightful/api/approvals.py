"""`ledger.approvals`: the work that waits for a person, and their answers."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from rightful.algebra import requests
from rightful.algebra.outcomes import OUTCOMES, principal
from rightful.api.corrections import Conclusion, checked_reason, user
from rightful.api.writing import Writing
from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.ledger import approvals
from rightful.ledger.approvals import LIFETIME, Answer, Statement
from rightful.ledger.command import Command
from rightful.ledger.ids import locate
from rightful.ledger.withdrawals import owner

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

File = str | os.PathLike[str]


@dataclass(frozen=True)
class Request:
    """Open work. A hold has no action. Its times are by the entity's clock."""

    id: str
    state: str
    entity: str
    purpose: str
    action: str | None
    arguments: dict[str, Any]
    role: str
    reason: str
    time: datetime
    expires: datetime


@dataclass(frozen=True)
class Continuation:
    """What an answer led to. `outcome` is `denied`, or that of the fresh run, whose main result is `result`."""

    approval: str
    outcome: str
    result: str


class Approvals:
    def __init__(self, ledger: Writing) -> None:
        self._ledger = ledger

    def enrol(
        self, name: str | None = None, roles: Iterable[str] = (requests.DEFAULT_ROLE,), key: File | None = None
    ) -> Path:
        """Let a person answer in these roles, and no others. Gives the file of their private key, made if it is new."""
        from cryptography.hazmat.primitives import serialization as forms
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        name, writer = user(name), self._ledger._writer()
        path = self._key_file(name, key)
        if not path.exists():
            pem = Ed25519PrivateKey.generate().private_bytes(
                forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
            )
            try:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(mode=0o600, exist_ok=False)
                path.write_bytes(pem)
            except OSError as error:
                raise BadInput("unwritable", f"Cannot write the key {path}: {error.strerror}.") from None
        held = [roles] if isinstance(roles, str) else roles
        writer.submit([approvals.enrolment(name, held, _load_key(path).public_key().public_bytes_raw())])
        return path

    def _key_file(self, name: str, key: File | None) -> Path:
        if not name.isprintable() or len(name.encode()) > 80:
            raise BadInput("bad-name", "An approver's name is up to 80 bytes of printable text.")
        return Path(key) if key else self._ledger.folder / "keys" / f"{quote(name, safe='')}.pem"

    def list(self) -> list[Request]:
        """The queued, proposed and held work that is still open, oldest first."""
        journal, view, now = self._ledger._journal(), self._ledger._writer().view(), datetime.now(UTC)
        found = []
        with journal.reading():
            for subject, iri in journal.live_everywhere(requests.OPEN):
                record = view.record(iri)
                if requests.present(view, subject, now) < record["alg:validUntil"]:
                    c, why = Conclusion.of(record, view), (record["alg:role"], record["core:description"])
                    about = (OUTCOMES[record.type], c.entity, c.purpose, c.name, c.values)
                    found.append(Request(iri, *about, *why, c.time, record["alg:validUntil"]))
        return sorted(found, key=lambda each: (each.time, each.entity, each.purpose, each.action or ""))

    def approve(self, id: str, *, by: str | None = None, reason: str = "", key: File | None = None) -> Continuation:
        """Sign an approval and use it. Everything is decided afresh, so the action may still be refused."""
        return self.submit(self.sign(id, approve=True, by=by, reason=reason, key=key))

    def deny(self, id: str, *, by: str | None = None, reason: str = "", key: File | None = None) -> Continuation:
        """Sign a denial. The same call is blocked for as long as the request would have stayed open."""
        return self.submit(self.sign(id, approve=False, by=by, reason=reason, key=key))

    def _request(self, id: str) -> Record:
        records, named = locate(self._ledger._journal(), id)
        asking = [record for record in ([named] if named else records) if record.get("alg:role")]
        if len(asking) != 1:
            choices = f"Name one of: {', '.join(each.iri.short for each in asking)}." if asking else ""
            raise BadInput("not-a-request", f"{id} is not one request. {choices or 'See `rightful approvals list`.'}")
        return asking[0]

    def sign(
        self,
        id: str,
        *,
        approve: bool,
        by: str | None = None,
        reason: str = "",
        key: File | None = None,
        lifetime: timedelta = LIFETIME,
    ) -> Answer:
        """An answer to `submit` later, within its lifetime. Nothing is written."""
        request, name, now = self._request(id), user(by), datetime.now(UTC)
        path = self._key_file(name, key)
        if self._ledger._journal().subject(approvals.APPROVERS + name) is None:
            raise approvals.not_enrolled(name, request["alg:role"])
        times = now.isoformat(), (now + lifetime).isoformat()
        call, words = requests.call_digest(request), reason and checked_reason(reason)
        return Statement(str(request.iri), call, "approved" if approve else "denied", name, words, *times).sign(
            _load_key(path)
        )

    def submit(self, answer: Answer) -> Continuation:
        """Use a signed answer, once."""
        writer, request = self._ledger._writer(), self._request(answer.read().request)
        content = asdict(answer) | {"purpose": Conclusion.of(request, writer.view()).purpose}
        subject, received = owner(writer.journal, request.iri), {"received": datetime.now(UTC).isoformat()}
        (receipt,) = writer.submit([Command("answer", subject, content, None, received)])
        approval, result = receipt.records[0], principal(receipt.records)
        return Continuation(approval.iri, OUTCOMES.get(result.type, "denied"), result.iri)


def _load_key(path: Path) -> "Ed25519PrivateKey":
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        key = load_pem_private_key(path.read_bytes(), None)
    except OSError as error:
        raise BadInput("no-key", f"Cannot read the key {path}: {error.strerror}. Name it with --key.") from None
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise BadInput("bad-key", f"{path} is not an unencrypted Ed25519 private key in PEM.")
    return key
