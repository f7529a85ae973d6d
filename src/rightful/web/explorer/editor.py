"""The SPARQL editor. A visitor's text is only ever parsed as a query, and never taken for a file's name."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.errors import BadInput, RightfulError, suggest
from rightful.core.iris import Iri
from rightful.graph.sparql import library
from rightful.graph.sparql.cells import TRIPLE, write_csv
from rightful.graph.sparql.library import Query
from rightful.graph.sparql.mistakes import MAX_SEARCHED
from rightful.graph.sparql.parameters import Typed
from rightful.ledger.rdf.query import Rows
from rightful.web.access import Reader
from rightful.web.explorer import query_address
from rightful.web.replies import page
from rightful.web.service import Served, Service

if TYPE_CHECKING:
    import rdflib

router = APIRouter(include_in_schema=False)
ROWS_ON_PAGE = 500
"""A download has as many as the server allows."""
_MAX_NUMBERED_LINES = 5000


async def _form_fields(request: Request) -> dict[str, str]:
    """Read all the form's texts. A parameter's field is `$NAME`, so the fields are known only from the query."""
    form = await request.form()
    return {name: value for name, value in form.items() if isinstance(value, str)}


@router.get(query_address.PATH)
def open_query(request: Request, caller: Reader, service: Served, name: str = "", seal: str = "") -> Response:
    """Open a question of the library, or the text in the address, and answer it if nothing more is needed."""
    fields = request.query_params
    if name:
        query = _library_question(service, name)
    else:
        text = query_address.text_in(fields)
        if not text:
            return _editor_page(request, service, query=_own_query(""), values={})
        try:
            query = library.parse("", text)
        except BadInput as error:
            return _editor_page(request, service, query=_own_query(text), values={}, error=error)

    values = _parameter_values(query, fields)
    if _missing_parameters(query, values):
        return _editor_page(request, service, query=query, values=values)
    if not name and not query_address.may_run(query_address.address_of(query, values), caller, seal=seal):
        return _editor_page(request, service, query=query, values=values, is_from_link=True)
    return _answer(request, service, query=query, values=values)


@router.post(query_address.PATH)
def run_query(
    request: Request, caller: Reader, service: Served, fields: Annotated[dict[str, str], Depends(_form_fields)]
) -> Response:
    """Send the browser to the address of the editor's text, which is a library question's until it is changed."""
    text = fields.get("text", "").replace("\r\n", "\n")
    name = next((known.name for known in service.ledger.queries() if known.text == text), "")
    try:
        query = library.parse(name, text)
    except BadInput as error:
        if text.strip() and (address := query_address.address_of(_own_query(text), {})):
            return RedirectResponse(address, 303)  # The page there says what is wrong.
        return _editor_page(request, service, query=_own_query(text), values={}, error=error)

    values = _parameter_values(query, fields)
    address = query_address.address_of(query, values)
    if address is None or "download" in fields:
        return _answer(request, service, query=query, values=values, as_file="download" in fields)
    if not name:
        address = query_address.sealed(address, caller)
    return RedirectResponse(address, 303)


def _library_question(service: Service, name: str) -> Query:
    questions = {query.name: query for query in service.ledger.queries()}
    if name not in questions:
        raise BadInput("not-found", f"The library has no question {name[:80]!r}.{suggest(name[:80], questions)}")
    return questions[name]


def _own_query(text: str) -> Query:
    """Hold a visitor's text for the page to show, without reading its header."""
    return Query(name="", question="", parameters=(), text=text)


def _answer(
    request: Request, service: Service, *, query: Query, values: Mapping[str, str], as_file: bool = False
) -> Response:
    """Run a query, and show its rows or send them as a file. An error is shown beside the query."""
    max_rows = service.settings.max_rows
    if not as_file:
        max_rows = min(ROWS_ON_PAGE, max_rows)
    try:
        rows = _query_rows(service, query, values=values, max_rows=max_rows)
    except RightfulError as error:
        return _editor_page(request, service, query=query, values=values, error=error)
    if as_file:
        return _download(rows, behind=service.ledger.behind)
    hints = []
    if len(query.text) <= MAX_SEARCHED:  # Unlike the query itself, this is read in the server's own process.
        hints = service.ledger.query_hints(query, rows)
    return _editor_page(request, service, query=query, values=values, rows=rows, hints=hints)


def _parameter_values(query: Query, fields: Mapping[str, str]) -> dict[str, str]:
    """Return what the visitor filled in for a query's parameters."""
    values = {}
    for parameter in query.parameters:
        value = fields.get(f"${parameter.name}")
        if value:
            values[parameter.name] = value
    return values


def _missing_parameters(query: Query, values: Mapping[str, str]) -> list[str]:
    required = [parameter.name for parameter in query.parameters if parameter.default is None]
    return [name for name in required if name not in values]


def _query_rows(service: Service, query: Query, *, values: Mapping[str, str], max_rows: int) -> Rows:
    """Run any form of query, and give its result as a table."""
    missing = _missing_parameters(query, values)
    if missing:
        raise BadInput("missing-parameter", f"Fill in {' and '.join(missing)}, and run it again.")
    params = {name: Typed(value) for name, value in values.items()}
    result = service.ledger.query(query, params, timeout=service.settings.timeout, max_rows=max_rows)
    if isinstance(result, Rows):
        return result
    if isinstance(result, bool):
        return Rows(["answer"], [[result]])
    return _graph_as_rows(result)


def _graph_as_rows(graph: "rdflib.Graph") -> Rows:
    from rdflib import URIRef  # It is slow to import, and only a graph needs it.

    triples = []
    for triple in graph:
        triples.append([Iri(term) if isinstance(term, URIRef) else str(term) for term in triple])
    # `Ledger.query` adds `cut` to rdflib's own class.
    return Rows(TRIPLE, sorted(triples), cut=graph.cut)  # type: ignore[attr-defined]


def _download(rows: Rows, *, behind: int) -> Response:
    """Send rows as CSV. That has no place for a notice, so the file's name says if they are cut or out of date."""
    name = "result"
    if rows.cut:
        name += f"-first-{len(rows)}-rows"
    if behind:
        name += f"-{behind}-entries-behind"
    text = io.StringIO()
    write_csv(text, rows.columns, (row.values() for row in rows))
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(text.getvalue(), headers=headers, media_type="text/csv")


def _editor_page(
    request: Request,
    service: Service,
    *,
    query: Query,
    values: Mapping[str, str],
    rows: Rows | None = None,
    hints: Sequence[str] = (),
    error: RightfulError | None = None,
    is_from_link: bool = False,
) -> Response:
    return page(
        request,
        "query.html",
        error.http_status if error else 200,
        library=service.ledger.queries(),
        limits=service.settings,
        query=query,
        values=values,
        missing=_missing_parameters(query, values),
        line_count=min(query.text.count("\n") + 1, _MAX_NUMBERED_LINES),
        address=query_address.address_of(query, values),
        rows=rows,
        hints=hints,
        error=error,
        is_from_link=is_from_link,
    )
