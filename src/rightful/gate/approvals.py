"""The gate's requests: calls that its policy asks a person about.

A request is a judgement whose outcome is `ask`. A conversation has at most one open for each exact call, and it
expires by the time of day. An approval is kept until the same call is made again, and is then used up.
"""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta

from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.gate.commands import ANSWER
from rightful.gate.records import Clause, Judgement
from rightful.gate.state import GATE, conversation_subject
from rightful.ledger.command import Command
from rightful.ledger.records import Approval
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.approvals import life_cycle
from rightful.provenance.approvals.answers import Answer, AnswerContent
from rightful.provenance.approvals.kinds import AnswerOutcome, RequestKind, Summary, Terms

OPEN = "all/open-calls"
OPEN_FOR = timedelta(hours=24)


def exact_call(version: str, digest: str) -> str:
    """Name what an answer covers: one call, under one version of the policy."""
    return f"{version}/{digest}"


def is_unanswered(view: View, conversation: str, call: str) -> bool:
    """Say whether an exact call has a request that nobody has answered, even one that has expired."""
    return view.slot(call, conversation_subject(conversation), OPEN) is not None


class _AskedCalls:
    """The gate's `RequestKind`, which describes each member."""

    open_group = OPEN
    answer_group = "answers"

    def is_request(self, record: Record) -> bool:
        return isinstance(record, Judgement) and bool(record.role)

    def terms(self, view: View, request: Judgement) -> Terms:
        intent = view.record(request.intent)
        call = exact_call(view.record(request.policy).version, intent.digest)
        assert request.role is not None, "only a judgement that asks is a request"
        return Terms(slot=call, call=call, role=request.role, requester=intent.principal)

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

    def refusal(self, request: Judgement, *, expired: bool) -> BadInput:
        return BadInput("closed-request", "This request has been answered, or has expired.")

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
