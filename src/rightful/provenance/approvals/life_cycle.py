"""The life cycle of a request, which is the same in every module.

1. A request is **open** while its slot holds it, until it expires by its module's clock.
2. An answer is accepted only for an open request, and **closes** it. So no request is answered twice.
3. A **denial** stands for as long as its request would have stayed open.
4. An **approval** is used once: at once, or else it is kept until the call is made again.

Each function that takes `now` takes it by the module's clock.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_time
from rightful.journal.journal import Journal
from rightful.ledger import signing
from rightful.ledger.records import Approval
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import Answer, AnswerContent
from rightful.provenance.approvals.kinds import RequestKind, Terms

R = TypeVar("R", bound=Record)


class Answering(NamedTuple, Generic[R]):
    """An answer whose request is open, and which has yet to be checked and recorded."""

    answer: Answer
    request: R
    terms: Terms
    time: datetime
    """The present, by the module's clock."""


def read_request(view: View, kind: RequestKind[R], iri: str) -> R:
    """Read a record that is known to be a request of this kind, as its own class."""
    typed: Iri[R] = Iri(iri)
    return view.record(typed)


def has_expired(kind: RequestKind[R], request: R, now: datetime) -> bool:
    """Say whether a request's time is up."""
    return now >= kind.expiry(request)


def open_request(transaction: Transaction, kind: RequestKind[R], *, slot: str, request: Record) -> None:
    """Write that a request is open. It replaces any other in its slot."""
    transaction.set_state(slot, request.iri, kind.open_group)


def close_request(transaction: Transaction, kind: RequestKind[R], *, slot: str) -> None:
    """Write that no request is open in a slot."""
    transaction.set_state(slot, None, kind.open_group)


def find_open(transaction: Transaction, kind: RequestKind[R], *, slot: str, now: datetime) -> R | None:
    """Return the request that is open in a slot, if there is one."""
    iri = transaction.slot(slot, group=kind.open_group)
    if iri is None:
        return None
    request = read_request(transaction.view, kind, iri)
    return None if has_expired(kind, request, now) else request


def list_open(journal: Journal, view: View, kind: RequestKind[R], *, time_of_day: datetime) -> Iterator[R]:
    """Yield the open requests of every subject."""
    for subject, iri in journal.state_everywhere(kind.open_group):
        request = read_request(view, kind, iri)
        now = kind.clock(view, subject, time_of_day)
        if not has_expired(kind, request, now):
            yield request


def begin_answer(transaction: Transaction[AnswerContent], kind: RequestKind[R]) -> Answering[R]:
    """Read the answer in a transaction's command, and refuse it unless its request is open.

    This mints nothing, so the module can still read other subjects before it calls `record_answer`.
    """
    content = transaction.command.content
    answer = Answer(statement=content["statement"], signature=content["signature"])
    request = read_request(transaction.view, kind, answer.read().request)
    terms = kind.terms(transaction.view, request)
    if transaction.slot(terms.slot, group=kind.open_group) != request.iri:
        raise kind.refusal(transaction.view, request, expired=False)
    now = kind.clock(transaction.view, transaction.subject.name, transaction.received)
    if has_expired(kind, request, now):
        raise kind.refusal(transaction.view, request, expired=True)
    return Answering(answer=answer, request=request, terms=terms, time=now)


def record_answer(transaction: Transaction, kind: RequestKind[R], answering: Answering[R]) -> Approval:
    """Write an answer and close its request, or refuse the answer. Call it before anything else is minted."""
    answer = answering.answer
    terms = answering.terms
    statement = answer.read()
    approver = signing.verified_signer(transaction, statement.by, terms.role, answer.signature, answer.message())
    if statement.by in terms.requesters:
        raise BadInput("own-request", f"{statement.by} made this request, and cannot answer it.")
    if statement.call != terms.call:
        raise BadInput("other-call", "This answer was signed for another call.")
    # A person signs by the time of day, whichever clock the request keeps.
    expires = datetime.fromisoformat(statement.expires)
    if transaction.received >= expires:
        raise BadInput("expired-answer", f"This answer expired at {show_time(expires)}. Sign a new one.")
    approval = Approval(
        answers=Iri(statement.request),
        verdict=statement.verdict,
        description=statement.reason or None,
        statement=answer.statement,
        signature=answer.signature,
        via_token=statement.token,
        was_attributed_to=approver.iri,
        generated_at_time=transaction.received,
    )
    transaction.mint(approval)
    close_request(transaction, kind, slot=terms.slot)
    return approval


def request_of(view: View, kind: RequestKind[R], answer: Approval) -> R:
    """Return the request that a recorded answer is to."""
    return read_request(view, kind, answer.answers)


def keep_answer(transaction: Transaction, kind: RequestKind[R], *, call: str, answer: Approval) -> None:
    """Write that an answer holds for later decisions on the same call."""
    transaction.set_state(call, answer.iri, kind.answer_group)


def forget_answer(transaction: Transaction, kind: RequestKind[R], *, call: str) -> None:
    """Write that no answer holds for a call any longer. This is how an approval is used up."""
    transaction.set_state(call, None, kind.answer_group)


def standing_answer(transaction: Transaction, kind: RequestKind[R], *, call: str, now: datetime) -> Approval | None:
    """Return the answer that was kept for a call, if it still stands. Call it before anything is minted."""
    iri = transaction.slot(call, group=kind.answer_group)
    if iri is None:
        return None
    kept: Iri[Approval] = Iri(iri)
    answer = transaction.record(kept)
    return answer if _stands(transaction, kind, answer, now=now) else None


def standing_answers(transaction: Transaction, kind: RequestKind[R], *, now: datetime) -> Iterator[Approval]:
    """Yield all the kept answers of this subject that still stand."""
    for call in sorted(transaction.state(group=kind.answer_group)):
        answer = standing_answer(transaction, kind, call=call, now=now)
        if answer is not None:
            yield answer


def forget_lapsed_answers(transaction: Transaction, kind: RequestKind[R], *, now: datetime) -> None:
    """Empty the slots of the kept answers that no longer stand."""
    for call in sorted(transaction.state(group=kind.answer_group)):
        if standing_answer(transaction, kind, call=call, now=now) is None:
            forget_answer(transaction, kind, call=call)


def _stands(transaction: Transaction, kind: RequestKind[R], answer: Approval, *, now: datetime) -> bool:
    """Say whether a kept answer stands."""
    if answer.verdict == "denied":
        request = request_of(transaction.view, kind, answer)
        return not has_expired(kind, request, now)
    if not signer_stands(transaction, kind, answer):
        return False
    statement = Answer(statement=answer.statement, signature=answer.signature).read()
    return transaction.received < datetime.fromisoformat(statement.expires)


def signer_stands(source: Transaction | View, kind: RequestKind[R], answer: Approval) -> bool:
    """Say whether an answer's signer has kept both the role and the key, as an approval needs."""
    view = view_of(source)
    role = kind.terms(view, request_of(view, kind, answer)).role
    enrolled_then = view.record(answer.was_attributed_to)
    enrolled_now = signing.holder(source, enrolled_then.name, role)
    return enrolled_now is not None and enrolled_now.public_key == enrolled_then.public_key
