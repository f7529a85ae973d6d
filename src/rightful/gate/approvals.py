"""The gate's requests: calls that its policy asks a person about.

A request is a judgement whose outcome is `ask`. A conversation has at most one open for each exact call, and it
expires by the time of day. An approval is kept until the same call is made again, and is then used up.

A denial covers the exact call whatever the policy becomes. A request and its approval hold only while the tool's terms
are the same, and its rules read the same values.
"""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate.commands import ANSWER
from rightful.gate.delegation.chain import makers_of
from rightful.gate.records import Clause, Closure, Judgement
from rightful.gate.state import GATE, conversation_subject
from rightful.ledger.command import Command
from rightful.ledger.records import Approval
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.approvals import life_cycle
from rightful.provenance.approvals.answers import Answer, AnswerContent
from rightful.provenance.approvals.kinds import AnswerOutcome, RequestKind, Summary, Terms

OPEN = "all/open-calls"
AWAITING_USER = "all/awaiting-user"
"""The group of the requests that wait for the end user's yes. One request may be in both groups."""
OPEN_FOR = timedelta(hours=24)
_CLOSURES = "closures"


def exact_call(version: str, digest: str) -> str:
    """Name what an answer is signed for: one call, as one version of the policy asked about it."""
    return f"{version}/{digest}"


def slots_of_call(source: Transaction | View, conversation: str, group: str, digest: str) -> dict[str, Iri[Any]]:
    """Return the slots of a group that are about one exact call, under any version of the policy."""
    slots = source.state(conversation_subject(conversation), group)
    if not slots:
        return {}
    return {slot: slots[slot] for slot in sorted(slots) if slot.endswith(digest)}


def is_unanswered(view: View, conversation: str, digest: str) -> bool:
    """Say whether an exact call has a request that nobody has answered, even one that has expired."""
    return any(slots_of_call(view, conversation, group, digest) for group in (OPEN, AWAITING_USER))


def slot_of(view: View, request: Judgement) -> str:
    """Name the slot that holds a request while it is open."""
    return exact_call(view.record(request.policy).version, view.record(request.intent).digest)


def close_as_void(transaction: Transaction, request: Judgement, reason: str) -> None:
    """Write that a request can no longer be answered, and why, unless it is closed already."""
    slot = slot_of(transaction.view, request)
    groups = [group for group in (OPEN, AWAITING_USER) if transaction.slot(slot, group=group) == request.iri]
    if not groups:
        return
    closure = transaction.mint(
        Closure(judgement=request.iri, description=reason, generated_at_time=transaction.received)
    )
    transaction.set_state(request.iri, closure.iri, _CLOSURES)
    for group in groups:
        transaction.set_state(slot, None, group)


def closed(view: View, request: Judgement) -> BadInput:
    """Make the error for an answer to a request that is no longer open."""
    closure: Iri[Any] | None = view.slot(request.iri, view.subject_of(request.iri), _CLOSURES)
    if closure is None:
        return BadInput("closed-request", "This request has been answered, or has expired.")
    reason = view.record(closure).description
    return BadInput("closed-request", f"This request was closed, because {reason}. The call must be made again.")


class _AskedCalls:
    """The gate's `RequestKind`, which describes each member."""

    open_group = OPEN
    answer_group = "answers"

    def is_request(self, record: Record) -> bool:
        return isinstance(record, Judgement) and bool(record.role)

    def terms(self, view: View, request: Judgement) -> Terms:
        intent = view.record(request.intent)
        call = slot_of(view, request)
        assert request.role is not None, "only a judgement that asks is a request"
        return Terms(slot=call, call=call, role=request.role, requesters=makers_of(view, intent))

    def summary(self, view: View, request: Judgement) -> Summary:
        intent = view.record(request.intent)
        questions = []
        for ground in view.records(request.was_derived_from):
            if isinstance(ground, Clause) and ground.state == "ask" and ground.description:
                questions.append(ground.description)
        return Summary(
            state="asked",
            entity=intent.principal,
            purpose=GATE,
            action=intent.tool,
            arguments=json.loads(intent.arguments),
            reason=" ".join(questions),
            time=request.generated_at_time,
        )

    def clock(self, view: View, subject: str, now: datetime) -> datetime:
        return now

    def expiry(self, request: Judgement) -> datetime:
        return request.generated_at_time + OPEN_FOR

    def refusal(self, view: View, request: Judgement, *, expired: bool) -> BadInput:
        return closed(view, request)

    def command(self, view: View, request: Judgement, answer: Answer) -> Command:
        content = AnswerContent(statement=answer.statement, signature=answer.signature)
        return ANSWER.command(view.subject_of(request.iri), content)

    def outcome(self, request: Judgement, minted: Sequence[Record]) -> tuple[AnswerOutcome, Record]:
        (recorded,) = minted
        assert isinstance(recorded, Approval)
        return recorded.verdict, request


REQUESTS: RequestKind[Judgement] = _AskedCalls()


def answer(transaction: Transaction[AnswerContent]) -> None:
    """Write a person's answer, and keep it for when the same call is made again and everything is decided afresh."""
    answering = life_cycle.begin_answer(transaction, REQUESTS)
    recorded = life_cycle.record_answer(transaction, REQUESTS, answering)
    life_cycle.keep_answer(transaction, REQUESTS, call=answering.terms.call, answer=recorded)
