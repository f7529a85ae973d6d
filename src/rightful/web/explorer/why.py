"""The page that says why a record came to be. What the visitor has unfolded is kept in the address."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import HTMLResponse

from rightful.web.access import Reader
from rightful.web.browsing.dossier import Dossier
from rightful.web.replies import page
from rightful.web.report import grounds_values, why_html
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)

TransactionDigest = Annotated[str, Path(alias="run")]
"""The first half of a record's id. A route's path is a label of the metrics, so there it keeps the name `run`."""
_Way = Annotated[str, Query(pattern=r"^([0-9]{1,6}(\.[0-9]{1,6}){0,199})?$")]
"""The ground that was chosen at each step down, such as `0.2.1`."""


@router.get("/why/{run}/{local}")
def show_why(
    request: Request,
    transaction: TransactionDigest,
    local: str,
    _: Reader,
    service: Served,
    way: _Way = "",
    complete: bool = False,
) -> Response:
    """Show a record's reasons, its grounds and what came of it."""
    dossier = Dossier(service.ledger, f"{transaction}/{local}", complete=complete)
    choices = [int(choice) for choice in way.split(".") if choice]
    return page(request, "why.html", **grounds_values(dossier, choices))


@router.get("/why/{run}/{local}/report")
def download_report(transaction: TransactionDigest, local: str, _: Reader, service: Served) -> Response:
    """Send the auditor's page as a file."""
    iri = Dossier(service.ledger, f"{transaction}/{local}").record.iri
    file_name = f"why-{iri.short.replace('/', '-')}.html"
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return HTMLResponse(why_html(service.ledger, iri), headers=headers)
