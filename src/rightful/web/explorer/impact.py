"""The page that shows what a retraction would touch, and its form, which retracts."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.iris import Iri
from rightful.web.access import Admin, Reader
from rightful.web.browsing.dossier import Dossier, Input
from rightful.web.explorer.why import TransactionDigest
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)


@router.get("/impact/{run}/{local}")
def show_impact(request: Request, transaction: TransactionDigest, local: str, _: Reader, service: Served) -> Response:
    """Show all that rests on a record."""
    dossier = Dossier(service.ledger, f"{transaction}/{local}")
    impact = service.ledger.impact(dossier.record.iri)
    return page(request, "impact.html", dossier=dossier, impact=impact, input=Input.of(dossier.record))


@router.post("/impact/{run}/{local}")
def retract(
    transaction: TransactionDigest, local: str, caller: Admin, service: Served, reason: Annotated[str, Form()] = ""
) -> Response:
    """Write a record's withdrawal, and go back to its impact."""
    impact = service.ledger.retract(f"{transaction}/{local}", reason, by=caller.name)
    iri = Iri(impact.record)
    return RedirectResponse(f"/impact/{iri.transaction}/{iri.local}", 303)
