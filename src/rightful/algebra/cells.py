"""Reading a row's cells as a type of event declares them. A cell that cannot be read refuses the row."""

from typing import Any, Final

from rightful.algebra.purposes.model import EventType
from rightful.algebra.results import Refused
from rightful.core.rows import Row, lookup
from rightful.core.spelling import read_value

BAD_ROW: Final = "bad-row"


def columns_of(event_type: EventType) -> list[str]:
    """List the columns that a type of event reads."""
    columns = [event_type.id, event_type.source, event_type.key, *event_type.match]
    if event_type.time:
        columns += [*event_type.time.columns, event_type.time.zone_column]
    if event_type.interval:
        columns += event_type.interval.columns
    if event_type.entity:
        columns.append(event_type.entity.column)
    columns += [field.column or name for name, field in event_type.carried_fields.items()]
    return [column for column in columns if column]


def cell(row: Row, column: str) -> Any:
    """Return what a row has in a column, just as it arrived, or None."""
    try:
        return lookup(row.values, column)
    except ValueError as error:
        raise Refused(BAD_ROW, str(error)) from None


def optional_text(row: Row, event_type: EventType, column: str) -> str | None:
    """Read a column as text, or return None if it is empty."""
    text: str | None = _read(row, event_type, column, value_type="text")
    return text


def required_text(row: Row, event_type: EventType, column: str) -> str:
    """Read a column as text, which must be there."""
    text = optional_text(row, event_type, column)
    if text is None:
        raise missing(column)
    return text


def required_number(row: Row, event_type: EventType, column: str) -> float:
    """Read a column as a number, which must be there."""
    number: float | None = _read(row, event_type, column, value_type="number")
    if number is None:
        raise missing(column)
    return number


def read_fields(row: Row, event_type: EventType) -> dict[str, Any]:
    """Read an event's fields, by name. An optional one that is empty is left out."""
    values = {}
    for name, field in event_type.carried_fields.items():
        column = field.column or name
        value = _read(row, event_type, column, value_type=field.type)
        if value is not None:
            values[name] = value
        elif not field.optional:
            raise missing(column)
    return values


def _read(row: Row, event_type: EventType, column: str, *, value_type: str) -> Any:
    try:
        return read_value(cell(row, column), value_type, decimal=event_type.decimal or row.decimal)
    except ValueError as error:
        raise Refused(BAD_ROW, f"{column}: {error}") from None


def missing(column: str) -> Refused:
    """Make the refusal of a row that has nothing in a column."""
    return Refused(BAD_ROW, f"It has no {column}.")
