"""The page of the purposes, and the arrows between them."""

from fastapi import APIRouter, Request, Response

from rightful.algebra.arrows.registry import registered
from rightful.algebra.registry import declared, purpose_keys
from rightful.web.access import Reader
from rightful.web.explorer.arrow_diagram import draw_arrows
from rightful.web.explorer.event_words import observations, origin_of
from rightful.web.explorer.rule_words import RULE_WORDS
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)


@router.get("/purposes")
def list_purposes(request: Request, _: Reader, service: Served) -> Response:
    """Show every purpose's rules, the arrows, and the pairs of purposes that only a path of arrows connects."""
    ledger = service.ledger
    view = ledger.session.view()
    arrows = registered(view)
    purposes = [declared(view, key) for key in purpose_keys(ledger.session.journal())]
    return page(
        request,
        "purposes.html",
        purposes=purposes,
        observations=observations(purposes),
        origin_of=origin_of,
        arrows=arrows,
        paths=[connection for connection in ledger.arrows.list() if connection.kind == "path"],
        diagram=draw_arrows(arrows),
        **RULE_WORDS,
    )
