"""The page of the requests that wait for a person, and its form, which answers one."""

from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.iris import Iri
from rightful.ledger.reasons import checked_reason
from rightful.provenance.approvals import service as approvals
from rightful.web.access import Approver, Reader
from rightful.web.api import Answer, sign_and_submit
from rightful.web.browsing import waiting
from rightful.web.browsing.dossier import Dossier
from rightful.web.explorer.paging import PageCursor, Paging
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 10


class Card(NamedTuple):
    """One request on the page."""

    request: approvals.Request
    dossier: Dossier
    obstacle: str | None
    """Why this visitor cannot answer it."""


@router.get("/approvals")
def list_requests(request: Request, caller: Reader, service: Served, cursor: PageCursor, answer: str = "") -> Response:
    """Show the open requests. `answer` names the transaction of an answer that has just been given."""
    ledger = service.ledger
    paging = Paging(ledger.approvals.list(), cursor, key=lambda waits: (waits.time, waits.id), size=PER_PAGE)
    cards = []
    for open_request in paging.items:
        dossier = Dossier(ledger, open_request.id)
        obstacle = waiting.obstacle(ledger, open_request, caller.name)
        cards.append(Card(request=open_request, dossier=dossier, obstacle=obstacle))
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
    """Write the visitor's answer to a request, and go back to the list."""
    answer = Answer(request=id, verdict=verdict, reason=checked_reason(reason))
    continuation = sign_and_submit(caller, answer, service.ledger)
    return RedirectResponse(f"/approvals?answer={Iri(continuation.approval).transaction}", 303)
