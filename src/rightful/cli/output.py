"""How commands write. Users' text reaches the terminal only through `say` and `tell`, which make it harmless."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from rightful.core.display import printable

if TYPE_CHECKING:
    from rightful.core.progress import Progress

_WIDEST_COLUMN = 120

FINDING = 1
"""The exit status of a command that did its work and found something wrong, such as a violation."""


def say(*lines: str) -> None:
    """Write lines of a result to standard output. A line break inside one is shown, not obeyed."""
    sys.stdout.writelines(printable(line) + "\n" for line in lines)


def tell(*lines: str) -> None:
    """Write lines that are not part of the result to standard error."""
    sys.stderr.writelines(printable(line) + "\n" for line in lines)


def log_to_standard_error() -> None:
    """Have what a long-running command does, and what goes wrong, written to standard error with its time."""
    import logging  # Most commands never need it.

    class Telling(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            # An entity's name may hold a line end, and must not start a line of its own.
            lines = [f"{formatter.formatTime(record, '%Y-%m-%dT%H:%M:%S%z')} {record.getMessage()}"]
            if record.exc_info:
                lines += [f"  {line}" for line in formatter.formatException(record.exc_info).splitlines()]
            with suppress(OSError):
                tell(*lines)

    formatter = logging.Formatter()
    logger = logging.getLogger("rightful")
    logger.handlers = [Telling()]
    logger.setLevel(logging.INFO)


def say_indented(lines: Iterable[object]) -> None:
    """Write the items of a list, one a line, under the line that introduced them."""
    for line in lines:
        say(f"  {line}")


def say_how_many_more(hidden: int) -> None:
    """Say how many rows were left out of a long table, if any were."""
    if hidden:
        say(f"And {hidden:,} more, which --json lists.")


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write rows in aligned columns. A cell that is None stays empty, and a very long one widens only its own row."""
    from rich.cells import cell_len  # Some characters take two columns of a terminal, and some take none.

    table = []
    for row in [header, *rows]:
        table.append([_cell_text(value) for value in row])
    widths = []
    for column in zip(*table, strict=True):
        aligned = [width for width in map(cell_len, column) if width <= _WIDEST_COLUMN]
        widths.append(max(aligned, default=0))
    for cells in table:
        padded = []
        for cell, width in zip(cells, widths, strict=True):
            padding = " " * (width - cell_len(cell))
            padded.append(cell + padding)
        say("  ".join(padded).rstrip())


def _cell_text(value: object) -> str:
    if value is None:
        return ""
    return printable(str(value))


def say_json(value: object) -> None:
    """Write a result as JSON. A dataclass becomes an object of its fields."""
    sys.stdout.write(json.dumps(value, default=_as_json_value, indent=2) + "\n")


def _as_json_value(value: object) -> object:
    from rightful.core.records import Record

    if isinstance(value, Record):
        return {"iri": value.iri, "type": value.type, "properties": dict(value.properties), "role": value.prov_type}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, Decimal):
        return float(value)
    return str(value)


@contextmanager
def progress_bar(label: str) -> Iterator["Progress | None"]:
    """Draw a progress bar on standard error, and yield the function that moves it. With no terminal, yield None."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
