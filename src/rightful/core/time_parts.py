"""Joins a time that a row gives in several cells, such as a date and a time of day, into one text for `parse_time`."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from rightful.core.spelling import quote
from rightful.core.times import is_pattern, parse_wall_time

# A workbook or a data frame may give a whole number as 8.0.
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:[.,]0+)?", re.ASCII)
_DAY_FRACTION = re.compile(r"0(?:[.,]\d+)?|\d[.,]\d+e-0?[1-9]", re.ASCII | re.IGNORECASE)
# Spreadsheets and databases put a time of day on the day from which they count.
_PLACEHOLDER_DATE = re.compile(r"(?:1899-12-3[01]|1900-01-01|1970-01-01)[T ]")
_COMPACT_CLOCK_WIDTHS = {"%H%M": 4, "%H%M%S": 6}
_MILLISECONDS_IN_A_DAY = 86_400_000


def join_parts(cells: Sequence[object], format: str | None) -> str:
    """Write the cells as one text: for a pattern, with a space between them, and otherwise with the date in ISO 8601.

    Args:
        cells: A date, or a year, a month and a day. After those, a time of day, or its hour, minute and second.
        format: How they are written, as for `parse_time`.

    Raises:
        ValueError: The cells are not those. The message gives the fix.
    """
    texts = [_as_text(cell) for cell in cells]
    if is_pattern(format):
        return _join_for_pattern(texts, format)
    if len(texts) >= 3 and texts[0].isdecimal() and len(texts[0]) <= 4:
        day = _date_from_parts(texts[:3])
        date_cells = 3
    else:
        day = _date_from_cell(texts[0], format)
        date_cells = 1
    if len(cells) == date_cells:
        return day
    hour = cells[date_cells]
    # As text, 8.25 is a way to write 08:25. As a number, it is more likely a quarter past.
    if isinstance(hour, float) and hour > 1 and not hour.is_integer():
        raise ValueError(f"{hour} is not a whole hour. Write the time of day as text, such as 08:15.")
    return f"{day} {_time_of_day(texts[date_cells:], format)}"


def _as_text(cell: object) -> str:
    if isinstance(cell, date | time):
        return cell.isoformat()
    text = str(cell).strip()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def _join_for_pattern(texts: list[str], pattern: str) -> str:
    """Join the cells, and give back the zeros that a spreadsheet took from a time such as 0130."""
    width = _COMPACT_CLOCK_WIDTHS.get(pattern.split()[-1])
    if width and texts[-1].isdecimal():
        texts = [*texts[:-1], texts[-1].zfill(width)]
    return " ".join(texts)


def _date_from_parts(texts: Sequence[str]) -> str:
    year, month, day = texts
    if len(year) != 4:
        raise ValueError(
            f"{quote(year)} is not a year of four digits. List the year first, then the month and the day."
            " For a year of two digits, set a pattern under `time`, such as `format: '%y %m %d %H'`."
        )
    return f"{year}-{month}-{day}"


def _date_from_cell(text: str, format: str | None) -> str:
    wall_time = parse_wall_time(text, format=format)
    if wall_time.tzinfo is not None or wall_time.time() != time():
        raise ValueError(f"{quote(text)} is more than a date. If it is the whole time, list it alone in `from`.")
    return wall_time.date().isoformat()


def _time_of_day(texts: Sequence[str], format: str | None) -> str:
    """Write a time of day. What follows it, such as PM or an offset, stays after it."""
    first, *others = texts
    if format == "excel" and not others and _DAY_FRACTION.fullmatch(first):
        milliseconds = round(float(first.replace(",", ".")) * _MILLISECONDS_IN_A_DAY)
        moment = datetime.min + timedelta(milliseconds=min(milliseconds, _MILLISECONDS_IN_A_DAY - 1))  # noqa: DTZ901
        return moment.time().isoformat()
    if not first.isdecimal():
        return " ".join([_checked_clock(first), *others])

    numbers: list[str] = []
    for text in texts:
        if len(numbers) == 3 or not text[:1].isdecimal():
            break
        numbers.append(text)
    if len(first) > 2:
        raise ValueError(f"{quote(first)} is not an hour. Set a pattern under `time`, as in `format: '%Y-%m-%d %H%M'`.")
    hour, minute, second = [*numbers, "0", "0"][:3]
    whole_seconds, mark, fraction = second.replace(",", ".").partition(".")
    clock = f"{hour:0>2}:{minute:0>2}:{whole_seconds:0>2}{mark}{fraction}"
    return " ".join([clock, *texts[len(numbers) :]])


def _checked_clock(text: str) -> str:
    # A point may stand for a colon, so 0.25 would otherwise be read as 00:25.
    if _DAY_FRACTION.fullmatch(text):
        raise ValueError(
            f"{quote(text)} may be a fraction of a day. If so, set `format: excel` under `time`."
            " If not, set a pattern such as '%Y-%m-%d %H.%M'."
        )
    return _PLACEHOLDER_DATE.sub("", text)
