"""The page of the branches of memory, and of what one believes."""

from fastapi import APIRouter, Request, Response

from rightful.core.errors import BadInput, suggest
from rightful.memory.results import Belief
from rightful.memory.service.reviews import count_to_review
from rightful.memory.validity import NEEDS_REVIEW
from rightful.web.access import Reader
from rightful.web.browsing.branches import branch_names, long_findings, summarise_branch
from rightful.web.explorer.paging import PageCursor, Paging
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50
BRANCHES_PER_PAGE = 50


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
    paging = Paging(beliefs, cursor, key=_doubted_first, size=PER_PAGE)
    # The list shows the page that holds the chosen branch, so it needs no cursor of its own.
    start = names.index(memory.name) // BRANCHES_PER_PAGE * BRANCHES_PER_PAGE
    end = start + BRANCHES_PER_PAGE
    return page(
        request,
        "memory.html",
        names=names,
        to_review=count_to_review(session, names[start:end]),
        start=start,
        previous_branch=names[start - BRANCHES_PER_PAGE] if start else None,
        next_branch=names[end] if end < len(names) else None,
        branch=summarise_branch(session, memory.name),
        paging=paging,
        findings=long_findings(session, paging.items),
        doubted=len(doubted),
    )


def _doubted_first(belief: Belief) -> tuple[bool, str, str]:
    return (belief.application != NEEDS_REVIEW, belief.topic, belief.scope)
