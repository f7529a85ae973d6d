"""Reading a table of decisions. One row that cannot be read refuses it whole: a gap would pass for an extra."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from rightful.algebra.cells import BAD_ROW, columns_of, read_fields, required_text
from rightful.algebra.purposes.model import EventType
from rightful.algebra.results import Refused
from rightful.algebra.row_times import read_time
from rightful.algebra.what_if.decisions.layout import Layout
from rightful.connectors.rows import read_rows
from rightful.core.errors import BadInput, suggest
from rightful.core.redaction import redacted_text
from rightful.core.rows import Row


@dataclass(frozen=True)
class TableDecision:
    """One decision of the system that is being replaced.

    Attributes:
        entity: What the table calls the entity that it is about.
        action: Its action, by the purposes' name for it.
        time: When it was made.
        arguments: Those of the layout's arguments that its row has.
        line: Its line in the table.
    """

    entity: str
    action: str
    time: datetime
    arguments: dict[str, Any]
    line: int


class DecisionTable(NamedTuple):
    """A table as it was read."""

    file: str
    """Its name, without its folder."""
    layout: Layout
    decisions: list[TableDecision]
    left_out: dict[str, int]
    """How many rows have each action that is not among the layout's `only`."""


def read_table(file: str | os.PathLike[str], layout: Layout, *, now: datetime) -> DecisionTable:
    """Read the decisions in any file that `run` reads, or raise BadInput."""
    # The cells are read just as an event's are. An action need not have every argument.
    fields = {name: replace(argument, optional=True) for name, argument in layout.arguments.items()}
    row_type = EventType(time=layout.time, decimal=layout.decimal, fields=fields)
    columns = [layout.entity, layout.action, *columns_of(row_type)]
    name = os.fspath(file)
    decisions = []
    left_out = Counter[str]()
    for row in filter(None, read_rows(file, columns, sheet=layout.sheet, rows_at=layout.rows_at)):
        name = row.source
        try:
            action = _read_action(row, row_type, layout)
            if layout.compares_action(action):
                decisions.append(_read_decision(row, row_type, layout, action=action, now=now))
            else:
                left_out[action] += 1
        except Refused as refused:
            problem = redacted_text(refused.message)
            message = f"{name}, line {row.line}: {problem} Mend the row, or describe the table with --layout."
            raise BadInput("bad-decision", message, file=name, line=row.line) from None
    table = DecisionTable(file=name, layout=layout, decisions=decisions, left_out=dict(left_out.most_common()))
    _check_not_empty(table)
    return table


def _read_action(row: Row, row_type: EventType, layout: Layout) -> str:
    if row.problem:
        raise Refused(BAD_ROW, row.problem)
    return layout.action_called(required_text(row, row_type, layout.action))


def _read_decision(row: Row, row_type: EventType, layout: Layout, *, action: str, now: datetime) -> TableDecision:
    return TableDecision(
        entity=required_text(row, row_type, layout.entity),
        action=action,
        time=read_time(row, layout.time, received=now, fold=None),
        arguments=read_fields(row, row_type),
        line=row.line,
    )


def _check_not_empty(table: DecisionTable) -> None:
    """Refuse a table with no decision, or with nothing under an argument. Either shows a wrong name in the layout."""
    layout = table.layout
    if table.left_out and not table.decisions:
        hint = suggest(layout.only[0], table.left_out)
        raise layout.error("only", f"no row of {table.file} has such an action.{hint} Map its names under `actions`.")
    if not table.decisions:
        raise BadInput("no-decisions", f"{table.file} has no rows. Check the export that made it.", file=table.file)
    for name, argument in layout.arguments.items():
        if not any(name in decision.arguments for decision in table.decisions):
            problem = f"no decision in {table.file} has a {argument.column or name}. Name its column under `from`."
            raise argument.error("", problem)
