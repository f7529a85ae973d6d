"""The branches of memory, and what one believes."""

from fastapi import APIRouter, Request, Response

from rightful.core.errors import BadInput, suggest
from rightful.memory.validity import NEEDS_REVIEW
from rightful.web.access import Reader
from rightful.web.browsing.branches import branch_names, summarise_branch
from rightful.web.explorer.paging import Paging
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50


@router.get("/memory")
def memory(request: Request, _: Reader, service: Served, branch: str = "", start: int = 0) -> Response:
    names = branch_names(service.ledger.session)
    if not (branch or names):
        return page(request, "memory.html", names=names)
    chosen = service.ledger.memory(branch or names[0])
    if chosen.name not in names:
        raise BadInput("not-found", f"There is no branch {chosen.name}.{suggest(chosen.name, names)}")
    beliefs = sorted(chosen.beliefs(), key=lambda each: each.application != NEEDS_REVIEW)
    found, doubted = Paging(beliefs, start, PER_PAGE), sum(each.application == NEEDS_REVIEW for each in beliefs)
    shown = summarise_branch(service.ledger.session, chosen.name)
    return page(request, "memory.html", names=names, branch=shown, found=found, doubted=doubted)
