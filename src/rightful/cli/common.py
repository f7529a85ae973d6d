"""Options and output that every command shares. Users' text reaches the terminal only through `say` and `tell`."""

import dataclasses
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.core.display import printable as printable
from rightful.core.display import short as short
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.client import Ledger
    from rightful.core.progress import Progress

FINDING = 1

StoreOption = Annotated[
    str | None,
    typer.Option("--store", metavar="FOLDER|URL", help="The store. Default: $RIGHTFUL_STORE, or else .rightful"),
]
IndexOption = Annotated[
    str | None,
    typer.Option("--index", metavar="URL", help="A SPARQL server to keep the index in. Default: $RIGHTFUL_INDEX"),
]
ByOption = Annotated[str | None, typer.Option("--by", metavar="NAME", help="Who does this. Default: your user name.")]
KeyOption = Annotated[Path | None, typer.Option(help="Their private key. Default: in your configuration folder.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Write the result as JSON.")]


def open_ledger(store: str | None, index: str | None = None) -> "Ledger":
    from rightful.client import Ledger

    return Ledger(store, index=index)


def output_file(output: str | Path | None) -> Path | None:
    """The file that -o names, or None for standard output, which - stands for."""
    return None if output is None or str(output) == "-" else Path(output)


def refuse_standard_output(output: str | Path | None) -> None:
    """For a command whose standard output is its report."""
    if output is not None and output_file(output) is None:
        raise BadInput("conflicting-options", "This command writes its report to standard output. Name a file with -o.")


def say(*lines: str) -> None:
    """Write lines of a result. A line break inside one is shown, not obeyed."""
    sys.stdout.writelines(printable(line) + "\n" for line in lines)


def tell(*lines: str) -> None:
    """Write lines that are not part of the result."""
    sys.stderr.writelines(printable(line) + "\n" for line in lines)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len

    cells = [["" if value is None else printable(str(value)) for value in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip())


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return float(value) if isinstance(value, Decimal) else str(value)


def say_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, default=_plain, indent=2) + "\n")


@contextmanager
def progress_bar(label: str) -> Iterator["Progress | None"]:
    """A progress bar on standard error, when that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
