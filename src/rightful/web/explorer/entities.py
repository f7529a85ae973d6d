"""The list of entities, and the page of one entity's meaning over time."""

from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, Request, Response

from rightful.algebra.purposes.model import Purpose
from rightful.algebra.registry import purpose_keys
from rightful.core.errors import BadInput, suggest
from rightful.core.times import given_time
from rightful.web.access import Reader
from rightful.web.browsing import entities
from rightful.web.browsing.cases import Mark, case_histories
from rightful.web.explorer import plots
from rightful.web.explorer.paging import PageCursor, Paging
from rightful.web.explorer.rule_words import RULE_WORDS
from rightful.web.explorer.scales import show_number
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50
_RECENT_PERIODS = {
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(days=7),
    "30 days": timedelta(days=30),
}
_EARLIEST = datetime.min.replace(tzinfo=UTC)
_LATEST = datetime.max.replace(tzinfo=UTC)


@router.get("/entities")
def list_entities(
    request: Request, _: Reader, service: Served, cursor: PageCursor, search: str = "", purpose: str = ""
) -> Response:
    """Show the entities that pass the filters, each with its latest action."""
    session = service.ledger.session
    purposes = purpose_keys(session.journal())
    if purpose and purpose not in purposes:
        raise BadInput("not-found", f"There is no purpose {purpose[:80]!r}.{suggest(purpose[:80], purposes)}")
    found = entities.search_entities(session, text=search.strip(), purpose_key=purpose)
    paging = Paging(found, cursor, key=lambda entity: (entity.name,), size=PER_PAGE)
    return page(
        request,
        "entities.html",
        paging=paging,
        latest_actions={entity.name: entities.latest_action(session, entity) for entity in paging.items},
        search=search,
        purpose=purpose,
        purposes=purposes,
    )


@router.get("/entities/show")
def show_entity(
    request: Request, _: Reader, service: Served, cursor: PageCursor, name: str, since: str = "", until: str = ""
) -> Response:
    """Chart each of an entity's cases over a period. By default, that is the entity's whole history."""
    start = given_time(since or None)
    end = given_time(until or None)
    if start and end and start > end:
        raise BadInput("bad-time", "The period ends before it starts. Swap its two times.")
    entity = entities.find_entity(service.ledger.session, name)
    histories = case_histories(service.ledger.session, entity.name)
    times = [time for history in histories for time in history.times()]
    first = min(times, default=_EARLIEST)
    last = max(times, default=_EARLIEST)

    cases = []
    happenings: list[tuple[Mark, Purpose]] = []
    for history in histories:
        shown = history.within(start or first, end or last)
        chart = plots.chart_case(shown, first=start or first, last=end or last) if shown.times() else None
        cases.append((shown, chart))
        happenings += [(mark, shown.purpose) for mark in shown.marks]
    return page(
        request,
        "entity.html",
        entity=entity,
        cases=cases,
        happenings=Paging(happenings, cursor, key=_time_of_mark, size=PER_PAGE, descending=True),
        asked={"name": entity.name, "since": since, "until": until},
        show_number=show_number,
        since=start,
        until=end,
        span=(first, last) if times else None,
        recent_starts=_recent_starts(first, last),
        frame=plots,
        period_around=_period_around,
        **RULE_WORDS,
    )


def _time_of_mark(happening: tuple[Mark, Purpose]) -> tuple[datetime, str]:
    mark, _ = happening
    return mark.time, mark.record


def _recent_starts(first: datetime, last: datetime) -> dict[str, datetime]:
    """Return the start of the latest hour, day and so on, for those that are shorter than the whole history."""
    return {word: last - length for word, length in _RECENT_PERIODS.items() if length < last - first}


def _period_around(time: datetime, purpose: Purpose) -> dict[str, str]:
    """Return the parameters of the period that reaches three windows to either side of a time."""
    # Near the first or the last time that a datetime holds, the period is shorter.
    window = min(purpose.aggregate.window, (time - _EARLIEST) / 4, (_LATEST - time) / 4)
    return {"since": (time - 3 * window).isoformat(), "until": (time + 3 * window).isoformat()}
