"""The `query`, `validate` and `export` commands."""

import csv
import math
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import datetime
from enum import StrEnum
from itertools import groupby
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from rightful.cli.common import (
    FINDING,
    JsonOption,
    StoreOption,
    open_ledger,
    printable,
    progress_bar,
    say,
    say_json,
    say_table,
    tell,
)
from rightful.core.errors import BadInput
from rightful.core.records import SCHEME, Iri

if TYPE_CHECKING:
    from rightful.api.graph import Part
    from rightful.graph.library import Query
    from rightful.graph.violations import Report

_SHOWN = 5
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][+-]?\d+)?", re.ASCII)


class Layout(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Engine(StrEnum):
    auto = "auto"
    pyshacl = "pyshacl"


def query(
    source: Annotated[
        str | None, typer.Argument(metavar="[NAME|FILE|TEXT]", help="A query. Leave it out to list the library.")
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="A parameter. Repeat for each.")
    ] = None,
    layout: Annotated[Layout, typer.Option("--format", help="How to write the rows.")] = Layout.table,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Stop the query after this long.")] = 60,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Ask the store a question in SPARQL.

    \b
    rightful query
    rightful query "SELECT ?action WHERE { ?action a alg:Action } LIMIT 5"
    rightful query mine.rq --param since=2026-03-01 --format csv
    """
    from rightful.api.graph import Rows
    from rightful.graph.library import Typed

    layout = Layout.json if as_json else layout
    params = {}
    for pair in param or ():
        name, equals, value = pair.partition("=")
        if not equals or name in params:
            raise BadInput("bad-parameter", f"Give each parameter once, as --param NAME=VALUE, not {pair!r}.")
        params[name] = Typed(value)
    with open_ledger(store) as ledger:
        if source is None:
            return _list_library(ledger.queries(), layout)
        with progress_bar("Indexing") as progress:
            result = ledger.query(source, params, timeout, progress)
    if isinstance(result, bool):
        return say(_cell(result))
    if isinstance(result, Rows):
        return _write_rows(result.columns, [list(row.values()) for row in result], layout)
    if layout is Layout.table:
        return say(*sorted(filter(None, result.serialize(format="nt").split("\n"))))
    triples = [[str(term) for term in triple] for triple in result]
    return _write_rows(["subject", "predicate", "object"], sorted(triples), layout)


def _list_library(queries: Sequence["Query"], layout: Layout) -> None:
    if layout is Layout.json:
        return say_json(queries)
    rows = [
        [q.name, " ".join(f"{p.name}={(p.kind or 'value').upper()}" for p in q.parameters), q.question] for q in queries
    ]
    return _write_rows(["name", "parameters", "question"], rows, layout)


def _write_rows(columns: list[str], rows: list[list[Any]], layout: Layout) -> None:
    if layout is Layout.json:
        say_json([dict(zip(columns, map(_json_value, row), strict=True)) for row in rows])
    elif layout is Layout.csv:
        writer = csv.writer(sys.stdout)
        writer.writerow(columns)
        writer.writerows(map(_csv_cell, row) for row in rows)
    else:
        say_table(
            columns, ([_short(value) if isinstance(value, Iri) else _cell(value) for value in row] for row in rows)
        )
        if not rows:
            tell("No rows.")


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _json_value(value: object) -> object:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _csv_cell(value: object) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    text = printable(_cell(value)) if sys.stdout.isatty() else _cell(value)
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _short(iri: str) -> str:
    from rightful.graph.sparql import KNOWN_PREFIXES

    if re.fullmatch(rf"{SCHEME}[0-9a-f]{{32}}/\w+", iri):
        return Iri(iri).short
    return next((f"{name}:{iri[len(base) :]}" for name, base in KNOWN_PREFIXES.items() if iri.startswith(base)), iri)


def validate(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="RDF files, read as one graph. Default: the store.")
    ] = None,
    shapes: Annotated[str | None, typer.Option(metavar="FILE", help="Use these shapes in place of ours.")] = None,
    engine: Annotated[Engine, typer.Option(help="pyshacl is the reference engine, and much slower.")] = Engine.auto,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the store, or RDF files, against SHACL shapes. Exits 1 on a violation, or if nothing was checked.

    \b
    rightful validate
    rightful validate export.ttl.gz --engine pyshacl
    rightful validate data.nt --shapes mine.ttl
    """
    with open_ledger(store) as ledger, progress_bar("Validating") as progress:
        report = ledger.validate(*files or (), shapes=shapes, engine=engine.value, progress=progress)
    if as_json:
        say_json({"conforms": report.conforms, "targets": report.targets, "violations": report.violations})
    else:
        _say_report(report)
    if not report.conforms:
        raise typer.Exit(FINDING)


def _say_report(report: "Report") -> None:
    for (shape, severity), group in groupby(report.violations, lambda found: (found.shape, found.severity)):
        first, *_ = found = list(group)
        say(f"{shape}  ({_count(len(found), severity.lower())})", f"  {first.message}")
        for violation in found[:_SHOWN]:
            value = violation.value if violation.value != violation.focus else None
            parts = [_short(part)[:120] for part in (violation.focus, violation.path, value) if part]
            say("    " + "  ".join(parts + [violation.message] * (violation.message != first.message)))
        if len(found) > _SHOWN:
            say(f"    and {len(found) - _SHOWN:,} more; --json lists them all")
        say("")
    checked = f"{_count(report.targets, 'node')} checked, {_count(len(report.violations), 'finding')}."
    if not report.targets:
        say("Nothing was validated: no node is a target of any shape. Check the data's rdf:type and namespaces.")
    else:
        say(f"Conforms: {checked}" if report.conforms else f"Does not conform: {checked}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def export(
    ontology: Annotated[bool, typer.Option("--ontology", help="Write the ontology.")] = False,
    shapes: Annotated[bool, typer.Option("--shapes", help="Write the shapes, which need no ontology.")] = False,
    prov: Annotated[bool, typer.Option("--prov", help="Write the data as plain PROV-O.")] = False,
    syntax: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="turtle, ntriples, jsonld, rdfxml, trig, nquads or n3. Default: by the extension of -o, or turtle.",
        ),
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file; .gz compresses it.")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N entries.")] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the store's data, the ontology or the shapes as RDF.

    With --json, standard output is JSON-LD or, with -o, the name of the file.

    \b
    rightful export -o data.nt.gz
    rightful export --limit 100 --format jsonld
    rightful export --shapes -o shapes.ttl
    """
    chosen: list[Any] = [name for name, on in {"ontology": ontology, "shapes": shapes, "prov": prov}.items() if on]
    if len(chosen) > 1:
        raise BadInput("bad-options", "Choose one of --ontology, --shapes and --prov.")
    part: Part = chosen[0] if chosen else "data"
    output = None if output == "-" else output
    if as_json and output is None:
        if syntax not in (None, "jsonld"):
            raise BadInput("bad-options", f"--json writes JSON-LD, not {syntax}. Leave one out, or add -o FILE.")
        syntax = "jsonld"
    # A bar would be drawn over data that goes to the same terminal.
    bar = nullcontext() if output is None and sys.stdout.isatty() else progress_bar("Exporting")
    with open_ledger(store) as ledger, bar as progress:
        target: str | IO[bytes] = sys.stdout.buffer if output is None else output
        ledger.export(target, part=part, format=syntax, limit=limit, progress=progress)
    if as_json and output is not None:
        say_json({"file": output})
