"""What became of a queued, proposed or held request. An approval is used at once, so one entry tells it all."""

from collections.abc import Sequence
from datetime import datetime

from rightful.algebra import records
from rightful.algebra.approvals import REQUESTS, AnyRequest, slot_of
from rightful.algebra.outcomes import Outcome, main_result
from rightful.core.records import Record
from rightful.ledger.records import Approval
from rightful.ledger.view import View
from rightful.provenance.approvals import fates
from rightful.provenance.approvals.fates import Ending, Fate


def fate_of(view: View, request: AnyRequest, *, now: datetime) -> Fate:
    """Say what became of a request."""
    subject = view.subject_of(request.iri)
    slot = slot_of(request)
    if view.slot(slot, subject, REQUESTS.open_group) == request.iri:
        return _unanswered(request, now=REQUESTS.clock(view, subject, now)).of(request)

    closing = fates.closing_records(view, request, group=REQUESTS.open_group, slot=slot)
    approval = closing[0] if closing else None
    if not isinstance(approval, Approval) or approval.answers != request.iri:
        return _closed_unanswered(request, closing).of(request)
    answer = fates.given_answer(approval)
    if approval.verdict == "denied":
        return fates.denied(until=REQUESTS.expiry(request)).of(request, answer)
    return _fresh_decision(main_result(closing)).of(request, answer)


def request_behind(view: View, record: Record) -> AnyRequest | None:
    """Return the request that a record is, or the one for which a deferral waited."""
    if isinstance(record, AnyRequest) and REQUESTS.is_request(record):
        return record
    if isinstance(record, records.Deferral) and record.reason == "awaiting-approval":
        for used in view.records(view.record(record.was_generated_by).used):
            if isinstance(used, records.Request):
                return used
    return None


def _unanswered(request: AnyRequest, *, now: datetime) -> Ending:
    return fates.unanswered(who=f"the role {request.role}", expires=REQUESTS.expiry(request), now=now)


def _closed_unanswered(request: AnyRequest, closing: Sequence[Record]) -> Ending:
    """Say what ended a request that nobody answered: its time, or a later decision."""
    if not closing:
        return fates.CLOSED_UNSEEN
    results = [record for record in closing if isinstance(record, Outcome)]
    clock = max((result.generated_at_time for result in results), default=request.generated_at_time)
    if clock >= REQUESTS.expiry(request):
        return _unanswered(request, now=clock)
    for result in results:
        if isinstance(result, records.Action) and result.name == request.name:
            return Ending("void", "The action was emitted later, and needed no answer to this.", result.iri)
        if isinstance(result, AnyRequest) and result.role and slot_of(result) == slot_of(request):
            return Ending("void", "A newer request took its place before anybody answered.", result.iri)
    if isinstance(request, records.Hold):
        return Ending("void", "The conflict ended before anybody answered.")
    return Ending("void", "A later decision closed it before anybody answered.")


def _fresh_decision(result: Record) -> Ending:
    """Describe the main result of the decision that an approval started."""
    if isinstance(result, records.Action):
        return Ending("emitted", f"The action {result.name} was emitted.", result.iri)
    why = ""
    if isinstance(result, records.ControlRecord | records.Rejection):
        why = f" {result.description or result.reason.replace('-', ' ').capitalize() + '.'}"
    if REQUESTS.is_request(result):
        return Ending("asked-again", f"Decided afresh, it made a new request.{why}", result.iri)
    if isinstance(result, records.Deferral):
        return Ending("deferred", f"Decided afresh, it was deferred.{why}", result.iri)
    if isinstance(result, records.Block):
        return Ending("blocked", f"Decided afresh, it was blocked.{why}", result.iri)
    return Ending("void", f"Decided afresh, it no longer had the grounds for an action.{why}", result.iri)
