"""What waits for a person, and their answer."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.iris import Iri
from rightful.ledger.reasons import checked_reason
from rightful.web.access import Approver, Reader
from rightful.web.api import Answer, sign_and_submit
from rightful.web.browsing import waiting
from rightful.web.browsing.accounts import Account
from rightful.web.explorer.paging import Paging
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 10


@router.get("/approvals")
def approvals(request: Request, caller: Reader, service: Served, answer: str = "", start: int = 0) -> Response:
    ledger = service.ledger
    paging = Paging(ledger.approvals.list(), start, PER_PAGE)
    cards = [(each, Account(ledger, each.id), waiting.obstacle(ledger, each, caller.name)) for each in paging.items]
    answered = waiting.answered(ledger, answer) if answer else []
    return page(request, "approvals.html", cards=cards, paging=paging, answered=answered)


@router.post("/approvals")
def give_answer(
    caller: Approver,
    service: Served,
    id: Annotated[str, Form()],
    verdict: Annotated[Literal["approve", "deny"], Form()],
    reason: Annotated[str, Form()] = "",
) -> Response:
    answer = Answer(request=id, verdict=verdict, reason=checked_reason(reason))
    given = sign_and_submit(caller, answer, service.ledger)
    return RedirectResponse(f"/approvals?answer={Iri(given.approval).transaction}", 303)
