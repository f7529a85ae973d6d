"""The first page: everything that was decided, to search, filter and count."""

import re
from collections import Counter
from datetime import date

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from rightful.client import Ledger
from rightful.core.errors import BadInput, one_of
from rightful.core.iris import Iri
from rightful.ledger.ids import is_record_id
from rightful.web.access import Reader
from rightful.web.browsing.decisions import KINDS, OUTCOMES, particulars
from rightful.web.browsing.dossier import Dossier
from rightful.web.explorer.outcome_chart import chart_outcomes
from rightful.web.explorer.paging import PageCursor, Paging
from rightful.web.pages import address
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50
# Fewer digits are likelier to be an order's number than a transaction's.
_TRANSACTION_DIGITS = re.compile("[0-9a-f]{10,32}")


@router.get("/")
def list_decisions(
    request: Request,
    _: Reader,
    service: Served,
    cursor: PageCursor,
    text: str = "",
    outcome: str = "",
    kind: str = "",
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
    for decided in service.decisions.mentioning(text, service.settings.timeout):
        if decided.outcome in outcomes and decided.kind in kinds and first_day <= decided.time.date() <= last_day:
            found.append(decided)

    paging = Paging(found, cursor, key=lambda decided: (decided.time, decided.id), size=PER_PAGE, descending=True)
    counts = Counter(decided.outcome for decided in found)
    return page(
        request,
        "decisions.html",
        asked={"text": text, "outcome": outcome, "kind": kind, "since": since, "until": until},
        choices={"outcome": OUTCOMES, "kind": KINDS},
        counts={name: counts[name] for name in OUTCOMES if counts[name]},
        chart=chart_outcomes(found) if found else None,
        paging=paging,
        rows=[(decided, particulars(service.ledger, decided)) for decided in paging.items],
    )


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
