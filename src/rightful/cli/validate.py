"""`validate`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import JsonOption, SchedulerOption, StoreOption, WorkersOption, open_ledger, output_file
from rightful.cli.output import FINDING, progress_bar
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.graph.shacl.report import ValidationReport

_FORMATS = "text, json, junit, sarif, or an RDF syntax such as turtle. Default: by the extension of -o, or else text."


class Engine(StrEnum):
    """The values of --engine."""

    AUTO = "auto"
    PYSHACL = "pyshacl"


class Threshold(StrEnum):
    """The values of --fail-on."""

    VIOLATION = "violation"
    WARNING = "warning"
    INFO = "info"


class Inference(StrEnum):
    """The values of --inference."""

    NONE = "none"
    RDFS = "rdfs"
    OWLRL = "owlrl"
    BOTH = "both"


def validate(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="RDF files, read as one graph; - is the input. Default: the store."),
    ] = None,
    shapes: Annotated[
        list[str] | None,
        typer.Option("--shapes", "-s", metavar="FILE", help="Use these shapes in place of ours. May be repeated."),
    ] = None,
    ont_graph: Annotated[
        list[str] | None,
        typer.Option("--ont-graph", "-e", metavar="FILE", help="Merge this ontology into the data. May be repeated."),
    ] = None,
    inference: Annotated[
        Inference, typer.Option("--inference", "-i", help="Infer this first. A contradiction is a violation.")
    ] = Inference.NONE,
    imports: Annotated[
        list[str] | None,
        typer.Option(metavar="IRI=FILE", help="Where an owl:imports is. With no FILE, leave it out. May be repeated."),
    ] = None,
    iterate_rules: Annotated[
        bool, typer.Option("--iterate-rules", help="Run the shapes' rules until they add nothing, not just once.")
    ] = False,
    ignore_term: Annotated[
        list[str] | None,
        typer.Option(metavar="TERM", help="Go on without a term or shape that cannot be checked. May be repeated."),
    ] = None,
    with_store: Annotated[
        bool, typer.Option("--with-store", help="Validate the files and the store as one graph.")
    ] = False,
    prov: Annotated[
        bool, typer.Option("--prov", help="Check the PROV constraints in place of our shapes, or beside --shapes.")
    ] = False,
    separately: Annotated[bool, typer.Option("--each", help="Validate each file as a graph of its own.")] = False,
    fail_on: Annotated[Threshold, typer.Option(help="The mildest severity that fails.")] = Threshold.VIOLATION,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help=_FORMATS)] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write the report here, and show it as text.")
    ] = None,
    engine: Annotated[Engine, typer.Option(help="pyshacl is the reference engine, and much slower.")] = Engine.AUTO,
    timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="The most for --inference, and for queries, rules and patterns."),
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
    rightful validate data.ttl --shapes mine.ttl --ont-graph terms.ttl --inference rdfs
    rightful validate --prov anybodys.ttl
    """
    files = files or []
    shapes = shapes or []
    ont_graph = ont_graph or []
    file_by_import = _file_by_import(imports or [])
    format = _choose_format(format, as_json)
    if output_file(output) is None:
        output = None
    if [*files, *shapes, *ont_graph].count("-") > 1:
        raise BadInput("conflicting-options", "Standard input can be read only once. Give - once.")
    inputs = [*shapes, *ont_graph, *filter(None, file_by_import.values())]
    if output and Path(output).resolve() in (Path(file).resolve() for file in inputs):
        raise BadInput("unwritable", f"{output} holds the shapes or an ontology. Write the report to another file.")

    data_sources = [_source(name) for name in files]
    shape_sources = [_source(name) for name in shapes]
    with open_ledger(store) as ledger, progress_bar("Validating") as progress:
        report = ledger.validate(
            *data_sources,
            shapes=shape_sources or None,
            ont_graph=[_source(name) for name in ont_graph] or None,
            inference=inference.value,
            imports=file_by_import,
            iterate_rules=iterate_rules,
            ignore_terms=ignore_term or (),
            with_store=with_store,
            prov=prov,
            fail_on=fail_on.value,
            each=separately,
            engine=engine.value,
            timeout=timeout,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    _write_report(report, format=format, output=output)
    if not report.conforms:
        raise typer.Exit(FINDING)


def _choose_format(named: str | None, as_json: bool) -> str | None:
    """Return the format that --format or --json asks for, if either does."""
    from rightful.graph.shacl.reports.formats import format_named

    if named:
        named = format_named(named)
    if not as_json:
        return named
    if named not in (None, "json"):
        raise BadInput("conflicting-options", f"Give --json or --format {named}, not both.")
    return "json"


def _file_by_import(pairs: list[str]) -> dict[str, str | None]:
    """Read the values of --imports. An IRI may hold `=` itself, so the last one is the separator."""
    file_by_import: dict[str, str | None] = {}
    for pair in pairs:
        iri, _, file = pair.rpartition("=")
        if not iri:
            message = f"--imports takes IRI=FILE, not {pair!r}. Local imports are followed without it."
            raise BadInput("bad-import", message)
        file_by_import[iri.strip("<>")] = file or None
    return file_by_import


def _source(name: str) -> str | IO[bytes]:
    if name == "-":
        return sys.stdin.buffer
    return name


def _write_report(report: "ValidationReport", *, format: str | None, output: str | None) -> None:
    if output:
        report.write(output, format)
        sys.stderr.write(report.render())
    elif format is None or format == "text":
        sys.stdout.write(report.render())
    else:
        sys.stdout.buffer.write(report.render(format).encode())  # These formats are UTF-8, whatever the terminal is.
