"""The first page: everything that was decided, to search, filter and count."""

import re
from collections import Counter
from datetime import date
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from rightful.client import Ledger
from rightful.core.errors import BadInput, one_of
from rightful.core.iris import Iri
from rightful.ledger.ids import is_record_id
from rightful.ledger.session import Session
from rightful.provenance.approvals.fates import Fate, fate_of
from rightful.web.access import Reader
from rightful.web.browsing.decided import KINDS, OUTCOMES, Decided
from rightful.web.browsing.decisions import ORDER
from rightful.web.browsing.dossier import Dossier
from rightful.web.browsing.particulars import Particulars, particulars
from rightful.web.explorer.outcome_chart import chart_outcomes
from rightful.web.explorer.paging import PageCursor, Paging
from rightful.web.pages import address
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50
# Fewer digits are likelier to be an order's number than a transaction's.
_TRANSACTION_DIGITS = re.compile("[0-9a-f]{10,32}")


class Row(NamedTuple):
    """One decision on the page."""

    decided: Decided
    about: Particulars
    fate: Fate | None
    """What became of it, if it asked a person."""


@router.get("/")
def list_decisions(
    request: Request,
    _: Reader,
    service: Served,
    cursor: PageCursor,
    text: str = "",
    outcome: str = "",
    kind: str = "",
    conversation: str = "",
    since: str = "",
    until: str = "",
) -> Response:
    """Show the decisions that pass the filters. A search for an id goes straight to its record."""
    text = text.strip()
    named = _record_named(service.ledger, text)
    if named:
        return RedirectResponse(address(named), 303)

    outcomes = [one_of("outcome", outcome, OUTCOMES)] if outcome else OUTCOMES
    kinds = [one_of("kind", kind, KINDS)] if kind else KINDS
    first_day = _parse_day(since, default=date.min)
    last_day = _parse_day(until, default=date.max)
    found = []
    for decided in service.decisions.matching(text):
        if conversation and decided.conversation != conversation:
            continue
        if decided.outcome in outcomes and decided.kind in kinds and first_day <= decided.time.date() <= last_day:
            found.append(decided)

    if conversation and not found and not service.ledger.conversations.has(conversation):
        raise BadInput("not-found", f"There is no conversation {conversation[:80]!r}. Give its whole id.")

    paging = Paging(found, cursor, key=ORDER, size=PER_PAGE, descending=True)
    counts = Counter(decided.outcome for decided in found)
    return page(
        request,
        "decisions.html",
        asked={
            "text": text,
            "outcome": outcome,
            "kind": kind,
            "conversation": conversation,
            "since": since,
            "until": until,
        },
        choices={"outcome": OUTCOMES, "kind": KINDS},
        counts={name: counts[name] for name in OUTCOMES if counts[name]},
        chart=chart_outcomes(found) if found else None,
        paging=paging,
        rows=[_row_of(service.ledger.session, decided) for decided in paging.items],
    )


def _row_of(session: Session, decided: Decided) -> Row:
    view = session.view()
    record = view.record(decided.id)
    return Row(decided=decided, about=particulars(view, record), fate=fate_of(session, record))


def _record_named(ledger: Ledger, text: str) -> Iri | None:
    """Return the record whose id a search's text is, if there is one."""
    if not is_record_id(text.strip("<>")) and not _TRANSACTION_DIGITS.fullmatch(text):
        return None
    try:
        return Dossier(ledger, text).record.iri
    except BadInput:
        return None


def _parse_day(text: str, *, default: date) -> date:
    if not text:
        return default
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BadInput("bad-time", f"{text!r} is not a day. Write it like 2026-03-02.") from None
