"""Finds the instant at which a zone's clocks showed a time, for `times`. The machine's own zone is never used."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from rightful.core.errors import suggest
from rightful.core.spelling import quote
from rightful.core.time_spellings import TimeRefused

_OFFSET = re.compile(r"(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>[01]?\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?", re.IGNORECASE)
_MACHINE_ZONE = "localtime"  # Some systems list their own zone under this name.
# In a column, -120 could be minutes, and 5.5 has no sign.
_OFFSET_IN_A_CELL = re.compile(r"(?:UTC|GMT)?[+-](?:\d\d?(?::\d\d)?|\d{4})", re.IGNORECASE)
_MAX_OFFSET_HOURS = 14
_ABBREVIATION = re.compile("[A-Z]{1,5}|[a-z]{1,5}")

HAPPENED_TWICE = "happened twice in"
"""These words are in the stored refusal of every time that the clocks repeated."""


class TimeRepeated(TimeRefused):
    """Says that the clocks showed a time twice. `instants` are those two, in order."""

    def __init__(self, problem: str, instants: tuple[datetime, datetime]) -> None:
        super().__init__(problem)
        self.instants = instants


class Zone(NamedTuple):
    """Where a time was written: a zone or an offset, and the abbreviation that the zone was using, if it is known."""

    name: str | None
    abbreviation: str | None = None


def read_zone(text: str, *, declared_zone: str | None) -> Zone:
    """Read a cell that has a zone's name, an offset, or an abbreviation of the declared zone, or raise ValueError."""
    if text.isascii() and text.isdecimal() and len(text) <= 2:
        text = f"+{text}"  # A spreadsheet drops the sign.
    if _ABBREVIATION.fullmatch(text):
        return Zone(declared_zone, abbreviation=text)
    if text[:1].isalpha() and not _OFFSET.fullmatch(text):
        find_zone(text)
        return Zone(text)
    zone = _fixed_zone(text) if _OFFSET_IN_A_CELL.fullmatch(text) else None
    if zone is None or abs(zone.utcoffset(None)) > timedelta(hours=_MAX_OFFSET_HOURS):
        raise ValueError(f"{quote(text)} is not a zone or an offset. Write it like Europe/Rome, +01:00 or -0500.")
    return Zone(text)


def changes_clocks(zone: str) -> bool:
    """Say whether a zone is a place, whose offset can change."""
    return _fixed_zone(zone) is None


@lru_cache(maxsize=64)
def find_zone(name: str) -> tzinfo:
    """Return the zone of a name such as `Europe/Rome`, `UTC` or `+01:00`, or raise ValueError."""
    fixed = _fixed_zone(name)
    if fixed is not None:
        return fixed
    if name != _MACHINE_ZONE:
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(name)
    known = _known_zones()
    same_place = [other for other in known if f"/{other}".lower().endswith(f"/{name}".lower())]
    raise ValueError(f"{quote(name)} is not a time zone.{suggest(name, same_place or known)}")


@cache
def _known_zones() -> list[str]:
    return sorted(available_timezones() - {_MACHINE_ZONE})


def place_in_zone(wall_time: datetime, zone: str | None, fold: int | None = None) -> datetime:
    """Return the instant at which the zone's clocks showed this time, or raise TimeRefused.

    If they showed it twice, `fold` chooses the first, 0, or the second, 1.
    """
    if zone is None:
        raise TimeRefused("has no time zone. Set one under `time`, such as `zone: UTC` or `zone: Europe/Rome`.")
    first, second = _both_folds(wall_time, zone)
    if first.utcoffset() == second.utcoffset():
        return first
    fix = "Write the times with their offset, or set a fixed `zone` under `time`, such as UTC or '+01:00'."
    if first.timestamp() > second.timestamp():
        raise TimeRefused(f"never happened in {zone}: the clocks went forward over it. {fix}")
    instants = (first.astimezone(UTC), second.astimezone(UTC))
    if fold is None:
        raise TimeRepeated(f"{HAPPENED_TWICE} {zone}, when the clocks went back. {fix}", instants)
    return instants[fold]


def place_by_name(wall_time: datetime, *, name: str, declared_zone: str | None, fold: int | None = None) -> datetime:
    """Return the instant of a time that was written with an offset or an abbreviation, or raise TimeRefused.

    An abbreviation such as CST names several zones, so it counts only if the declared zone was using it.
    """
    fixed = _fixed_zone(name)
    if fixed is not None:
        return wall_time.replace(tzinfo=fixed)
    if declared_zone is not None:
        matches = [moment for moment in _both_folds(wall_time, declared_zone) if moment.tzname() == name.upper()]
        if len(matches) == 1:
            return matches[0]
        if matches:
            return place_in_zone(wall_time, declared_zone, fold)
    raise TimeRefused(
        f"has the unknown zone abbreviation or offset {name.upper()}. Write an offset such as +01:00,"
        " or set `zone` under `time` to the place that used it on that date, such as `zone: Europe/Rome`."
    )


def _both_folds(wall_time: datetime, zone: str) -> tuple[datetime, datetime]:
    """Read a time by the offset before a change of the clocks, and by the one after. Mostly these are the same."""
    zone_info = find_zone(zone)
    return wall_time.replace(tzinfo=zone_info, fold=0), wall_time.replace(tzinfo=zone_info, fold=1)


def _fixed_zone(name: str) -> timezone | None:
    if name.upper() in ("Z", "UT", "UTC", "GMT"):
        return UTC
    match = _OFFSET.fullmatch(name)
    if match is None:
        return None
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    if match["sign"] == "-":
        return timezone(-offset)
    return timezone(offset)
