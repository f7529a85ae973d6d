"""The SPARQL 1.1 Protocol, for queries. The answer is the whole result on the store's one graph, or says otherwise."""

import io
import re
import time
from urllib.parse import parse_qsl

import pyoxigraph as ox
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from rightful.core.errors import BadInput, StorageFailure, one_of
from rightful.graph import export, files
from rightful.graph.sparql.library import Query
from rightful.graph.sparql.results import FORMATS, TABLES, Document
from rightful.ledger.index.asking import lag_notice
from rightful.web.access import Reader
from rightful.web.service import Served

router = APIRouter(tags=["sparql"])

MAX_BYTES = 64 << 20
_FORM, _QUERY, _UPDATE = "application/x-www-form-urlencoded", "application/sparql-query", "application/sparql-update"
_GRAPHS = ("turtle", "ntriples", "rdfxml", "jsonld")
_OFFERED = (*TABLES, *_GRAPHS)
_ALSO = {"sparql-json": "json", "jsonld": "json", "sparql-xml": "xml", "rdfxml": "xml"}
_WEIGHT = re.compile(r";\s*q\s*=\s*(\d*\.?\d+)")
_SD = "http://www.w3.org/ns/sparql-service-description#"
_PARAMETERS = [
    {"name": "query", "in": "query", "schema": {"type": "string"}},
    {"name": "partial", "in": "query", "schema": {"type": "boolean", "default": False}},
]
_BODIES = {
    _FORM: {"schema": {"type": "object", "properties": {"query": {"type": "string"}}}},
    _QUERY: {"schema": {"type": "string"}},
}


def _acceptable(header: str) -> list[str]:
    """The formats that the client takes, best first. The most specific range decides a format's weight."""
    weights = {}
    for part in (header.strip() or "*/*").lower().split(","):
        weight = _WEIGHT.search(part)
        weights[part.partition(";")[0].strip()] = float(weight[1]) if weight else 1
    ranks = {}
    for name in _OFFERED:
        exact = FORMATS[name].media_type.partition(";")[0]
        ranges = (exact, f"application/{_ALSO[name]}" if name in _ALSO else exact)
        for vagueness, each in enumerate((*ranges, f"{exact.partition('/')[0]}/*", "*/*")):
            if each in weights:
                ranks[name] = (-weights[each], vagueness)
                break
    return sorted((name for name in ranks if ranks[name][0]), key=ranks.__getitem__)


def _fields(encoded: bytes) -> list[tuple[str, str]]:
    return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=1000)


async def _parameters(request: Request) -> list[tuple[str, str]]:
    kind, _, options = request.headers.get("content-type", "").lower().partition(";")
    try:
        given = _fields(request.scope["query_string"])
        if request.method != "POST":
            return given
        charset = re.search(r'charset\s*=\s*"?([\w-]+)', options)
        if kind.strip() not in (_FORM, _QUERY, _UPDATE) or (charset and charset[1] not in ("utf-8", "utf8")):
            raise BadInput("bad-media-type", f"Send the query in UTF-8, as {_QUERY} or as {_FORM}.")
        if kind.strip() == _FORM:
            return given + _fields(await request.body())
        return [*given, ("query" if kind.strip() == _QUERY else "update", (await request.body()).decode())]
    except ValueError:
        raise BadInput("bad-request", "The request is not UTF-8, or has more than 1,000 parameters.") from None


def _description(request: Request, formats: list[str]) -> Document:
    name = next((each for each in formats if each in _GRAPHS), None)
    if name is None:
        raise BadInput("not-acceptable", "Give a `query`, or accept text/turtle for the service's description.")
    text = f"""[] a <{_SD}Service> ; <{_SD}endpoint> {ox.NamedNode(f"{request.base_url}sparql")} ;
        <{_SD}supportedLanguage> <{_SD}SPARQL11Query> ;
        <{_SD}resultFormat> {", ".join(f"<{FORMATS[each].iri}>" for each in _OFFERED)} ;
        <{_SD}defaultDataset> [ a <{_SD}Dataset> ; <{_SD}defaultGraph> [ a <{_SD}Graph> ] ] ."""
    written = io.BytesIO()
    export.write((sorted(ox.parse(text, ox.RdfFormat.TURTLE), key=str), {"sd": _SD}), written, files.FORMATS[name])
    return Document(written.getvalue(), name)


def _response(result: Document, **headers: str) -> Response:
    return Response(result.data, media_type=result.media_type, headers={"Vary": "Accept", **headers})


@router.get("/sparql", operation_id="sparql_get", openapi_extra={"parameters": _PARAMETERS})
@router.post("/sparql", operation_id="sparql_post", openapi_extra={"requestBody": {"content": _BODIES}})
async def sparql(request: Request, caller: Reader, service: Served) -> Response:
    """Answer a `query`, or with none describe the service. Long results need `partial=true`, and a lag `stale=true`."""
    given, settings = await _parameters(request), service.settings
    formats, named = _acceptable(",".join(request.headers.getlist("accept"))), dict(given)
    if "update" in named:
        raise BadInput("read-only", "This endpoint takes no update. Use SELECT, ASK, CONSTRUCT or DESCRIBE.")
    if any(value for name, value in given if name in ("default-graph-uri", "named-graph-uri")):
        message = "The store is one graph with no name. Leave out default-graph-uri and named-graph-uri."
        raise BadInput("no-such-dataset", message)
    texts = [value for name, value in given if name == "query"]
    if not texts and request.method != "POST":
        return _response(_description(request, formats))
    if len(texts) != 1:
        raise BadInput("bad-request", f"Give exactly one `query`, not {len(texts)}.")
    partial = one_of("partial", named.get("partial", "false"), ("true", "false")) == "true"
    stale = one_of("stale", named.get("stale", "false"), ("true", "false")) == "true"
    # The text is never a file's name, and its comments declare no parameters.
    query, deadline = Query("", "", (), texts[0]), time.monotonic() + settings.timeout

    def work() -> tuple[Document, int]:
        wait = max(0, deadline - time.monotonic())  # Waiting for a thread counts too.
        result = service.ledger.results(
            query, None, settings.timeout, format=formats, max_rows=settings.max_rows, max_bytes=MAX_BYTES, wait=wait
        )
        return result, service.ledger.behind

    result, behind = await run_in_threadpool(work)
    if behind and not stale:
        raise StorageFailure("index-behind", f"{lag_notice(behind)} Send stale=true to be answered anyway.")
    headers = {"Rightful-Behind": str(behind)} if behind else {}
    if not result.cut:
        return _response(result, **headers)
    if not partial:  # Most clients read neither headers nor links, and would take the part for the whole.
        message = (
            f"The result has more than {settings.max_rows:,} rows or triples. Page it with ORDER BY, LIMIT and OFFSET, "
            "send partial=true to get it cut, or start the server with a higher --max-rows."
        )
        raise BadInput("too-many-rows", message)
    return _response(result, **headers, **{"Rightful-Cut": str(settings.max_rows)})
