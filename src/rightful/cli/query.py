"""`query`."""

import io
import math
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rightful.cli.options import IndexOption, JsonOption, StoreOption, open_ledger, output_file
from rightful.cli.output import progress_bar, say, say_json, say_table, tell
from rightful.core.display import short
from rightful.core.errors import BadInput, one_of
from rightful.core.iris import Iri
from rightful.core.readable_json import readable_json
from rightful.graph.sparql.cells import TRIPLE, cell, write_csv

if TYPE_CHECKING:
    import rdflib

    from rightful.client import Ledger
    from rightful.graph.sparql.library import Query
    from rightful.graph.sparql.parameters import QueryParameter, Typed
    from rightful.ledger.rdf.query import Rows

_OWN_FORMATS = ("table", "csv", "json")
"""The formats that this file writes from Python values. The ledger writes every other one."""


def query(
    source: Annotated[
        str | None, typer.Argument(metavar="[NAME|FILE|TEXT]", help="A query. Leave it out to list the library.")
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="A parameter. Repeat for each.")
    ] = None,
    with_files: Annotated[
        list[Path] | None,
        typer.Option("--with", metavar="FILE", help="Join an RDF file to this query alone. Repeat for each."),
    ] = None,
    format: Annotated[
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
    rightful query sites.rq --with sites.ttl
    rightful query "SELECT ?action WHERE { ?action a alg:Action } LIMIT 5"
    rightful query "DESCRIBE ?action WHERE { ?action a alg:Action }" --format turtle
    """
    from rightful.graph.sparql import library

    file = output_file(output)
    format = _choose_format(format, file=file, as_json=as_json)
    params = _parse_parameters(param or ())
    if source is None and (show or params or with_files or format not in _OWN_FORMATS):
        raise BadInput("no-query", "Name a query. `rightful query` alone lists them, as a table, CSV or JSON.")

    with open_ledger(store, index) as ledger, _redirected_to(file):
        if source is None:
            _write_library(ledger.queries(), format)
        elif show:
            _write_query(source, format)
        else:
            joined = with_files or []
            found = library.find(source)
            result = _ask(ledger, found, params=params, timeout=timeout, format=format, joined=joined)
            _write_result(result, format)
            tell(*ledger.query_hints(found, result, with_files=joined))


def _choose_format(named: str | None, *, file: Path | None, as_json: bool) -> str:
    """Take the format from --json, from --format or from the file's extension, in that order."""
    from rightful.graph.files import extension_of, refuse_table_name
    from rightful.graph.sparql.results import FORMATS

    if as_json:
        if named not in (None, "json"):
            raise BadInput("conflicting-options", f"--json writes JSON, not {named}. Leave one out.")
        return "json"

    by_extension = {format.file_extension: name for name, format in FORMATS.items()}
    by_extension.update(csv="csv", json="json")
    if named is not None:
        name = named.lower() or "json"
        return one_of("format", by_extension.get(name, name), (*_OWN_FORMATS, *FORMATS))
    if file is None:
        return "table"
    if extension_of(file) in by_extension:
        return by_extension[extension_of(file)]
    refuse_table_name(file, advice="Write a .csv file, or in Python save `ledger.query(...).frame()` with pandas.")
    return "table"


def _parse_parameters(pairs: Sequence[str]) -> dict[str, "Typed"]:
    from rightful.graph.sparql.parameters import Typed

    params = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or name in params:
            raise BadInput("bad-parameter", f"Give each parameter once, as --param NAME=VALUE, not {pair!r}.")
        params[name] = Typed(value)
    return params


def _ask(
    ledger: "Ledger", source: "Query", *, params: dict[str, "Typed"], timeout: float, format: str, joined: list[Path]
) -> "Rows | bool | str | rdflib.Graph":
    """Run a query. The result is text, unless this file is to format it."""
    from rightful.graph.sparql.results import TABLES
    from rightful.ledger.index.service import IndexBehind, lag_notice

    result: Rows | bool | str | rdflib.Graph
    # An index that is behind is reported below in plain words, not as a Python warning.
    with progress_bar("Indexing") as progress, warnings.catch_warnings(action="ignore", category=IndexBehind):
        if format in _OWN_FORMATS:
            result = ledger.query(source, params, timeout=timeout, progress=progress, with_files=joined)
        elif format in TABLES:
            document = ledger.results(
                source, params, timeout=timeout, progress=progress, format=format, with_files=joined
            )
            result = document.data.decode()
        else:
            result = ledger.construct(
                source, params, timeout=timeout, progress=progress, format=format, with_files=joined
            )
    if ledger.behind:
        tell(lag_notice(ledger.behind))
    return result


@contextmanager
def _redirected_to(file: Path | None) -> Iterator[None]:
    """Send standard output to a file, if there is one. The file is replaced only if the block ends well."""
    from rightful.graph.files import replacing

    if file is None:
        yield
        return
    with replacing(file) as stream:
        with redirect_stdout(io.StringIO()) as text:
            yield
        stream.write(text.getvalue().encode())


def _write_library(queries: Sequence["Query"], format: str) -> None:
    if format == "json":
        say_json(queries)
        return
    rows = []
    for query in queries:
        usage = " ".join(_usage(parameter) for parameter in query.parameters)
        rows.append([query.name, usage, query.question])
    _write_rows(["name", "parameters", "question"], rows, format=format)


def _usage(parameter: "QueryParameter") -> str:
    """Show how to give a parameter, such as `period=day|week`. An optional one is in square brackets."""
    placeholder = "|".join(parameter.choices) or (parameter.names or parameter.kind or "value").upper()
    usage = f"{parameter.name}={placeholder}"
    if parameter.default is None:
        return usage
    return f"[{usage}]"


def _write_query(source: str, format: str) -> None:
    from rightful.graph.sparql import library

    query = library.find(source)
    if format == "json":
        say_json(query)
    else:
        _write_text(query.text)


def _write_text(text: str) -> None:
    """Write text exactly, unless it goes to a terminal, which would obey its control characters."""
    if not sys.stdout.isatty():
        sys.stdout.write(text)
        return
    plain = text.replace("\r\n", "\n").expandtabs(4).rstrip("\n")
    say(*plain.split("\n"))


def _write_result(result: "Rows | bool | str | rdflib.Graph", format: str) -> None:
    if isinstance(result, str):
        _write_text(result)
    elif isinstance(result, bool):
        say(cell(result))
    elif isinstance(result, list):
        rows = [list(row.values()) for row in result]
        _write_rows(result.columns, rows, format=format, prefixes=result.prefixes)
    else:
        _write_graph(result, format)


def _write_graph(graph: "rdflib.Graph", format: str) -> None:
    if format == "table":
        lines = graph.serialize(format="nt").split("\n")
        say(*sorted(line for line in lines if line))
        return
    rows = []
    for triple in graph:
        rows.append([str(term) for term in triple])
    _write_rows(TRIPLE, sorted(rows), format=format)


def _write_rows(
    columns: list[str], rows: list[list[Any]], *, format: str, prefixes: Mapping[str, str] | None = None
) -> None:
    if format == "json":
        say_json([dict(zip(columns, map(_json_value, row), strict=True)) for row in rows])
    elif format == "csv":
        write_csv(sys.stdout, columns, rows)
    else:
        # Of two namespaces that fit, the longer gives the shorter name.
        longest_first = sorted((prefixes or {}).items(), key=lambda pair: -len(pair[1]))
        say_table(columns, [[_table_cell(value, longest_first) for value in row] for row in rows])
        if not rows:
            tell("No rows.")


def _table_cell(value: object, prefixes: list[tuple[str, str]]) -> str:
    if not isinstance(value, Iri):
        return readable_json(cell(value))
    shortened = short(value)
    if shortened != value:
        return shortened
    for prefix, namespace in prefixes:
        if value.startswith(namespace):
            return f"{prefix}:{value.removeprefix(namespace)}"
    return value


def _json_value(value: object) -> object:
    """Turn infinity and NaN into text, since JSON has no such numbers."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
