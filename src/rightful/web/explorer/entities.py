"""The entities, and each one's meaning over time."""

from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, Request, Response

from rightful.algebra.purpose import Purpose
from rightful.core.errors import BadInput
from rightful.core.times import given_time
from rightful.web.access import Reader
from rightful.web.browsing import cases
from rightful.web.browsing.cases import Course, time_of
from rightful.web.explorer import plots
from rightful.web.explorer.paging import Paging
from rightful.web.explorer.purposes import WORDS
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
PER_PAGE = 50
_LATEST = {"hour": timedelta(hours=1), "day": timedelta(1), "week": timedelta(7), "30 days": timedelta(30)}
_FIRST, _LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@router.get("/entities")
def listing(
    request: Request, _: Reader, service: Served, search: str = "", purpose: str = "", start: int = 0
) -> Response:
    ledger = service.ledger
    found = Paging(cases.entities(ledger.session, search.strip(), purpose), start, PER_PAGE)
    acted = {each.name: cases.latest_action(ledger.session, each) for each in found.items}
    keys = [each.key for each in cases.purposes(ledger.session)]
    return page(request, "entities.html", found=found, acted=acted, search=search, purpose=purpose, purposes=keys)


def _within(course: Course, since: datetime, until: datetime) -> Course:
    signals, aggregates = (
        [each for each in records if since <= time_of(each) <= until] for records in (course.signals, course.aggregates)
    )
    return Course(course.purpose, signals, aggregates, [each for each in course.marks if since <= each.time <= until])


def _times(courses: list[Course]) -> list[datetime]:
    readings = [time_of(each) for course in courses for each in (*course.signals, *course.aggregates)]
    return readings + [mark.time for course in courses for mark in course.marks]


def _around(time: datetime, purpose: Purpose) -> dict[str, str]:
    """The period of three windows on either side."""
    length = min(purpose.aggregate.window, (time - _FIRST) / 4, (_LAST - time) / 4) * 3
    return {"since": (time - length).isoformat(), "until": (time + length).isoformat()}


@router.get("/entities/show")
def show(request: Request, _: Reader, service: Served, name: str, since: str = "", until: str = "") -> Response:
    start, end = given_time(since or None), given_time(until or None)
    if start and end and start > end:
        raise BadInput("bad-time", "The period ends before it starts. Swap its two times.")
    entity = cases.entity(service.ledger.session, name)
    whole = cases.courses(service.ledger.session, entity["core:name"])
    times = _times(whole)
    first, last = min(times, default=_FIRST), max(times, default=_FIRST)
    courses = [_within(each, start or first, end or last) for each in whole]
    shown = [(each, plots.chart(each, start or first, end or last) if _times([each]) else None) for each in courses]
    latest = {word: last - length for word, length in _LATEST.items() if length < last - first}
    period = {"since": start, "until": end, "latest": latest, "span": (first, last) if times else None}
    return page(request, "entity.html", entity=entity, courses=shown, frame=plots, around=_around, **period, **WORDS)
