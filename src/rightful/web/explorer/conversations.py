"""The list of conversations, and the timeline of one."""

from fastapi import APIRouter, Request, Response

from rightful.core.iris import Iri
from rightful.gate.timelines.events import ConversationEvent, as_text
from rightful.web.access import Reader
from rightful.web.pages import anchor_of
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50
EVENTS_PER_PAGE = 100


@router.get("/conversations")
def list_conversations(
    request: Request,
    _: Reader,
    service: Served,
    text: str = "",
    principal: str = "",
    since: str = "",
    denied: bool = False,
    waiting: bool = False,
    erased: bool = False,
    before: int | None = None,
) -> Response:
    """Show the conversations that pass the filters, the last active first."""
    # One more shows whether there is another page.
    listed = service.conversations.list(
        text,
        principal=principal.strip() or None,
        since=since.strip() or None,
        denied=denied,
        waiting=waiting,
        erased=erased,
        before=before,
        limit=PER_PAGE + 1,
    )
    filters = {
        "text": text,
        "principal": principal,
        "since": since,
        "denied": denied,
        "waiting": waiting,
        "erased": erased,
    }
    return page(
        request,
        "conversations.html",
        asked={name: value for name, value in filters.items() if value},
        conversations=listed[:PER_PAGE],
        is_first=before is None,
        older=listed[PER_PAGE - 1].position if len(listed) > PER_PAGE else None,
        as_text=as_text,
    )


@router.get("/conversations/timeline")
def show_timeline(
    request: Request,
    _: Reader,
    service: Served,
    id: str,
    denied: bool = False,
    waiting: bool = False,
    at: str | None = None,
    after: str | None = None,
    before: str | None = None,
) -> Response:
    """Show one page of a conversation's events: by default the latest."""
    timeline = service.conversations.timeline(
        id, denied=denied, waiting=waiting, at=at, after=after, before=before, limit=EVENTS_PER_PAGE
    )
    summary = timeline.conversation
    erasure = service.ledger.session.view().record(Iri(summary.erasure)) if summary.erasure else None
    return page(
        request,
        "timeline.html",
        timeline=timeline,
        asked={name: value for name, value in {"id": id, "denied": denied, "waiting": waiting}.items() if value},
        anchors=_anchors(timeline.events),
        erasure=erasure,
        as_text=as_text,
    )


def _anchors(events: list[ConversationEvent]) -> dict[str, str]:
    """Give each event's anchor, by its id. An entry's first event has the one to which any of its records links."""
    anchors = {}
    transactions = set()
    for event in events:
        record = Iri(event.id)
        is_first = record.transaction not in transactions
        anchors[event.id] = anchor_of(record) if is_first else f"{record.transaction}/{record.local}"
        transactions.add(record.transaction)
    return anchors
