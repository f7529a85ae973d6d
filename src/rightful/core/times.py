"""Reads and shows times and durations as people write them.

Nothing here reads the clock or the local zone, and nothing is guessed: a value that could name two instants is
refused with the setting that decides it.
"""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import TypeGuard

from rightful.core.errors import BadInput, suggest
from rightful.core.spelling import quote
from rightful.core.time_spellings import TimeRefused, read_spelling
from rightful.core.time_zones import TimeRepeated, find_zone, place_by_name, place_in_zone

FIRST_YEAR = 1000
LAST_YEAR = 9000

# Lengths of time are counted in microseconds.
_SECOND = 10**6
_MINUTE = 60 * _SECOND
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_YEAR = 365 * _DAY
DURATION_UNITS = {
    "us": 1,
    "ms": 1000,
    **dict.fromkeys(("s", "sec", "second", "seconds"), _SECOND),
    **dict.fromkeys(("m", "min", "minute", "minutes"), _MINUTE),
    **dict.fromkeys(("h", "hour", "hours"), _HOUR),
    **dict.fromkeys(("d", "day", "days"), _DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * _DAY),
    **dict.fromkeys(("y", "year", "years"), _YEAR),
}
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]|$)")
_AMOUNT_AND_UNIT = re.compile(r"(\d{1,18}(?:\.\d{1,9})?) *([a-z]+) *")

_EPOCH_UNITS = {
    "epoch-s": Decimal(_SECOND),
    "epoch-ms": Decimal(1000),
    "epoch-us": Decimal(1),
    "epoch-ns": Decimal("0.001"),
}
EPOCH_FORMATS = tuple(_EPOCH_UNITS)
FORMATS = ("day-first", "month-first", *EPOCH_FORMATS, "excel")

_UNIX_START = datetime(1970, 1, 1, tzinfo=UTC)
_EXCEL_START = datetime.fromisoformat("1899-12-30")
_EXCEL_FIRST_TRUE_DAY = 61  # 1 March 1900. Spreadsheets count a 29 February before it that never was.
_MAX_NUMBER_LENGTH = 40

# `fromisoformat` alone is too lenient: it takes any character for the T, and skips text before an offset.
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(Z|[+-]\d\d:[0-5]\d)?", re.ASCII)
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
_OUT_OF_RANGE = f"is outside the years {FIRST_YEAR} to {LAST_YEAR}. Check the value, and `format` under `time`."


class RepeatedTime(ValueError):
    """The error for a time that the clocks showed twice. `instants` are those two, in order."""

    def __init__(self, message: str, instants: tuple[datetime, datetime]) -> None:
        super().__init__(message)
        self.instants = instants


def parse_duration(text: str) -> timedelta:
    """Read a positive length of time, such as `90s` or `1h30m`, or raise ValueError. A year is 365 days."""
    parts = _AMOUNT_AND_UNIT.findall(text)
    leftover = _AMOUNT_AND_UNIT.sub("", text).strip()
    if not parts or leftover or any(unit not in DURATION_UNITS for _, unit in parts):
        raise ValueError(
            f"{quote(text)} is not a duration. Write a number and a unit (ms, s, m, h, d, w or y), as in 20m or 1h30m."
        )
    microseconds = round(sum(Decimal(amount) * DURATION_UNITS[unit] for amount, unit in parts))
    if not 0 < microseconds < 1000 * _YEAR:
        raise ValueError(f"{quote(text)} is out of range. Give a duration above zero and under 1000y.")
    return timedelta(microseconds=microseconds)


def show_duration(length: timedelta) -> str:
    """Write a duration in the largest unit that is exact. One day stays `24 h`, as people say it."""
    microseconds = length // timedelta(microseconds=1)
    if microseconds == 0:
        return "0 s"
    if abs(microseconds) == _DAY:
        return f"{microseconds // _HOUR} h"
    for unit in ("d", "h", "min", "s", "ms"):
        if microseconds % DURATION_UNITS[unit] == 0:
            return f"{microseconds // DURATION_UNITS[unit]} {unit}"
    return f"{microseconds} us"


def show_time(moment: datetime) -> str:
    """Write an aware time in UTC, with seconds and their fraction only when they are not zero."""
    moment = moment.astimezone(UTC)
    seconds = ""
    if moment.second or moment.microsecond:
        seconds = f":{moment:%S.%f}".rstrip("0").rstrip(".")
    return f"{moment:%Y-%m-%d %H:%M}{seconds} UTC"


def show_to_the_second(moment: datetime) -> str:
    """Write an aware time as `show_time` does, without its fraction of a second."""
    return show_time(moment.replace(microsecond=0))


def timestamp(moment: datetime) -> str:
    """Write a time as RFC 3339, with `Z` for UTC. Published identities cover this spelling, so it may not change."""
    return moment.isoformat().replace("+00:00", "Z")


def parse_time(
    value: str | int | float | date,
    *,
    zone: str | None = None,
    abbreviation: str | None = None,
    format: str | None = None,
    fold: int | None = None,
) -> datetime:
    """Read the instant that a value names.

    Args:
        value: A time as text, as a number, as a date or as a datetime.
        zone: The zone of a value that carries no offset, such as `Europe/Rome` or `+01:00`.
        abbreviation: What that zone's time was called, such as `CEST`, if the value does not say.
        format: One of `FORMATS`, or a `strptime` pattern.
        fold: In the hour that clocks repeat, 0 for its first pass and 1 for its second.

    Returns:
        The instant in UTC. Digits beyond microseconds are dropped.

    Raises:
        ValueError: The value names no instant, or could name two. The message gives the fix.
    """
    try:
        moment, zone_name = _read(value, format, is_utc=zone == "UTC" and not abbreviation)
        if moment.tzinfo is not UTC:
            zone_name = zone_name or abbreviation
            if moment.utcoffset() is None and zone_name:
                moment = place_by_name(moment, name=zone_name, declared_zone=zone, fold=fold)
            elif moment.utcoffset() is None:
                moment = place_in_zone(moment, zone, fold)
            moment = moment.astimezone(UTC)
    except TimeRepeated as refusal:
        raise RepeatedTime(str(_error_about(value, str(refusal))), refusal.instants) from None
    except TimeRefused as refusal:
        raise _error_about(value, str(refusal)) from None
    except OverflowError:
        raise _error_about(value, _OUT_OF_RANGE) from None
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise _error_about(value, _OUT_OF_RANGE)
    return moment


def parse_wall_time(text: str, *, format: str | None) -> datetime:
    """Read a time as it is written, with no zone unless it has an offset or is a count, or raise ValueError."""
    try:
        wall_time, _ = _read(text, format, is_utc=False)
    except TimeRefused as refusal:
        raise _error_about(text, str(refusal)) from None
    except OverflowError:
        raise _error_about(text, _OUT_OF_RANGE) from None
    return wall_time


def is_pattern(format: str | None) -> TypeGuard[str]:
    """Say whether a format is a `strptime` pattern."""
    return format is not None and "%" in format


def given_time(value: datetime | str | None) -> datetime | None:
    """Read the time in an option, if there is one, or raise BadInput. With no zone it is in UTC."""
    if value is None:
        return None
    try:
        return parse_time(value, zone="UTC")
    except ValueError:
        message = f"{str(value)[:80]!r} is not a time. Write it like 2026-03-02 or 2026-03-02T14:05+01:00."
        raise BadInput("bad-time", message) from None


def check_time_settings(zone: str | None, format: str | None) -> None:
    """Raise ValueError for a zone or a format that `parse_time` cannot use."""
    if zone is not None:
        find_zone(zone)
    if format is not None:
        _check_format(format)


def _error_about(value: object, problem: str) -> ValueError:
    if isinstance(value, date):
        value = value.isoformat()
    return ValueError(f"{quote(value)} {problem}")


@lru_cache(maxsize=64)
def _check_format(format: str) -> None:
    if format in FORMATS:
        return
    if "%" not in format:
        raise ValueError(
            f"{quote(format)} is not a time format.{suggest(format, FORMATS)}"
            f" The formats are {', '.join(FORMATS)}, or a pattern such as '%d/%m/%Y %H:%M'."
        )
    codes = set(re.findall("%(.)", format))
    local_codes = codes & set("ZcxX")
    if local_codes:
        code = min(local_codes)
        raise ValueError(f"%{code} in {quote(format)} differs between machines. Spell the parts out, or use %z.")
    has_year = bool(codes & set("Yy"))
    has_month = bool(codes & set("mbB"))
    has_day_of_year = "j" in codes or (has_month and "d" in codes)
    if not has_year or not has_day_of_year:
        raise ValueError(f"The pattern {quote(format)} gives an incomplete date. It needs a year, a month and a day.")
    if "I" in codes and "p" not in codes:
        raise ValueError(f"The pattern {quote(format)} has a 12-hour clock with no AM or PM. Add %p, or use %H.")
    try:
        datetime.strptime(_UNIX_START.strftime(format), format)  # noqa: DTZ007
    except (ValueError, re.error):
        raise ValueError(f"{quote(format)} is not a strptime pattern. Write one such as '%d/%m/%Y %H:%M'.") from None


def _read(value: object, format: str | None, *, is_utc: bool) -> tuple[datetime, str | None]:
    """Read a value as a datetime, which may have no zone, and the zone's name that the value ends with, if any."""
    if isinstance(value, str):
        # Most times are ISO 8601, so that is tried first.
        iso = _ISO.fullmatch(value)
        if iso is None or is_pattern(format):
            return _read_text(" ".join(value.split()), format)
        if is_utc and not iso[1]:
            value += "Z"  # This is quicker than placing it afterwards.
        try:
            return datetime.fromisoformat(value), None
        except ValueError as error:
            raise TimeRefused(f"is not a real time: {error}.") from None
    if isinstance(value, datetime):
        return value, None
    if isinstance(value, date):
        return datetime.fromisoformat(value.isoformat()), None
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise TimeRefused("is not a time. Check `from` under `time`.")
    return _read_text(f"{Decimal(str(value)):f}", format)


def _read_text(text: str, format: str | None) -> tuple[datetime, str | None]:
    if not text:
        raise TimeRefused("is empty, where a time is needed.")
    if format is not None:
        _check_format(format)
        if "%" in format:
            return _read_by_pattern(text, format)
    if _NUMBER.fullmatch(text):
        return _read_number(text, format), None
    return read_spelling(text, format)


def _read_by_pattern(text: str, pattern: str) -> tuple[datetime, str | None]:
    try:
        return datetime.strptime(text, pattern), None  # noqa: DTZ007
    except ValueError:
        # A real date, in a workbook or a table, comes as ISO 8601 whatever its CSV would show.
        if _ISO_TIME.match(text) and not pattern.startswith("%Y-"):
            return read_spelling(text, None)
        raise TimeRefused(f"is not a time of the form {pattern!r}. Check `format` under `time`.") from None


def _read_number(text: str, format: str | None) -> datetime:
    """Read a count since the Unix epoch, or a spreadsheet's count of days."""
    if len(text) > _MAX_NUMBER_LENGTH:
        raise TimeRefused(_OUT_OF_RANGE)
    number = Decimal(text.replace(",", "."))
    if format in _EPOCH_UNITS:
        return _UNIX_START + timedelta(microseconds=int(number * _EPOCH_UNITS[format]))
    if format != "excel":
        raise TimeRefused(
            "is a bare number. Say what it counts under `time`: `format: epoch-s`, epoch-ms, epoch-us, epoch-ns,"
            " excel, or a pattern such as '%Y%m%d'."
        )
    if number < _EXCEL_FIRST_TRUE_DAY:
        raise TimeRefused("is an incomplete date: as a spreadsheet's day count it falls before March 1900.")
    # Spreadsheets keep nothing finer than a millisecond.
    return _EXCEL_START + timedelta(milliseconds=round(number * _DAY / 1000))
