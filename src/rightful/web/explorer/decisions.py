"""The first page: everything that was decided, to search, filter and count."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.errors import BadInput, one_of
from rightful.core.times import show_duration
from rightful.ledger.ids import is_record_id
from rightful.web.access import Reader
from rightful.web.browsing.accounts import Account
from rightful.web.browsing.decisions import KINDS, OUTCOMES, Decided, particulars
from rightful.web.explorer import scales
from rightful.web.explorer.paging import Paging
from rightful.web.pages import address
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 1080, 10, 150
_HOUR, _DAY, _BARS = 3600, 86400, 72
_SPANS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, *(n * _DAY for n in (1, 2, 7, 14, 30, 90, 365, 3650)))


@dataclass(frozen=True)
class Bar:
    """One outcome's part of a stack."""

    x: float
    y: float
    width: float
    height: float
    outcome: str
    count: int
    since: datetime


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    across: scales.Scale
    up: scales.Scale
    span: str


def _moment(seconds: float) -> datetime:
    """Within the years that a datetime holds, which the edge of a bar may not be."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=min(max(seconds, -62135596800), 253402300799))


def chart(found: list[Decided]) -> Chart:
    """Of a list that is newest first."""
    first, last = found[-1].time.timestamp(), found[0].time.timestamp()
    span = next((each for each in _SPANS if (last - first) / each < _BARS), _SPANS[-1])
    counts = Counter((int(each.time.timestamp() // span), OUTCOMES.index(each.outcome)) for each in found)
    low, high = int(first // span), int(last // span) + 1
    margin = max(0, 24 - (high - low)) // 2  # A few bars are not stretched over the whole width.
    across = scales.times(_moment((low - margin) * span), _moment((high + margin) * span), _LEFT, _RIGHT)
    tallest = max(sum(counts[n, outcome] for outcome in range(len(OUTCOMES))) for n in range(low, high))
    up, stacked, bars = scales.numbers(0, tallest, _BOTTOM, _TOP, 4, whole=True), Counter[int](), []
    for (n, outcome), count in sorted(counts.items()):
        x, base, top = across(n * span), up(stacked[n]), up(stacked[n] + count)
        size = round(max(1, across((n + 1) * span) - x - 2), 1), round(max(1, base - top), 1)
        bars.append(Bar(x + 1, top, *size, OUTCOMES[outcome], count, _moment(n * span)))
        stacked[n] += count
    return Chart(bars, across, up, show_duration(timedelta(seconds=span)))


def _day(text: str, otherwise: date) -> date:
    try:
        return date.fromisoformat(text) if text else otherwise
    except ValueError:
        raise BadInput("bad-time", f"{text!r} is not a day. Write it like 2026-03-02.") from None


@router.get("/")
def decisions(
    request: Request,
    caller: Reader,
    service: Served,
    text: str = "",
    outcome: str = "",
    kind: str = "",
    since: str = "",
    until: str = "",
    start: int = 0,
) -> Response:
    ledger, text = service.ledger, text.strip()
    # A few digits are likelier to be an order's number than a run's.
    if is_record_id(text.strip("<>")) or re.fullmatch("[0-9a-f]{10,32}", text):
        with suppress(BadInput):
            return RedirectResponse(address(Account(ledger, text).record.iri), 303)
    outcomes = [one_of("outcome", outcome, OUTCOMES)] if outcome else OUTCOMES
    kinds = [one_of("kind", kind, KINDS)] if kind else KINDS
    first, last = _day(since, date.min), _day(until, date.max)
    found = [
        each
        for each in service.decisions.mentioning(text, service.settings.timeout)
        if each.outcome in outcomes and each.kind in kinds and first <= each.time.date() <= last
    ]
    paging, counts = Paging(found, start, PER_PAGE), Counter(each.outcome for each in found)
    return page(
        request,
        "decisions.html",
        asked={"text": text, "outcome": outcome, "kind": kind, "since": since, "until": until},
        choices={"outcome": OUTCOMES, "kind": KINDS},
        counts={name: counts[name] for name in OUTCOMES if counts[name]},
        chart=chart(found) if found else None,
        paging=paging,
        rows=[(each, particulars(ledger, each)) for each in paging.items],
    )
