"""Requests and answers, as an approver sees them."""

from rightful.algebra.outcomes import principal
from rightful.client import Ledger
from rightful.gate.policy import GATE
from rightful.ledger import signing
from rightful.ledger.ids import locate
from rightful.provenance.approvals.service import Request
from rightful.web.browsing.lines import Line, line_of


def obstacle(ledger: Ledger, request: Request, name: str) -> str | None:
    """Why somebody cannot answer a request, if they cannot."""
    if request.purpose == GATE and request.entity == name:
        return f"{name} made this request, and cannot answer it."
    if signing.holder(ledger.session.view(), name, request.role) is None:
        return f"{name} is not enrolled to answer this. {signing.not_enrolled(name, request.role).message}"
    return None


def answered(ledger: Ledger, id: str) -> list[Line]:
    """An answer and, if everything was decided afresh with it, the result."""
    records, view = locate(ledger.session.journal(), id)[0], ledger.session.view()
    if not records or records[0].type != "core:Approval":
        return []
    return [line_of(view, each) for each in {one.iri: one for one in (records[0], principal(records))}.values()]
