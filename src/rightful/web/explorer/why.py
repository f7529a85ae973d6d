"""Why a record came to be. What the visitor has unfolded is in the address, so the page needs no script."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from rightful.web.access import Reader
from rightful.web.browsing.accounts import Account
from rightful.web.replies import page
from rightful.web.report import told, why_html
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
Way = Annotated[str, Query(pattern=r"^([0-9]{1,6}(\.[0-9]{1,6}){0,199})?$")]


@router.get("/why/{run}/{local}")
def why(request: Request, run: str, local: str, caller: Reader, service: Served, way: Way = "") -> Response:
    account = Account(service.ledger, f"{run}/{local}")
    shown = told(account, [int(choice) for choice in way.split(".") if choice])
    return page(request, "why.html", **shown, sequels=account.sequels(service.settings.timeout))


@router.get("/why/{run}/{local}/report")
def report(run: str, local: str, caller: Reader, service: Served) -> Response:
    iri = Account(service.ledger, f"{run}/{local}").record.iri
    saved = {"Content-Disposition": f'attachment; filename="why-{iri.short.replace("/", "-")}.html"'}
    return HTMLResponse(why_html(service.ledger, iri), headers=saved)
