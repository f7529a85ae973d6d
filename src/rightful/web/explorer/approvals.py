"""The inbox: the requests that wait for a person, their history, each one's own page, and the form that answers one."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.times import show_duration
from rightful.ledger.reasons import checked_reason
from rightful.provenance.approvals.answers import LIFETIME
from rightful.provenance.approvals.service import NOT_OPEN
from rightful.web.access import Approver, Caller, Reader
from rightful.web.api import Answer, sign_and_submit
from rightful.web.browsing import waiting
from rightful.web.explorer.paging import PageCursor, Paging
from rightful.web.explorer.why import TransactionDigest
from rightful.web.pages import address
from rightful.web.replies import page
from rightful.web.service import Served, Service

router = APIRouter(include_in_schema=False)
PER_PAGE = 10
ROWS_PER_PAGE = 25
_RECORDED_AS = {"approve": "approved", "deny": "denied"}
_FOR_CARDS = {"lifetime": LIFETIME, "duration": show_duration}


@router.get("/approvals")
def list_requests(
    request: Request, caller: Reader, service: Served, cursor: PageCursor, answer: str = "", again: bool = False
) -> Response:
    """Show the open requests. `answer` names the transaction of an answer that has just been given, perhaps `again`."""
    ledger = service.ledger
    paging = Paging(service.waiting.listed(), cursor, key=lambda waits: (waits.time, waits.id), size=PER_PAGE)
    cards = [_card(service, waits.id, caller) for waits in paging.items]
    answered = waiting.answered(ledger, answer) if answer else None
    failing = service.notifications.failing()
    return page(
        request,
        "approvals.html",
        cards=cards,
        paging=paging,
        answered=answered,
        again=again,
        failing=failing,
        **_FOR_CARDS,
    )


@router.get("/approvals/history")
def list_history(
    request: Request, _: Reader, service: Served, cursor: PageCursor, unanswered: bool = False
) -> Response:
    """Show the answered requests, or else those that ended with no answer, with what came of each."""
    ledger = service.ledger
    if unanswered:
        requests = service.history.unanswered(waiting=set(service.waiting.requests()))
    else:
        requests = service.history.answered()
    paging = Paging(requests, cursor, key=lambda listed: (listed.time, listed.id), size=ROWS_PER_PAGE, descending=True)
    rows = [waiting.row_of(ledger, service.history, listed) for listed in paging.items]
    return page(request, "approvals_history.html", rows=rows, paging=paging, unanswered=unanswered)


@router.get("/approvals/{run}/{local}")
def show_request(
    request: Request, transaction: TransactionDigest, local: str, caller: Reader, service: Served
) -> Response:
    """Show one request: its card while it waits, and afterwards what came of it too."""
    id = f"{transaction}/{local}"
    fate = service.ledger.approvals.fate(id)
    if fate is None:
        raise BadInput("not-found", f"{id} is not a request: it asked nobody.")
    try:
        card = _card(service, fate.request, caller, all_earlier=True)
    except BadInput as error:
        if error.code != "not-a-request":
            raise
        return RedirectResponse(address(fate.request), 303)  # It asks only the end user, who has no card.
    return page(request, "approval.html", card=card, **_FOR_CARDS)


def _card(service: Service, id: str, caller: Caller, *, all_earlier: bool = False) -> waiting.Card:
    request = service.ledger.approvals.get(id)
    return waiting.card_of(service.ledger, service.history, request, visitor=caller.name, all_earlier=all_earlier)


@router.post("/approvals")
def give_answer(
    caller: Approver,
    service: Served,
    id: Annotated[str, Form()],
    verdict: Annotated[Literal["approve", "deny"], Form()],
    reason: Annotated[str, Form()] = "",
) -> Response:
    """Write the visitor's answer to a request, and go back to the list.

    If the request has had the same answer already, as after a second click, that one is reported instead.
    """
    answer = Answer(request=id, verdict=verdict, reason=checked_reason(reason))
    try:
        continuation = sign_and_submit(caller, answer, service.ledger)
    except BadInput as error:
        if error.code not in NOT_OPEN:
            raise
        fate = service.ledger.approvals.fate(id)
        assert fate, "only a request can be closed"
        if fate.answer is None:
            raise BadInput("closed-request", f"This request can no longer be answered. {fate}") from None
        if fate.answer.verdict != _RECORDED_AS[verdict]:
            message = f"{fate.answer.by} answered first, so your answer was not recorded. {fate}"
            raise BadInput("closed-request", message) from None
        return RedirectResponse(f"/approvals?answer={Iri(fate.answer.id).transaction}&again=true", 303)
    return RedirectResponse(f"/approvals?answer={Iri(continuation.approval).transaction}", 303)
