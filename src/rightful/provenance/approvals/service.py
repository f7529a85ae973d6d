"""`ledger.approvals`: the requests that wait for a person, and their answers.

It knows no module. Whatever is a module's own, it asks of that module's `RequestKind`.
"""

import builtins
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.ledger import signing
from rightful.ledger.clock import deciding_time, not_before
from rightful.ledger.command import received_at
from rightful.ledger.ids import locate
from rightful.ledger.keys.keyring import warn
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user
from rightful.provenance.approvals import life_cycle
from rightful.provenance.approvals.answers import DEFAULT_ROLE, LIFETIME, Answer, Statement
from rightful.provenance.approvals.fates import Fate, fate_of, request_behind
from rightful.provenance.approvals.history import History, PastRequest
from rightful.provenance.approvals.kinds import AnswerOutcome, RequestKind, all_kinds, kind_of
from rightful.provenance.approvals.requests import Request, described

NOT_OPEN = ("closed-request", "not-open", "expired-request")
"""The codes with which the modules refuse an answer to a request that no longer waits."""


@dataclass(frozen=True)
class Continuation:
    """What an answer led to.

    Attributes:
        approval: The IRI of the recorded answer.
        outcome: `denied`, or the outcome of the fresh decision, such as `emitted`. An approved call at the gate has
            `approved`, since its fresh decision comes when the call is made again.
        result: The IRI of the fresh decision's main result. Without one, it is that of the answer under a purpose,
            and that of the request at the gate.
    """

    approval: str
    outcome: AnswerOutcome
    result: str


class Approvals:
    """Enrols approvers, lists the open requests, and answers them."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def enrol(self, name: str | None = None, roles: Iterable[str] = (DEFAULT_ROLE,), key: File | None = None) -> Path:
        """Write that a person may answer in these roles, and in no others.

        Args:
            name: The person's name. By default, that of the user who runs this process.
            roles: The roles. With none, the person can no longer sign anything.
            key: The file of the private key, which is made if it is new. By default, one among this user's keys.

        Returns:
            The file of the private key.

        Raises:
            BadInput: The name or the key file cannot be used.
        """
        name = user(name)
        held_roles = [roles] if isinstance(roles, str) else [*roles]
        writer = self._session.writer(create=True)
        new_key = self._session.find_key(name, key, create=True)
        earlier = signing.enrolment_of(writer.view(), name)
        writer.submit([signing.enrol_command(name, held_roles, new_key.public)])
        replaces_a_key = earlier is not None and earlier.holds_role and earlier.public_key != new_key.public.hex()
        if held_roles and replaces_a_key:
            warn(f"{name} was enrolled with another key, which no longer signs. The new one is {new_key.file}.")
        return new_key.file

    def list(self) -> list[Request]:
        """List the requests that are still open.

        Returns:
            The queued, proposed and held work, and the calls that the gate asked about, oldest first.
        """
        journal = self._session.journal()
        view = self._session.view()
        now = not_before(journal, self._session.now())
        requests = []
        with journal.reading():
            for kind in all_kinds():
                for record in life_cycle.list_open(journal, view, kind, time_of_day=now):
                    requests.append(described(view, record))
        return sorted(requests, key=_listing_order)

    def history(self, *, unanswered: bool = False, limit: int | None = 50) -> builtins.list[PastRequest]:
        """List the requests that have been answered, with what came of each. This reads the whole journal.

        Args:
            unanswered: List instead those that expired, or were closed, with no answer.
            limit: The most to list, or None for all.

        Returns:
            The requests, the latest answer first. Those with no answer come newest first.

        Raises:
            BadInput: The limit is negative.
        """
        if limit is not None and limit < 0:
            raise BadInput("bad-limit", f"The limit must be 0 or more, not {limit}.")
        history = History(self._session)
        with self._session.journal().reading():
            if unanswered:
                requests = history.unanswered(waiting={request.id for request in self.list()})
            else:
                requests = history.answered()
            return [history.read(listed) for listed in requests[:limit]]

    def earlier_answers(self, id: str) -> builtins.list[PastRequest]:
        """List the answers to other requests for the same call, in any conversation. This reads the whole journal.

        Args:
            id: The request's id, or its first digits.

        Returns:
            The answered requests with the same principal or entity, tool or action, and arguments, the latest first.

        Raises:
            BadInput: The id does not name one request.
        """
        history = History(self._session)
        with self._session.journal().reading():
            return [history.read(listed) for listed in history.answers_to_same_call(self.get(id))]

    def get(self, id: str) -> Request:
        """Read one request, whether or not it still waits.

        Args:
            id: The request's id, or its first digits. That of a call which asked again gives the first ask.

        Returns:
            The request, as `list` gives it.

        Raises:
            BadInput: The id does not name one request.
        """
        record, _ = self._find_request(id)
        return described(self._session.view(), record)

    def fate(self, id: str) -> Fate | None:
        """Say what became of a request.

        Args:
            id: The id of a request, or of a call that asked again while it was open.

        Returns:
            Its state, its answer and what followed. None if the id names a record that asked nobody.

        Raises:
            BadInput: The id names nothing in the store.
        """
        records, named = locate(self._session.journal(), id)
        for record in [named] if named else records:
            if fate := fate_of(self._session, record):
                return fate
        return None

    def approve(self, id: str, *, by: str | None = None, reason: str = "", key: File | None = None) -> Continuation:
        """Sign an approval and write it. Everything is decided afresh, so the action may still be refused.

        Args:
            id: The request's id, or its first digits.
            by: The approver. By default, the user who runs this process.
            reason: Words that are kept with the answer.
            key: The file of the approver's private key, if it is not among this user's keys.

        Returns:
            What the approval led to.

        Raises:
            BadInput: The request is not open, or this person may not answer it.
        """
        return self.submit(self.sign(id, approve=True, by=by, reason=reason, key=key))

    def deny(self, id: str, *, by: str | None = None, reason: str = "", key: File | None = None) -> Continuation:
        """Sign a denial and write it. The same call is blocked for as long as the request would have stayed open.

        Args:
            id: The request's id, or its first digits.
            by: The approver. By default, the user who runs this process.
            reason: Words that are kept with the answer.
            key: The file of the approver's private key, if it is not among this user's keys.

        Returns:
            The recorded denial.

        Raises:
            BadInput: The request is not open, or this person may not answer it.
        """
        return self.submit(self.sign(id, approve=False, by=by, reason=reason, key=key))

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
        """Sign an answer to `submit` later. Nothing is written.

        Args:
            id: The request's id, or its first digits.
            approve: True for an approval, and False for a denial.
            by: The approver. By default, the user who runs this process.
            reason: Words that are kept with the answer.
            key: The file of the approver's private key, if it is not among this user's keys.
            lifetime: How long the answer can be used.
            token: For a server that signs for whoever holds a token, that token's id. It is signed too.

        Returns:
            The signed answer.

        Raises:
            BadInput: The id does not name one request, or the approver lacks its role or their key.
        """
        request, kind = self._find_request(id)
        name = user(by)
        now = self._now()
        terms = kind.terms(self._session.view(), request)
        private_key = self._session.signing_key(name, terms.role, key)
        if reason:
            reason = checked_reason(reason)
        statement = Statement(
            request=str(request.iri),
            call=terms.call,
            verdict="approved" if approve else "denied",
            by=name,
            reason=reason,
            issued=now.isoformat(),
            expires=(now + lifetime).isoformat(),
            token=token,
        )
        return statement.sign(private_key)

    def submit(self, answer: Answer) -> Continuation:
        """Write a signed answer, which closes its request.

        Args:
            answer: What `sign` returned.

        Returns:
            What the answer led to.

        Raises:
            BadInput: The request is not open. Or the answer has expired, covers another call, or was not signed by
                somebody who may answer.
        """
        writer = self._session.writer()
        request, kind = self._find_request(answer.read().request)
        command = kind.command(writer.view(), request, answer)
        try:
            minted = writer.submit_now(lambda: replace(command, receipt=received_at(self._now()))).records
        except BadInput as error:
            fate = fate_of(self._session, request) if error.code in NOT_OPEN else None
            if fate is None or fate.answer is None:
                raise
            raise BadInput(error.code, f"This request has been answered already. {fate}") from None
        outcome, result = kind.outcome(request, minted)
        # An answer is always the first record of its transaction.
        return Continuation(approval=minted[0].iri, outcome=outcome, result=result.iri)

    def _now(self) -> datetime:
        return deciding_time(self._session.journal(), self._session.now())

    def _find_request(self, id: str) -> tuple[Record, RequestKind[Any]]:
        """Return the one request that an id names, and its kind. An id may name just the transaction."""
        records, named = locate(self._session.journal(), id)
        if named is not None:
            records = [named]
        found = []
        for record in records:
            kind = kind_of(record)
            if kind is not None:
                # A call that asks again leaves its first request open, and that is the one to answer.
                found.append((request_behind(self._session.view(), record) or record, kind))
        if len(found) == 1:
            return found[0]
        advice = "See `rightful approvals list`."
        if found:
            choices = ", ".join(record.iri.short for record, _ in found)
            advice = f"Name one of: {choices}."
        raise BadInput("not-a-request", f"{id} is not one request. {advice}")


def _listing_order(request: Request) -> tuple[datetime, str, str, str]:
    return (request.time, request.entity, request.purpose, request.action or "")
