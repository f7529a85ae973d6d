"""The pages of resolutions and their contracts."""

from fastapi import APIRouter, Request, Response

from rightful.web.access import Reader
from rightful.web.browsing import commitments
from rightful.web.explorer.paging import PageCursor, Paging
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50


@router.get("/contracts")
def list_resolutions(request: Request, _: Reader, service: Served, cursor: PageCursor) -> Response:
    """Show the resolutions, newest first."""
    session = service.ledger.session
    receipts = commitments.receipts(session)
    numbers = {receipt.iri: number for number, receipt in enumerate(reversed(receipts))}
    paging = Paging(receipts, cursor, key=lambda receipt: (numbers[receipt.iri],), size=PER_PAGE, descending=True)
    rows = commitments.summaries(session, paging.items)
    return page(request, "contracts.html", paging=paging, rows=rows)


@router.get("/contracts/show")
def show_resolution(request: Request, _: Reader, service: Served, id: str) -> Response:
    """Show one resolution, with its contract if it made one."""
    return page(request, "contract.html", commitment=commitments.commitment(service.ledger.session, id))
