"""Reads the common spellings of a date and a time of day, such as `2 March 2026, 2:05 pm`, for `times`."""

import re
from datetime import datetime

_MONTH_NAMES = "january february march april may june july august september october november december"
_FIRST_SHORT_YEAR_OF_THE_1900S = 69  # As in POSIX: 69 is 1969, and 68 is 2068.

# The patterns are matched against text in lower case.
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_HOUR_AND_MINUTE = r"(?:t|_|,? (?:at )?)(?P<hour>\d\d?)(?P<mark>[:.])(?P<minute>\d\d)"
_SECOND = r"(?:(?P=mark)(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
_AM_OR_PM = r"(?: ?(?P<half>[ap])\.?m\.?)?"
# Go, JavaScript and Java name the zone again after its offset.
_ZONE_AGAIN = r"(?:(?<=\d)(?: [a-z]{3,5}| \([a-z ]+\)|\[[\w/+-]+\]))?"
_ZONE = rf"(?: ?(?P<zone>(?:utc|gmt)?[+-][\d:]+|[a-z]{{1,5}}){_ZONE_AGAIN})?"
_CLOCK = f"(?:{_HOUR_AND_MINUTE}{_SECOND}{_AM_OR_PM}{_ZONE})?"
_SPELLINGS = (
    # 2026-03-02
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?|[a-z]{3,9})[-/.](?P<day>\d\d?)" + _CLOCK,
    # 02/03/2026, where the format says which is the day
    r"(?P<left>\d\d?)[-/.](?P<right>\d\d?)[-/.](?P<year>\d{4}|\d\d)" + _CLOCK,
    # 2nd March 2026
    r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[a-z]{3,9})\.?,?[-/ ]?(?P<year>\d{4}|\d\d)" + _CLOCK,
    # March 2nd, 2026
    r"(?P<month>[a-z]{3,9})\.?[- ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[- ](?P<year>\d{4})" + _CLOCK,
    # Mar 2 14:05:00 2026
    r"(?P<month>[a-z]{3}) (?P<day>\d\d?)" + _CLOCK + r" (?P<year>\d{4})",
    # 20260302T140500Z
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)[t_ ](?P<hour>\d\d)(?P<minute>\d\d)"
    r"(?:(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?P<zone>z|[+-][\d:]+)?",
)


def _number_months() -> dict[str, int]:
    """Give each month's number by its name, and by its first three or four letters."""
    numbers = {}
    for number, name in enumerate(_MONTH_NAMES.split(), start=1):
        for spelling in (name[:3], name[:4], name):
            numbers[spelling] = number
    return numbers


_MONTH_NUMBERS = _number_months()


class TimeRefused(Exception):
    """Says why a value is not a time. Its text is the rest of a sentence that `parse_time` starts with the value."""


def read_spelling(text: str, format: str | None) -> tuple[datetime, str | None]:
    """Return the time on the wall that a text spells, and the zone or offset that it names, if any.

    Raises:
        TimeRefused: The spelling is unknown, is ambiguous under this format, or names no real time.
    """
    lowered = text.lower()
    for spelling in _SPELLINGS:
        match = re.fullmatch(_WEEKDAY + spelling, lowered)
        if match:
            return _wall_time(match.groupdict(), format), match["zone"]
    raise TimeRefused(
        "is an incomplete date, or not one in a known spelling. Write it like 2026-03-02T14:05:00Z,"
        " or set `format` under `time` to a pattern such as '%d/%m/%Y %H:%M'."
    )


def _wall_time(parts: dict[str, str], format: str | None) -> datetime:
    order_is_open = "left" in parts
    # Even 13/02 is refused: reading it would leave the file's 01/02 to be read some other way.
    if (order_is_open or len(parts["year"]) == 2) and format not in ("day-first", "month-first"):
        raise TimeRefused(
            "is ambiguous: the order of day, month and year differs between countries."
            " Set `format: day-first` or `format: month-first` under `time`."
        )
    if not order_is_open:
        day = parts["day"]
        month = parts["month"]
    elif format == "day-first":
        day = parts["left"]
        month = parts["right"]
    else:
        day = parts["right"]
        month = parts["left"]

    hour = _hour(parts)
    minute = int(parts["minute"] or 0)
    second = int(parts["second"] or 0)
    fraction = parts["fraction"] or ""
    microsecond = int(fraction[:6].ljust(6, "0"))
    try:
        return datetime(_year(parts["year"]), _month(month), int(day), hour, minute, second, microsecond)  # noqa: DTZ001
    except ValueError as error:
        hint = f" Check `format: {format}` under `time`." if order_is_open else ""
        raise TimeRefused(f"is not a real time: {error}.{hint}") from None


def _year(digits: str) -> int:
    year = int(digits)
    if len(digits) > 2:
        return year
    if year >= _FIRST_SHORT_YEAR_OF_THE_1900S:
        return 1900 + year
    return 2000 + year


def _month(text: str) -> int:
    if text.isdecimal():
        return int(text)
    if text not in _MONTH_NUMBERS:
        raise TimeRefused(f"has the unknown month {text!r}. Write months as numbers or in English.")
    return _MONTH_NUMBERS[text]


def _hour(parts: dict[str, str]) -> int:
    """Return the hour on a 24-hour clock."""
    hour = int(parts["hour"] or 0)
    half = parts.get("half")
    if not half:
        return hour
    if not 1 <= hour <= 12:
        raise TimeRefused("is not a real time: with AM or PM the hour must be in 1..12.")
    if half == "p":
        return hour % 12 + 12
    return hour % 12
