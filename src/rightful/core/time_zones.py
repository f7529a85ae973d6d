"""Finds the instant at which a zone's clocks showed a time, for `times`. The machine's own zone is never used."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from rightful.core.errors import suggest
from rightful.core.spelling import quote
from rightful.core.time_spellings import TimeRefused

_OFFSET = re.compile(r"(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>[01]?\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?", re.IGNORECASE)
_MACHINE_ZONE = "localtime"  # Some systems list their own zone under this name.


@lru_cache(maxsize=64)
def find_zone(name: str) -> tzinfo:
    """Return the zone of a name such as `Europe/Rome`, `UTC` or `+01:00`, or raise ValueError."""
    fixed = _fixed_zone(name)
    if fixed is not None:
        return fixed
    if name != _MACHINE_ZONE:
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(name)
    known = sorted(available_timezones() - {_MACHINE_ZONE})
    same_place = [other for other in known if f"/{other}".lower().endswith(f"/{name}".lower())]
    raise ValueError(f"{quote(name)} is not a time zone.{suggest(name, same_place or known)}")


def place_in_zone(wall_time: datetime, zone: str | None) -> datetime:
    """Return the one instant at which the zone's clocks showed this time, or raise TimeRefused."""
    if zone is None:
        raise TimeRefused("has no time zone. Set one under `time`, such as `zone: UTC` or `zone: Europe/Rome`.")
    first, second = _both_folds(wall_time, zone)
    if first.utcoffset() == second.utcoffset():
        return first
    fix = "Write the times with their offset, or set a fixed `zone` under `time`, such as UTC or '+01:00'."
    if first.timestamp() < second.timestamp():
        raise TimeRefused(f"happened twice in {zone}, when the clocks went back. {fix}")
    raise TimeRefused(f"never happened in {zone}: the clocks went forward over it. {fix}")


def place_by_name(wall_time: datetime, *, name: str, declared_zone: str | None) -> datetime:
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
            return place_in_zone(wall_time, declared_zone)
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
