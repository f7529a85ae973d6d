"""The page that shows what a retraction would touch, and its form, which retracts."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.errors import one_of
from rightful.core.iris import Iri
from rightful.web.access import Admin, Reader
from rightful.web.browsing.dossier import Dossier, Input
from rightful.web.browsing.touched import groups_of, rows_of
from rightful.web.explorer.paging import PageCursor, Paging
from rightful.web.explorer.why import TransactionDigest
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50


@router.get("/impact/{run}/{local}")
def show_impact(
    request: Request,
    transaction: TransactionDigest,
    local: str,
    _: Reader,
    service: Served,
    cursor: PageCursor,
    only: str = "",
) -> Response:
    """Show all that rests on a record, or `only` one group of that."""
    dossier = Dossier(service.ledger, f"{transaction}/{local}")
    impact = service.ledger.impact(dossier.record.iri)
    groups = groups_of(impact)
    if only:
        one_of("group", only, tuple(group.name for group in groups))
    return page(
        request,
        "impact.html",
        dossier=dossier,
        impact=impact,
        input=Input.of(dossier.record),
        groups=[group for group in groups if group.conclusions],
        only=only,
        paging=Paging(rows_of(groups, only), cursor, key=lambda row: row.place, size=PER_PAGE),
    )


@router.post("/impact/{run}/{local}")
def retract(
    transaction: TransactionDigest, local: str, caller: Admin, service: Served, reason: Annotated[str, Form()] = ""
) -> Response:
    """Write a record's withdrawal, and go back to its impact."""
    impact = service.ledger.retract(f"{transaction}/{local}", reason, by=caller.name)
    iri = Iri(impact.record)
    return RedirectResponse(f"/impact/{iri.transaction}/{iri.local}", 303)
