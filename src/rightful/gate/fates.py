"""What became of a call that asked a person: its answer, whether that was used, and how the call ended.

It only reads what later decisions recorded. So an approval counts as void once a decision has found it so.
"""

import json
import re
from collections.abc import Sequence
from datetime import datetime

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_to_the_second
from rightful.gate import records, state
from rightful.gate.approvals import AWAITING_USER, OPEN, REQUESTS, slot_of
from rightful.gate.asking import VOID_BECAUSE
from rightful.gate.confirmations import CONFIRMATIONS
from rightful.gate.verdicts import of_class
from rightful.journal.entries import Entry
from rightful.ledger.records import Approval
from rightful.ledger.view import View
from rightful.provenance.approvals import fates, life_cycle
from rightful.provenance.approvals.answers import LIFETIME
from rightful.provenance.approvals.fates import Ending, Fate, GivenAnswer

_REASON_FOR_VOID = re.compile(rf"{VOID_BECAUSE} ([^.]*)\.")
_SIGNER_GONE = "its approver no longer holds the role, or the key that signed"


def request_behind(view: View, record: Record) -> records.Judgement | None:
    """Return the request that a judgement made or repeated. One in shadow asks nobody."""
    if not isinstance(record, records.Judgement) or record.outcome != "ask" or record.shadow:
        return None
    return view.record(record.repeats) if record.repeats else record


def fate_of(view: View, request: records.Judgement, *, now: datetime) -> Fate:
    """Say what became of a request."""
    group = OPEN if request.role else AWAITING_USER
    slot = slot_of(view, request)
    if view.slot(slot, view.subject_of(request.iri), group) == request.iri:
        return _unanswered(request, now=now).of(request)

    closing = fates.closing_records(view, request, group=group, slot=slot)
    answer = _answer_among(closing)
    if answer is None:
        return _closed_unanswered(view, request, closing).of(request)
    if answer.verdict == "denied":
        return fates.denied(until=REQUESTS.expiry(request)).of(request, answer)
    return _after_yes(view, request, answer, now=now).of(request, answer)


def _unanswered(request: records.Judgement, *, now: datetime) -> Ending:
    who = f"the role {request.role}" if request.role else "the user's yes"
    return fates.unanswered(who=who, expires=REQUESTS.expiry(request), now=now)


def _answer_among(closing: Sequence[Record]) -> GivenAnswer | None:
    for record in closing:
        if isinstance(record, Approval):
            return fates.given_answer(record)
        if isinstance(record, records.Confirmation):
            time = record.generated_at_time
            return GivenAnswer(
                id=record.iri, verdict="confirmed", by="the user", reason="", time=time, expires=time + LIFETIME
            )
    return None


def _closed_unanswered(view: View, request: records.Judgement, closing: Sequence[Record]) -> Ending:
    """Say what ended a request that nobody answered: its time, a change, or a later decision on the same call."""
    closures = [closure for closure in of_class(records.Closure, closing) if closure.judgement == request.iri]
    causes: list[records.Closure | records.Judgement] = [*closures, *of_class(records.Judgement, closing)]
    if not causes:
        return fates.CLOSED_UNSEEN
    cause = causes[0]
    if life_cycle.has_expired(REQUESTS, request, cause.generated_at_time):
        return _unanswered(request, now=cause.generated_at_time)
    if isinstance(cause, records.Closure):
        return Ending("void", f"It was closed unanswered, because {cause.description}.", cause.iri)
    if cause.outcome == "allow":
        ending = _ending_of_run(view, closing)
        return ending._replace(says=f"The call was made again, and needed no answer to this. {ending.says}")
    return Ending("void", "A newer request for the same call took its place.", cause.iri)


def _after_yes(view: View, request: records.Judgement, answer: GivenAnswer, *, now: datetime) -> Ending:
    """Follow a yes to the decision that used it or found it void, or else say whether it can still be used."""
    group = CONFIRMATIONS if answer.verdict == "confirmed" else REQUESTS.answer_group
    slot = slot_of(view, request)
    is_kept = view.slot(slot, view.subject_of(request.iri), group) == answer.id
    digest = view.record(request.intent).digest
    stopped = None
    for entry in fates.entries_after(view, Iri(answer.id)):
        is_late = _came_after(entry, answer.expires)
        # A yes that is still kept was never used, so nothing that came after its time can matter.
        if is_late and is_kept:
            break
        minted = _judgement_of_call(entry, digest)
        if not minted:
            continue
        if is_late:
            return _unused(answer, stopped, now=answer.expires)
        (judgement,) = of_class(records.Judgement, minted)
        if judgement.outcome == "allow":
            return _ending_of_run(view, minted)
        if fates.changes_slot(entry, group=group, slot=slot) or (judgement.role and request.role):
            return _void(_why_void(minted), judgement.iri)
        stopped = judgement

    if answer.verdict == "approved" and now < answer.expires:
        approval: Iri[Approval] = Iri(answer.id)
        if not life_cycle.signer_stands(view, REQUESTS, view.record(approval)):
            return _void(_SIGNER_GONE, None)
    return _unused(answer, stopped, now=now)


def _came_after(entry: Entry, moment: datetime) -> bool:
    received = json.loads(entry.body.receipt).get("received")
    return received is not None and datetime.fromisoformat(received) >= moment


def _judgement_of_call(entry: Entry, digest: str) -> list[Record]:
    """Return the records of an entry if it judges one exact call, and otherwise none."""
    if digest not in entry.body.turtle:
        return []
    minted = fates.records_in(entry)
    is_same_call = any(intent.digest == digest for intent in of_class(records.Intent, minted))
    if is_same_call and of_class(records.Judgement, minted):
        return minted
    return []


def _why_void(minted: Sequence[Record]) -> str:
    """Read from a decision's clauses why it did not take a yes. They are silent on one whose signer has gone."""
    for clause in of_class(records.Clause, minted):
        if reason := _REASON_FOR_VOID.search(clause.description or ""):
            return reason[1]
    return _SIGNER_GONE


def _void(reason: str, result: Iri | None) -> Ending:
    return Ending("void", f"The answer is void, because {reason}. The call did not run on it.", result)


def _unused(answer: GivenAnswer, stopped: records.Judgement | None, *, now: datetime) -> Ending:
    """Describe a yes on which no call has run. `stopped` is the latest decision that stopped the call despite it."""
    until = show_to_the_second(answer.expires)
    if now < answer.expires:
        ending = Ending("approved", f"It has not been used yet. The call can be made once until {until}.")
    else:
        ending = Ending("lapsed", f"The answer lapsed unused at {until}.")
    if stopped is None:
        return ending
    how = "was denied on other grounds" if stopped.outcome == "deny" else "needed another person's yes too"
    return Ending(ending.state, f"{ending.says} The call was made again, and {how}.", stopped.iri)


# How a call that was let through ended


def carrying_out(view: View, action: Iri) -> Ending | None:
    """Say how the latest call ended that was allowed on an emitted action, or return None if there is none."""
    journal = view.journal
    assert journal
    emission = journal.entry(action.transaction)
    assert emission
    for position in sorted(journal.dependants(emission.position), reverse=True):
        (entry,) = journal.entries(after=position - 1, until=position)
        if "<Attempt1> " not in entry.body.turtle:
            continue
        minted = fates.records_in(entry)
        if any(action in clause.grounds and clause.state == "pass" for clause in of_class(records.Clause, minted)):
            return _ending_of_run(view, minted)
    return None


def _ending_of_run(view: View, minted: Sequence[Record]) -> Ending:
    """Say how a call ended, given the records of the entry that let it through."""
    (attempt,) = of_class(records.Attempt, minted)
    return ending_of_attempt(view, attempt)


def ending_of_attempt(view: View, attempt: records.Attempt) -> Ending:
    """Say how an attempt ended: it `ran`, it `failed`, or it is `unconfirmed`."""
    call = f"The call was let through at {show_to_the_second(attempt.started_at_time)}"
    report = _last_report(view, attempt)
    if report is None:
        return Ending("unconfirmed", f"{call}, and no outcome has been reported.", attempt.used)
    if isinstance(report, records.Reconciliation):
        if report.done:
            return Ending("ran", f"{call}, and was later found to have taken effect.", attempt.used)
        return Ending("failed", f"{call}, and was found to have had no effect.", attempt.used)
    if not _has_failed(report):
        return Ending("ran", f"{call}, and ran.", attempt.used)
    says = f"{call}, but {report.description or 'it failed'}".removesuffix(".") + "."
    if state.is_unconfirmed(view, view.subject_of(attempt.iri), attempt.iri):
        says += " It may have taken effect all the same."
    return Ending("failed", says, attempt.used)


def _has_failed(outcome: records.Outcome) -> bool:
    """A result that was only kept from the agent is no failure."""
    return outcome.failed or bool(outcome.description and not outcome.withheld)


def _last_report(view: View, attempt: records.Attempt) -> records.Outcome | records.Reconciliation | None:
    last = None
    for entry in fates.entries_after(view, attempt.iri):
        if attempt.iri.transaction not in entry.body.turtle:
            continue
        for record in fates.records_in(entry):
            if isinstance(record, records.Outcome | records.Reconciliation) and record.attempt == attempt.iri:
                last = record
        # Only a failure can be followed by another report.
        if isinstance(last, records.Reconciliation) or (last and not _has_failed(last)):
            break
    return last
