"""`ledger.approvals`: the work that waits for a person, and their answers."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from rightful.algebra import requests
from rightful.algebra.outcomes import OUTCOMES, principal
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.gate import deciding
from rightful.gate.policy import GATE
from rightful.ledger import signing
from rightful.ledger.clock import deciding_time, not_before
from rightful.ledger.command import Command, received_at
from rightful.ledger.ids import locate
from rightful.ledger.keys.keyring import warn
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import DEFAULT_ROLE, LIFETIME, Answer, Statement
from rightful.provenance.retractions import Conclusion


@dataclass(frozen=True)
class Request:
    """Open work. A hold has no action. Its times are by the entity's clock. A call's `entity` is its principal."""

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
    """What an answer led to. `outcome` is `denied`, or that of the fresh run, whose main result is `result`.

    For a call at the gate it is `approved`, and the fresh decision comes when the call is made again.
    """

    approval: str
    outcome: str
    result: str


def _asked(judgement: Record, view: View) -> Request:
    about, clauses = Conclusion.of(judgement, view), view.records(judgement.grounds)
    reason = " ".join(each["core:description"] for each in clauses if each.get("gate:state") == "ask")
    call = (about.entity, GATE, about.name, about.values, judgement["gate:role"], reason)
    return Request(judgement.iri, "asked", *call, about.time, about.time + deciding.OPEN_FOR)


def _role(request: Record) -> Any:
    return request.get("alg:role") or request.get("gate:role")


class Approvals:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _now(self) -> datetime:
        return deciding_time(self._session.journal(), self._session.now())

    def enrol(self, name: str | None = None, roles: Iterable[str] = (DEFAULT_ROLE,), key: File | None = None) -> Path:
        """Let a person answer in these roles, and no others. Gives the file of their private key, made if it is new."""
        name = user(name)
        held = [roles] if isinstance(roles, str) else [*roles]
        writer = self._session.writer(create=True)
        found = self._session.find_key(name, key, create=True)
        earlier = signing.enrolment_of(writer.view(), name)
        writer.submit([signing.enrolment(name, held, found.public)])
        if held and earlier and earlier.all("core:holdsRole") and earlier["core:publicKey"] != found.public.hex():
            warn(f"{name} was enrolled with another key, which no longer signs. The new one is {found.file}.")
        return found.file

    def list(self) -> list[Request]:
        """The queued, proposed and held work that is still open, oldest first."""
        journal, view = self._session.journal(), self._session.view()
        found, now = [], not_before(journal, self._session.now())
        with journal.reading():
            for subject, iri in journal.state_everywhere(requests.OPEN):
                record = view.record(iri)
                if requests.present(view, subject, now) < record["alg:validUntil"]:
                    c, why = Conclusion.of(record, view), (record["alg:role"], record["core:description"])
                    about = (OUTCOMES[record.type], c.entity, c.purpose, c.name, c.values)
                    found.append(Request(iri, *about, *why, c.time, record["alg:validUntil"]))
            asked = view.records(iri for _, iri in journal.state_everywhere(deciding.OPEN))
            found += [_asked(each, view) for each in asked if deciding.is_open(each, now)]
        return sorted(found, key=lambda each: (each.time, each.entity, each.purpose, each.action or ""))

    def approve(self, id: str, *, by: str | None = None, reason: str = "", key: File | None = None) -> Continuation:
        """Sign an approval and use it. Everything is decided afresh, so the action may still be refused."""
        return self.submit(self.sign(id, approve=True, by=by, reason=reason, key=key))

    def deny(self, id: str, *, by: str | None = None, reason: str = "", key: File | None = None) -> Continuation:
        """Sign a denial. The same call is blocked for as long as the request would have stayed open."""
        return self.submit(self.sign(id, approve=False, by=by, reason=reason, key=key))

    def _request(self, id: str) -> Record:
        records, named = locate(self._session.journal(), id)
        asking = [record for record in ([named] if named else records) if _role(record)]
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
        token: str | None = None,
    ) -> Answer:
        """An answer to `submit` later, within its lifetime. Nothing is written.

        A server that signs for whoever holds a token gives that token's id as `token`, and it is signed too.
        """
        request, name, now = self._request(id), user(by), self._now()
        private = self._session.signing_key(name, _role(request), key)
        view, words = self._session.view(), reason and checked_reason(reason)
        call = deciding.covered_by(request, view) if request.get("gate:role") else requests.call_digest(request)
        statement = Statement(
            request=str(request.iri),
            call=call,
            verdict="approved" if approve else "denied",
            by=name,
            reason=words,
            issued=now.isoformat(),
            expires=(now + lifetime).isoformat(),
            token=token,
        )
        return statement.sign(private)

    def submit(self, answer: Answer) -> Continuation:
        """Use a signed answer, once."""
        writer, request = self._session.writer(), self._request(answer.read().request)
        subject = writer.view().subject_of(request.iri)

        def records(kind: str, content: dict[str, str]) -> Sequence[Record]:
            return writer.submit_now(lambda: Command(kind, subject, content, None, received_at(self._now()))).records

        if request.get("gate:role"):
            (approval,) = records("gate-answer", asdict(answer))
            return Continuation(approval.iri, approval["core:verdict"], request.iri)
        made = records("answer", asdict(answer) | {"purpose": Conclusion.of(request, writer.view()).purpose})
        approval, result = made[0], principal(made)
        return Continuation(approval.iri, OUTCOMES.get(result.type, "denied"), result.iri)
