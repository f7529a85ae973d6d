"""What a retraction would touch, and then the retraction."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.iris import Iri
from rightful.web.access import Admin, Reader
from rightful.web.browsing.accounts import Account, Arrival
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)


@router.get("/impact/{run}/{local}")
def impact(request: Request, run: str, local: str, caller: Reader, service: Served) -> Response:
    account = Account(service.ledger, f"{run}/{local}")
    touched = service.ledger.impact(account.record.iri)
    return page(request, "impact.html", account=account, impact=touched, arrival=Arrival.of(account.record))


@router.post("/impact/{run}/{local}")
def retract(run: str, local: str, caller: Admin, service: Served, reason: Annotated[str, Form()] = "") -> Response:
    iri = Iri(service.ledger.retract(f"{run}/{local}", reason, by=caller.name).record)
    return RedirectResponse(f"/impact/{iri.transaction}/{iri.local}", 303)
