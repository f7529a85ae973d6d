"""Resolutions and their contracts."""

from fastapi import APIRouter, Request, Response

from rightful.web.access import Reader
from rightful.web.browsing import commitments
from rightful.web.explorer.paging import Paging
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50


@router.get("/contracts")
def listing(request: Request, _: Reader, service: Served, start: int = 0) -> Response:
    found = Paging(commitments.receipts(service.ledger.session), start, PER_PAGE)
    rows = [commitments.resolved(service.ledger.session, each) for each in found.items]
    return page(request, "contracts.html", found=found, rows=rows)


@router.get("/contracts/show")
def show(request: Request, _: Reader, service: Served, id: str) -> Response:
    return page(request, "contract.html", shown=commitments.commitment(service.ledger.session, id))
