"""The audit of the tools that `serve --tools` names, and what the store knows of tools."""

from collections import defaultdict

from fastapi import APIRouter, Request, Response

from rightful.core.errors import RightfulError
from rightful.harness.audit.findings import FINDING_RULES
from rightful.harness.audit.report import HarnessAudit
from rightful.harness.audit.summary import summarize
from rightful.harness.grades import COUPLINGS, SURFACES, Grade
from rightful.harness.tools import TOP_LEVEL, TRANSITIONS
from rightful.web.access import Reader
from rightful.web.browsing.tool_use import tool_use
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
_ROWS = 20
_LATTICE = [[Grade(coupling, surface) for coupling in COUPLINGS] for surface in reversed(SURFACES)]


def _placed(audit: HarnessAudit) -> dict[Grade, list[tuple[str, str]]]:
    """The kind and the name of whatever has each grade."""
    placed = defaultdict(list, {audit.harness: [("harness", "the harness")]})
    for agent in audit.agents:
        placed[agent.grade].append(("agent", agent.name))
        if agent.interface != agent.grade:
            placed[agent.interface].append(("interface", agent.name))
    return placed


@router.get("/tools")
def tools(request: Request, _: Reader, service: Served) -> Response:
    try:
        known, failure = tool_use(service.ledger, service.settings.timeout, _ROWS), None
    except RightfulError as error:  # The audit needs no index, so it is shown all the same.
        known, failure = [], error.message
    if not (files := service.settings.tools):
        return page(request, "tools.html", audit=None, known=known, failure=failure)
    audit = service.ledger.harness.audit(*files)  # Each time, so that the page follows the files.
    drawing = {
        "lattice": _LATTICE,
        "placed": _placed(audit),
        "top": TOP_LEVEL,
        "transitions": TRANSITIONS,
        "rules": FINDING_RULES,
    }
    return page(request, "tools.html", audit=audit, known=known, failure=failure, summary=summarize(audit), **drawing)
