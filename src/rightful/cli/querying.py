"""The `query` command."""

import io
import math
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rightful.cli.common import (
    IndexOption,
    JsonOption,
    StoreOption,
    open_ledger,
    output_file,
    progress_bar,
    say,
    say_json,
    say_table,
    short,
    tell,
)
from rightful.core.errors import BadInput, one_of
from rightful.core.iris import Iri
from rightful.graph.sparql.cells import TRIPLE, cell, write_csv

if TYPE_CHECKING:
    import rdflib

    from rightful.graph.sparql.library import Parameter, Query
    from rightful.ledger.rdf.query import Rows

_LAYOUTS = ("table", "csv", "json")


def query(
    source: Annotated[
        str | None, typer.Argument(metavar="[NAME|FILE|TEXT]", help="A query. Leave it out to list the library.")
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="A parameter. Repeat for each.")
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="table, csv or json; the W3C's sparql-json, sparql-xml, sparql-csv or sparql-tsv; "
            "for a graph also turtle, ntriples, jsonld, rdfxml, trig, nquads or n3. "
            "Default: by the extension of -o, or table.",
        ),
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file; .gz compresses it.")
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Write the query's text, and do not run it.")] = False,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Stop the query after this long.")] = 60,
    store: StoreOption = None,
    index: IndexOption = None,
    as_json: JsonOption = False,
) -> None:
    """Ask the store a question in SPARQL.

    \b
    rightful query
    rightful query autonomous-share --param period=day -o share.csv
    rightful query contested --show
    rightful query "SELECT ?action WHERE { ?action a alg:Action } LIMIT 5"
    rightful query "DESCRIBE ?action WHERE { ?action a alg:Action }" --format turtle
    """
    from rightful.graph.sparql import library
    from rightful.graph.sparql.results import TABLES
    from rightful.ledger.index.asking import IndexBehind, lag_notice

    path = output_file(output)
    layout = _layout(layout, path, as_json)
    params = {}
    for pair in param or ():
        name, equals, value = pair.partition("=")
        if not equals or name in params:
            raise BadInput("bad-parameter", f"Give each parameter once, as --param NAME=VALUE, not {pair!r}.")
        params[name] = library.Typed(value)
    if source is None and (show or params or layout not in _LAYOUTS):
        raise BadInput("no-query", "Name a query. `rightful query` alone lists them, as a table, CSV or JSON.")
    with open_ledger(store, index) as ledger, _written_to(path):
        if source is None:
            return _list_library(ledger.queries(), layout)
        if show:
            return say_json(library.find(source)) if layout == "json" else _write_text(library.find(source).text)
        with progress_bar("Indexing") as progress, warnings.catch_warnings(action="ignore", category=IndexBehind):
            result: Rows | bool | str | rdflib.Graph
            if layout in _LAYOUTS:
                result = ledger.query(source, params, timeout, progress)
            elif layout in TABLES:
                result = ledger.results(source, params, timeout, progress, format=layout).data.decode()
            else:
                result = ledger.construct(source, params, timeout, progress, format=layout)
        if ledger.behind:
            tell(lag_notice(ledger.behind))
        _write_result(result, layout)
        if result == [] and layout == "table" and source not in (each.name for each in ledger.queries()):
            tell(*library.unknown_terms(library.find(source)))
        return None


def _layout(named: str | None, path: Path | None, as_json: bool) -> str:
    from rightful.graph.sparql.results import FORMATS

    extensions = {form.file_extension: name for name, form in FORMATS.items()} | {"csv": "csv", "json": "json"}
    if as_json and named not in (None, "json"):
        raise BadInput("conflicting-options", f"--json writes JSON, not {named}. Leave one out.")
    if named is None and not as_json:
        return extensions.get(path.name.lower().removesuffix(".gz").rpartition(".")[2], "table") if path else "table"
    named = (named or "json").lower()
    return one_of("format", extensions.get(named, named), (*_LAYOUTS, *FORMATS))


@contextmanager
def _written_to(path: Path | None) -> Iterator[None]:
    """Send standard output to a file, which is replaced only if the block ends well."""
    from rightful.graph.files import replacing

    if path is None:
        yield
        return
    with replacing(path) as stream:
        with redirect_stdout(io.StringIO()) as text:
            yield
        stream.write(text.getvalue().encode())


def _write_text(text: str) -> None:
    """Exactly, unless a terminal would obey it."""
    if sys.stdout.isatty():
        say(*text.replace("\r\n", "\n").expandtabs(4).rstrip("\n").split("\n"))
    else:
        sys.stdout.write(text)


def _write_result(result: "Rows | bool | str | rdflib.Graph", layout: str) -> None:
    if isinstance(result, str):
        return _write_text(result)
    if isinstance(result, bool):
        return say(cell(result))
    if isinstance(result, list):
        return _write_rows(result.columns, [list(row.values()) for row in result], layout)
    if layout == "table":
        return say(*sorted(filter(None, result.serialize(format="nt").split("\n"))))
    triples = [[str(term) for term in triple] for triple in result]
    return _write_rows(TRIPLE, sorted(triples), layout)


def _usage(parameter: "Parameter") -> str:
    usage = f"{parameter.name}={'|'.join(parameter.choices) or (parameter.kind or 'value').upper()}"
    return usage if parameter.default is None else f"[{usage}]"


def _list_library(queries: Sequence["Query"], layout: str) -> None:
    if layout == "json":
        return say_json(queries)
    rows = [[query.name, " ".join(map(_usage, query.parameters)), query.question] for query in queries]
    return _write_rows(["name", "parameters", "question"], rows, layout)


def _write_rows(columns: list[str], rows: list[list[Any]], layout: str) -> None:
    if layout == "json":
        say_json([dict(zip(columns, map(_json_value, row), strict=True)) for row in rows])
    elif layout == "csv":
        write_csv(sys.stdout, columns, rows)
    else:
        say_table(columns, ([short(value) if isinstance(value, Iri) else cell(value) for value in row] for row in rows))
        if not rows:
            tell("No rows.")


def _json_value(value: object) -> object:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
