"""Reading a row's time from the columns that its type of event names."""

from datetime import date, datetime

from rightful.algebra.cells import BAD_ROW, cell, missing
from rightful.algebra.purposes.model import TimeColumn
from rightful.algebra.results import Refused
from rightful.core.rows import Row
from rightful.core.spelling import quote
from rightful.core.time_parts import join_parts
from rightful.core.time_plausibility import Years, advice_on_format, implausibility
from rightful.core.time_zones import Zone, read_zone
from rightful.core.times import RepeatedTime, is_pattern, parse_time


class InRepeatedHour(Refused):
    """Refuses a row whose time the clocks showed twice. `instants` are those two, in order."""

    def __init__(self, message: str, instants: tuple[datetime, datetime]) -> None:
        super().__init__(BAD_ROW, message)
        self.instants = instants


class Implausible(Refused):
    """Refuses a row whose time can be read, as `time`, but cannot have been meant."""

    def __init__(self, message: str, time: datetime) -> None:
        super().__init__(BAD_ROW, message)
        self.time = time


def read_time(row: Row, declared: TimeColumn, *, received: datetime, fold: int | None) -> datetime:
    """Read an event's time.

    Args:
        row: The row.
        declared: Where its time is, and how that is written.
        received: When the row arrived, which limits what can be believed.
        fold: In the hour that clocks repeat, 0 for its first pass and 1 for its second.

    Raises:
        Refused: The time is missing, unreadable or implausible, or is repeated and has no `fold`.
    """
    cells = [_required_cell(row, column) for column in declared.columns]
    zone = _zone_of(row, declared)
    place = ", ".join(declared.columns)
    years = Years(first=declared.earliest, last=(received + declared.tolerance).year + 1)
    # The year is in the first cell, unless a pattern reads all the cells as one text.
    dated = cells[0]
    written = cells[0]
    try:
        if len(cells) > 1:
            written = join_parts(cells, declared.format)
        if is_pattern(declared.format):
            dated = written
        time = parse_time(written, zone=zone.name, abbreviation=zone.abbreviation, format=declared.format, fold=fold)
    except RepeatedTime as error:
        raise InRepeatedHour(f"{place}: {error}", error.instants) from None
    except ValueError as error:
        advice = advice_on_format(_as_text(dated), format=declared.format, years=years)
        raise Refused(BAD_ROW, f"{place}: {error}{advice}") from None

    if declared.format is None and declared.earliest is None:
        return time
    format = None if isinstance(dated, date) else declared.format
    if problem := implausibility(_as_text(dated), time, format=format, years=years):
        advice = advice_on_format(_as_text(dated), format=format, years=years)
        raise Implausible(f"{place}: {quote(dated)} {problem}{advice}", time)
    return time


def _required_cell(row: Row, column: str) -> str | float | date:
    written: str | float | date | None = cell(row, column)
    if written is None or written == "":
        raise missing(column)
    return written


def _as_text(written: object) -> str:
    if isinstance(written, float):
        return f"{written:f}".rstrip("0").removesuffix(".")
    return " ".join(str(written).split())


def _zone_of(row: Row, declared: TimeColumn) -> Zone:
    """Return the zone that the row gives, or else the declared one."""
    if declared.zone_column is None:
        return Zone(declared.zone)
    written = cell(row, declared.zone_column)
    if written in (None, ""):
        return Zone(declared.zone)
    try:
        return read_zone(_as_text(written), declared_zone=declared.zone)
    except ValueError as error:
        raise Refused(BAD_ROW, f"{declared.zone_column}: {error}") from None
