"""Requests and answers, as an approver sees them in the explorer. Nothing here writes."""

from rightful.algebra.outcomes import main_result
from rightful.client import Ledger
from rightful.gate.state import GATE
from rightful.ledger import signing
from rightful.ledger.ids import locate
from rightful.ledger.records import Approval
from rightful.provenance.approvals.service import Request
from rightful.web.browsing.lines import Line, line_of


def obstacle(ledger: Ledger, request: Request, name: str) -> str | None:
    """Say why somebody cannot answer a request, or return None if they can."""
    is_own_call = request.purpose == GATE and request.entity == name
    if is_own_call:
        return f"{name} made this request, and cannot answer it."
    if signing.holder(ledger.session.view(), name, request.role) is None:
        refusal = signing.not_enrolled(name, request.role)
        return f"{name} is not enrolled to answer this. {refusal.message}"
    return None


def answered(ledger: Ledger, id: str) -> list[Line]:
    """Return a line for an answer, and one for the result if everything was decided afresh with it."""
    records, _ = locate(ledger.session.journal(), id)
    if not records or not isinstance(records[0], Approval):
        return []
    view = ledger.session.view()
    answer = records[0]
    lines = [line_of(view, answer)]
    result = main_result(records)
    if result.iri != answer.iri:
        lines.append(line_of(view, result))
    return lines
