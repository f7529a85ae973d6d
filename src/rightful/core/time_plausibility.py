"""Notices a time that was read by the wrong unit or form, and finds the `format` that would fit it.

Any number is some instant under any unit: 20260302, as epoch seconds, is in August 1970. What gives a misreading away
is the year that comes of it.
"""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from rightful.core.times import EPOCH_FORMATS, is_pattern, parse_wall_time

FIRST_EPOCH_YEAR = 1980
"""Counts that are read by too small a unit, and dates such as 202603021405, all fall in the 1970s."""
FIRST_EXCEL_YEAR = 1950

_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
_FORMATS_OF_NUMBERS = (*EPOCH_FORMATS, "excel", "%Y%m%d", "%y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S")
_ADJACENT_CODES = re.compile(r"(?:%[YymdjHIMS]){2,}")
_SHORT_YEAR_FIRST = re.compile(r"\d\d-\d\d-\d\d(?!\d)")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S")


class Years(NamedTuple):
    """The years in which a time can be believed. With no `first`, that depends on the format."""

    first: int | None
    last: int


def implausibility(text: str, moment: datetime, *, format: str | None, years: Years) -> str | None:
    """Say why a text cannot have meant the instant that it was read as, or return None if it can.

    The result is the rest of a sentence that starts with the text.
    """
    if is_pattern(format) and _lacks_digits(text, format):
        return f"has too few digits for the pattern {format!r}, so it could be read in several ways."

    is_count = format is not None and not is_pattern(format) and _NUMBER.fullmatch(text) is not None
    read_as = f"would be in {moment.year}"
    if format is not None:
        read_as += f" under `format: {_as_setting(format)}`"
    first = years.first
    if first is None and is_count:
        first = FIRST_EXCEL_YEAR if format == "excel" else FIRST_EPOCH_YEAR
    if first is not None and moment.year < first:
        return f"{read_as}. If times before {first} are real, set `earliest: {moment.year}` under `time`."
    # A year that is written out in full is only in the future, and is refused as that.
    if format is not None and moment.year > years.last and (is_count or not _has_year(text, moment)):
        return f"{read_as}, which is yet to come."
    return None


def advice_on_format(text: str, *, format: str | None, years: Years) -> str:
    """Name the other formats under which a text is a plausible time, in a sentence after a space, or return ""."""
    fitting = []
    for other in _other_formats(text, format):
        with suppress(ValueError):
            moment = parse_wall_time(text, format=other)
            if (years.first or FIRST_EPOCH_YEAR) <= moment.year <= years.last and not _lacks_digits(text, other):
                fitting.append(f"`format: {_as_setting(other)}` ({moment:%Y-%m-%d})")
    if not fitting:
        return ""
    return f" It would fit {' or '.join(fitting)}."


def _other_formats(text: str, format: str | None) -> list[str]:
    others: list[str] = []
    if _NUMBER.fullmatch(text):
        others += _FORMATS_OF_NUMBERS
    if _SHORT_YEAR_FIRST.match(text):
        others += [f"%y-%m-%d{clock}" for clock in _CLOCKS]
    if is_pattern(format):
        others.append(format.replace("%Y", "%y"))
    return [other for other in dict.fromkeys(others) if other != format]


def _lacks_digits(text: str, format: str) -> bool:
    """Say whether codes with nothing between them got less than their width: `strptime` takes 200312 for 2003-1-2."""
    runs = _ADJACENT_CODES.findall(format)
    if not runs:
        return False
    wall_time = parse_wall_time(text, format=format)
    return any(wall_time.strftime(run) not in text for run in runs)


def _has_year(text: str, moment: datetime) -> bool:
    """Say whether a text has the year, or the one next to it that its zone may be in, as a number of its own."""
    return any(abs(int(digits) - moment.year) <= 1 for digits in re.findall(r"(?<!\d)\d{4}(?!\d)", text))


def _as_setting(format: str) -> str:
    return repr(format) if is_pattern(format) else format
