"""Answers queries by the SPARQL 1.1 Protocol. An answer is the whole result on the store's one graph, or says not."""

import io
import re
import time
from typing import TypeAlias
from urllib.parse import parse_qsl

import pyoxigraph as ox
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from rightful.core.errors import BadInput, StorageFailure, one_of
from rightful.graph import export, files
from rightful.graph.sparql.library import Query
from rightful.graph.sparql.results import FORMATS, TABLES, Document
from rightful.ledger.index.service import lag_notice
from rightful.web.access import Reader
from rightful.web.explorer import query_address
from rightful.web.service import Served, Service

router = APIRouter(tags=["sparql"])

MAX_BYTES = 64 * 1024 * 1024

# The media types of a POST.
_FORM = "application/x-www-form-urlencoded"
_QUERY = "application/sparql-query"
_UPDATE = "application/sparql-update"

_GRAPH_FORMATS = ("turtle", "ntriples", "rdfxml", "jsonld")
_OFFERED_FORMATS = (*TABLES, *_GRAPH_FORMATS)
_GENERIC_MEDIA_TYPES = {
    "sparql-json": "application/json",
    "jsonld": "application/json",
    "sparql-xml": "application/xml",
    "rdfxml": "application/xml",
}
"""What a client may accept, and so get a format without naming it."""

_SCRIPTS_MODES = ("cors", "same-origin")
"""How a browser marks a script's request. The middleware has refused one from another origin."""
_WEIGHT = re.compile(r";\s*q\s*=\s*(\d*\.?\d+)")
_CHARSET = re.compile(r'charset\s*=\s*"?([\w-]+)')
_SD = "http://www.w3.org/ns/sparql-service-description#"
_OPENAPI_PARAMETERS = [
    {"name": "query", "in": "query", "schema": {"type": "string"}},
    {"name": "partial", "in": "query", "schema": {"type": "boolean", "default": False}},
]
_OPENAPI_BODIES = {
    _FORM: {"schema": {"type": "object", "properties": {"query": {"type": "string"}}}},
    _QUERY: {"schema": {"type": "string"}},
}

_Parameters: TypeAlias = list[tuple[str, str]]
"""Names with their values. A name may come more than once."""


@router.get("/sparql", operation_id="sparql_get", openapi_extra={"parameters": _OPENAPI_PARAMETERS})
@router.post("/sparql", operation_id="sparql_post", openapi_extra={"requestBody": {"content": _OPENAPI_BODIES}})
async def sparql(request: Request, caller: Reader, service: Served) -> Response:
    """Answer a `query`, or with none describe the service. Long results need `partial=true`, and a lag `stale=true`."""
    parameters = await _read_parameters(request)
    formats = _acceptable_formats(",".join(request.headers.getlist("accept")))
    _refuse_unsupported(parameters)
    texts = [value for name, value in parameters if name == "query"]
    if not texts and request.method != "POST":
        return _respond(_describe_service(request, formats), {})
    if len(texts) != 1:
        raise BadInput("bad-request", f"Give exactly one `query`, not {len(texts)}.")
    if caller.csrf and request.method == "GET" and request.headers.get("sec-fetch-mode") not in _SCRIPTS_MODES:
        # Any site can send a signed-in browser here. The editor shows the text, and waits to be told to run it.
        shown = Query(name="", question="", parameters=(), text=texts[0])
        return RedirectResponse(query_address.address_of(shown, {}) or query_address.PATH, 303)
    allow_partial = _flag(parameters, "partial")
    allow_stale = _flag(parameters, "stale")

    result, behind = await _run_query(service, texts[0], formats)

    # Most clients read neither headers nor links, and would take a part for the whole. So they have to ask for one.
    headers = {}
    if behind:
        if not allow_stale:
            raise StorageFailure("index-behind", f"{lag_notice(behind)} Send stale=true to be answered anyway.")
        headers["Rightful-Behind"] = str(behind)
    if result.cut:
        if not allow_partial:
            raise _too_many_rows(service.settings.max_rows)
        headers["Rightful-Cut"] = str(service.settings.max_rows)
    return _respond(result, headers)


async def _run_query(service: Service, text: str, formats: list[str]) -> tuple[Document, int]:
    """Return a query's result, and the number of entries that the index lacked."""
    settings = service.settings
    # As a `Query`, the text is never taken for a file's name, and its comments declare no parameters.
    query = Query(name="", question="", parameters=(), text=text)
    deadline = time.monotonic() + settings.timeout

    def work() -> tuple[Document, int]:
        result = service.ledger.results(
            query,
            timeout=settings.timeout,
            format=formats,
            max_rows=settings.max_rows,
            max_bytes=MAX_BYTES,
            wait=max(0, deadline - time.monotonic()),  # Waiting for a thread counts too.
        )
        return result, service.ledger.behind

    return await run_in_threadpool(work)


def _too_many_rows(max_rows: int) -> BadInput:
    message = (
        f"The result has more than {max_rows:,} rows or triples. Page it with ORDER BY, LIMIT and OFFSET, "
        "send partial=true to get it cut, or start the server with a higher --max-rows."
    )
    return BadInput("too-many-rows", message)


def _respond(result: Document, headers: dict[str, str]) -> Response:
    return Response(result.data, media_type=result.media_type, headers={"Vary": "Accept", **headers})


async def _read_parameters(request: Request) -> _Parameters:
    """Read the parameters of the address, and then those of a POST's body."""
    try:
        parameters = _parse_form(request.scope["query_string"])
        if request.method == "POST":
            parameters += await _read_posted_parameters(request)
    except ValueError:
        raise BadInput("bad-request", "The request is not UTF-8, or has more than 1,000 parameters.") from None
    return parameters


async def _read_posted_parameters(request: Request) -> _Parameters:
    media_type, _, options = request.headers.get("content-type", "").lower().partition(";")
    media_type = media_type.strip()
    charset = _CHARSET.search(options)
    is_utf8 = charset is None or charset[1] in ("utf-8", "utf8")
    if media_type not in (_FORM, _QUERY, _UPDATE) or not is_utf8:
        raise BadInput("bad-media-type", f"Send the query in UTF-8, as {_QUERY} or as {_FORM}.")
    body = await request.body()
    if media_type == _FORM:
        return _parse_form(body)
    if media_type == _QUERY:
        return [("query", body.decode())]
    return [("update", body.decode())]


def _parse_form(encoded: bytes) -> _Parameters:
    return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=1000)


def _refuse_unsupported(parameters: _Parameters) -> None:
    """Refuse the parts of the protocol that a store lacks: updates, and a choice of graphs."""
    if "update" in dict(parameters):
        raise BadInput("read-only", "This endpoint takes no update. Use SELECT, ASK, CONSTRUCT or DESCRIBE.")
    for name, value in parameters:
        if value and name in ("default-graph-uri", "named-graph-uri"):
            message = "The store is one graph with no name. Leave out default-graph-uri and named-graph-uri."
            raise BadInput("no-such-dataset", message)


def _flag(parameters: _Parameters, name: str) -> bool:
    value = dict(parameters).get(name, "false")
    return one_of(name, value, ("true", "false"), code="bad-request") == "true"


def _acceptable_formats(accept_header: str) -> list[str]:
    """List the formats that the client takes, best first. The most specific range decides a format's weight."""
    weights = _weights_by_range(accept_header)
    ranks = {}
    for name in _OFFERED_FORMATS:
        for vagueness, media_range in enumerate(_ranges_that_match(name)):
            if media_range not in weights:
                continue
            if weights[media_range] > 0:  # A weight of zero refuses the format.
                ranks[name] = (-weights[media_range], vagueness)
            break
    return sorted(ranks, key=lambda name: ranks[name])


def _weights_by_range(accept_header: str) -> dict[str, float]:
    """Read an Accept header, such as `text/csv, */*;q=0.1`. An empty one accepts everything."""
    weights = {}
    for part in (accept_header.strip() or "*/*").lower().split(","):
        media_range = part.partition(";")[0].strip()
        weight = _WEIGHT.search(part)
        weights[media_range] = float(weight[1]) if weight else 1
    return weights


def _ranges_that_match(format_name: str) -> list[str]:
    """List the four media ranges that cover a format, from the most specific to the least."""
    exact = FORMATS[format_name].media_type.partition(";")[0]
    family = exact.partition("/")[0]
    return [exact, _GENERIC_MEDIA_TYPES.get(format_name, exact), f"{family}/*", "*/*"]


def _describe_service(request: Request, formats: list[str]) -> Document:
    """Write the endpoint's SPARQL Service Description, in the best of the formats that can hold a graph."""
    graph_formats = [name for name in formats if name in _GRAPH_FORMATS]
    if not graph_formats:
        raise BadInput("not-acceptable", "Give a `query`, or accept text/turtle for the service's description.")
    endpoint = ox.NamedNode(f"{request.base_url}sparql")
    result_formats = ", ".join(f"<{FORMATS[name].iri}>" for name in _OFFERED_FORMATS)
    text = f"""@prefix sd: <{_SD}> .
        [] a sd:Service ;
            sd:endpoint {endpoint} ;
            sd:supportedLanguage sd:SPARQL11Query ;
            sd:resultFormat {result_formats} ;
            sd:defaultDataset [ a sd:Dataset ; sd:defaultGraph [ a sd:Graph ] ] ."""
    triples = sorted(ox.parse(text, ox.RdfFormat.TURTLE), key=str)
    written = io.BytesIO()
    export.write((triples, {"sd": _SD}), written, files.FORMATS[graph_formats[0]])
    return Document(written.getvalue(), graph_formats[0])
