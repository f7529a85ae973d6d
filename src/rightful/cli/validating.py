"""The `validate` command."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.common import FINDING, JsonOption, StoreOption, open_ledger, output_file, progress_bar
from rightful.cli.workers import SchedulerOption, WorkersOption
from rightful.core.errors import BadInput

_FORMATS = "text, json, junit, sarif, or an RDF syntax such as turtle. Default: by the extension of -o, or else text."


class Engine(StrEnum):
    auto = "auto"
    pyshacl = "pyshacl"


class Threshold(StrEnum):
    violation = "violation"
    warning = "warning"
    info = "info"


def validate(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="RDF files, read as one graph; - is the input. Default: the store."),
    ] = None,
    shapes: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Use these shapes in place of ours. May be repeated.")
    ] = None,
    prov: Annotated[
        bool, typer.Option("--prov", help="Check the PROV constraints in place of our shapes, or beside --shapes.")
    ] = False,
    each: Annotated[bool, typer.Option("--each", help="Validate each file as a graph of its own.")] = False,
    fail_on: Annotated[Threshold, typer.Option(help="The mildest severity that fails.")] = Threshold.violation,
    form: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMATS)] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write the report here, and show it as text.")
    ] = None,
    engine: Annotated[Engine, typer.Option(help="pyshacl is the reference engine, and much slower.")] = Engine.auto,
    timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="The most for --shapes that hold a query, or a pattern for pyshacl."),
    ] = 300,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the store, or RDF files, against SHACL shapes. Exits 1 on a violation, or if nothing was checked.

    \b
    rightful validate
    rightful validate export.ttl.gz --fail-on warning -o report.sarif
    rightful validate --each a.ttl b.nt --shapes mine.ttl --format junit
    rightful validate --prov anybodys.ttl
    """
    from rightful.graph.shacl.reports.formats import format_named

    form, output = form and format_named(form), output if output_file(output) else None
    if as_json and form not in (None, "json"):
        raise BadInput("conflicting-options", f"Give --json or --format {form}, not both.")
    if [*(files or ()), *(shapes or ())].count("-") > 1:
        raise BadInput("conflicting-options", "Standard input can be read only once. Give - once.")
    if output and Path(output).resolve() in (Path(file).resolve() for file in shapes or ()):
        raise BadInput("unwritable", f"{output} holds the shapes. Write the report to another file.")
    data, own = ([sys.stdin.buffer if name == "-" else name for name in names or ()] for names in (files, shapes))
    with open_ledger(store) as ledger, progress_bar("Validating") as progress:
        report = ledger.validate(
            *data,
            shapes=own or None,
            prov=prov,
            fail_on=fail_on.value,
            each=each,
            engine=engine.value,
            timeout=timeout,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    form = "json" if as_json else form
    if output:
        report.write(output, form)
        sys.stderr.write(report.render())
    elif form in (None, "text"):
        sys.stdout.write(report.render())
    else:
        sys.stdout.buffer.write(report.render(form).encode())  # These formats are UTF-8, whatever the terminal is.
    if not report.conforms:
        raise typer.Exit(FINDING)
