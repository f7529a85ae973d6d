"""The functions that read a text as a number, a time, a duration or a pattern. None of them guesses."""

import re
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

from rightful.core.time_zones import find_zone
from rightful.core.times import parse_duration, parse_time
from rightful.gate.expressions.meter import Meter, Problem
from rightful.gate.expressions.values import NUMBER_TYPES, TEXT, exact_number, expect, opened

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(?P<offset>Z|[+-]\d\d(:?[0-5]\d)?)?", re.ASCII)
_STEPS_TO_CONVERT = 16
_MAX_DURATION_LENGTH = 100

_MAX_PATTERN_LENGTH = 10_000
_MAX_PATTERN_MEMORY = 2**20


def read_number(meter: Meter, value: Any, /) -> Any:
    """Read a text such as `12.50` as a number. A number stays as it is."""
    if type(value) in NUMBER_TYPES:
        return value
    meter.spend(_STEPS_TO_CONVERT + len(expect(value, TEXT)) // 16)
    if not _NUMBER.fullmatch(value):
        raise Problem("was given a text that is no plain number, such as 12.50")
    return opened(exact_number(value))


def read_zone(name: Any) -> tzinfo:
    """Find the time zone of a name."""
    try:
        return find_zone(expect(name, TEXT))
    except ValueError:
        raise Problem("was given an unknown time zone (write one such as UTC, Europe/Rome or +01:00)") from None


def read_time(meter: Meter, text: Any, zone: Any = None, /) -> datetime | date:
    """Read ISO 8601 as a time in UTC. A plain date is a date, or with a zone, the time at which it starts there."""
    meter.spend(_STEPS_TO_CONVERT)
    if zone is not None:
        read_zone(zone)
    try:
        if _DATE.fullmatch(expect(text, TEXT)):
            if zone is None:
                return date.fromisoformat(text)
            return parse_time(datetime.fromisoformat(text), zone=zone)
        match = _TIME.fullmatch(text)
        if not match:
            raise Problem("was given a text that is no time in ISO 8601, such as 2026-03-02T14:05:00Z")
        if zone is None and not match["offset"]:
            raise Problem("was given a time with no zone (name one as the second argument)")
        return parse_time(datetime.fromisoformat(text), zone=zone)
    except ValueError:
        raise Problem("was given a time that does not exist, is out of range, or came twice in its zone") from None


def read_duration(meter: Meter, text: Any, /) -> timedelta:
    """Read a text such as `24h` as a duration."""
    if len(expect(text, TEXT)) > _MAX_DURATION_LENGTH:
        raise Problem("was given a text that is too long for a duration")
    meter.spend(_STEPS_TO_CONVERT + len(text))
    try:
        return parse_duration(text)
    except ValueError:
        raise Problem("was given a text that is no duration above zero, such as 90s, 24h or 1h30m") from None


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Any:
    """Compile a pattern, or raise ValueError with what is wrong in it."""
    import re2

    if len(pattern) > _MAX_PATTERN_LENGTH:
        raise ValueError(f"it has more than {_MAX_PATTERN_LENGTH:,} characters")
    options = re2.Options()
    # Otherwise a line break would get any text past `not matches(text, ".*secret.*")`.
    options.dot_nl = True
    options.log_errors = False
    options.never_capture = True
    options.max_mem = _MAX_PATTERN_MEMORY
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None


def matches(meter: Meter, text: Any, pattern: Any, /) -> bool:
    """Say whether the whole of a text matches a pattern."""
    try:
        compiled = compile_pattern(expect(pattern, TEXT))
    except ValueError:
        raise Problem("was given a pattern that is not valid") from None
    size = compiled.programsize
    # A pattern is paid for once in each evaluation, so the count does not depend on what the cache holds.
    if pattern not in meter.patterns:
        meter.spend(100 + 4 * (size + len(pattern)))
        meter.patterns |= {pattern}
    encoded = expect(text, TEXT).encode()
    # At worst, each byte is tried against each instruction of the pattern.
    meter.spend(8 + len(encoded) * size // 128)
    return compiled.fullmatch(encoded) is not None
