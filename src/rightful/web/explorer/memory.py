"""The page of the branches of memory, and of what one believes."""

from fastapi import APIRouter, Request, Response

from rightful.core.errors import BadInput, suggest
from rightful.memory.results import Belief
from rightful.memory.validity import NEEDS_REVIEW
from rightful.web.access import Reader
from rightful.web.browsing.branches import branch_names, summarise_branch
from rightful.web.explorer.paging import PageCursor, Paging
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50


@router.get("/memory")
def show_branch(request: Request, _: Reader, service: Served, cursor: PageCursor, branch: str = "") -> Response:
    """Show a branch's beliefs, with those that need review first. By default, the branch is the first of the list."""
    session = service.ledger.session
    names = branch_names(session)
    if not branch and not names:
        return page(request, "memory.html", names=names)
    memory = service.ledger.memory(branch or names[0])
    if memory.name not in names:
        raise BadInput("not-found", f"There is no branch {memory.name}.{suggest(memory.name, names)}")
    beliefs = memory.beliefs()
    doubted = [belief for belief in beliefs if belief.application == NEEDS_REVIEW]
    return page(
        request,
        "memory.html",
        names=names,
        branch=summarise_branch(session, memory.name),
        paging=Paging(beliefs, cursor, key=_doubted_first, size=PER_PAGE),
        doubted=len(doubted),
    )


def _doubted_first(belief: Belief) -> tuple[bool, str, str]:
    return (belief.application != NEEDS_REVIEW, belief.topic, belief.scope)
