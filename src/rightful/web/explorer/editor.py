"""The SPARQL editor. A visitor's text is only ever parsed as a query, and never taken for a file's name."""

import io
import re
from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from rightful.core.errors import BadInput, RightfulError, suggest
from rightful.core.iris import Iri
from rightful.graph.sparql import library
from rightful.graph.sparql.cells import TRIPLE, write_csv
from rightful.graph.sparql.library import Query, Typed
from rightful.ledger.rdf.query import Rows
from rightful.web.access import Reader
from rightful.web.replies import page
from rightful.web.service import Served, Service

router = APIRouter(include_in_schema=False)
SHOWN = 500
"""The rows on a page. A download has as many as the server allows."""
_TOKENS = re.compile(r"error at (\d+):(\d+): expected one of .{80,}", re.DOTALL)
"""The parser's list of all that could have come next, which helps nobody once it is this long."""


async def _fields(request: Request) -> dict[str, str]:
    """A parameter's field is `$NAME`, so the fields are known only from the query."""
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


def _values(query: Query, fields: Mapping[str, str]) -> dict[str, str]:
    return {each.name: value for each in query.parameters if (value := fields.get(f"${each.name}"))}


def _missing(query: Query, values: Mapping[str, str]) -> list[str]:
    return [each.name for each in query.parameters if each.default is None and each.name not in values]


def _rows(service: Service, query: Query, values: Mapping[str, str], limit: int) -> Rows:
    """Any form of query as a table."""
    if not query.text.strip():
        raise BadInput("no-query", "Write a query, or pick a question.")
    if missing := _missing(query, values):
        raise BadInput("missing-parameter", f"Fill in {' and '.join(missing)}, and run it again.")
    params = {name: Typed(value) for name, value in values.items()}
    found = service.ledger.query(query, params, service.settings.timeout, max_rows=limit)
    if isinstance(found, Rows):
        return found
    if isinstance(found, bool):
        return Rows(["answer"], [[found]])
    from rdflib import URIRef

    triples = sorted([Iri(term) if isinstance(term, URIRef) else str(term) for term in each] for each in found)
    return Rows(TRIPLE, triples, found.cut)  # type: ignore[attr-defined]


def _download(rows: Rows, behind: int) -> Response:
    """CSV has no place for a notice, so the file's name says that it is cut, or from an index that is behind."""
    text, name = io.StringIO(), f"result-first-{len(rows)}-rows" if rows.cut else "result"
    name += f"-{behind}-entries-behind" if behind else ""
    write_csv(text, rows.columns, (row.values() for row in rows))
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(text.getvalue(), headers=headers, media_type="text/csv")


def _editor(request: Request, service: Service, query: Query, fields: Mapping[str, str], *, run: bool) -> Response:
    rows, error, values, limits = None, None, _values(query, fields), service.settings
    try:
        if run and "download" in fields:
            return _download(_rows(service, query, values, limits.max_rows), service.ledger.behind)
        rows = _rows(service, query, values, min(SHOWN, limits.max_rows)) if run else None
    except RightfulError as refused:
        error = refused
    return _shown(request, service, query, values, rows, error)


def _shown(
    request: Request,
    service: Service,
    query: Query,
    values: Mapping[str, str],
    rows: Rows | None,
    error: RightfulError | None,
) -> Response:
    message = error and _TOKENS.sub(r"something is wrong or missing at line \1, column \2.", error.message)
    shown = {"query": query, "values": values, "rows": rows, "error": message}
    status = error.http_status if error else 200
    return page(request, "query.html", status, library=service.ledger.queries(), limits=service.settings, **shown)


@router.get("/query")
def pick(request: Request, _: Reader, service: Served, name: str = "") -> Response:
    """A question of the library is answered at once, unless it needs a parameter that the address does not give."""
    known = {"": Query("", "", (), "")} | {each.name: each for each in service.ledger.queries()}
    if name not in known:
        raise BadInput("not-found", f"The library has no question {name[:80]!r}.{suggest(name[:80], known)}")
    query, fields = known[name], request.query_params
    return _editor(request, service, query, fields, run=bool(name) and not _missing(query, _values(query, fields)))


@router.post("/query")
def run(request: Request, _: Reader, service: Served, fields: Annotated[dict[str, str], Depends(_fields)]) -> Response:
    text = fields.get("text", "").replace("\r\n", "\n")
    name = next((each.name for each in service.ledger.queries() if each.text == text), "")
    try:
        query = library.parse(name, text)
    except BadInput as error:
        return _shown(request, service, Query("", "", (), text), {}, None, error)
    return _editor(request, service, query, fields, run=True)
