"""The SPARQL Protocol, through SPARQLWrapper. Whatever is not a whole answer from the named server is an error."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from email.message import Message
from http.client import HTTPException, HTTPResponse, IncompleteRead
from typing import Any, NamedTuple, TypeAlias
from urllib.error import HTTPError
from urllib.request import HTTPDigestAuthHandler, HTTPPasswordMgrWithDefaultRealm, HTTPRedirectHandler, build_opener

import pyoxigraph as ox
from SPARQLWrapper import POST, SPARQLWrapper

from rightful.core.defaults import MAX_RESULT
from rightful.core.errors import BadInput, StorageFailure
from rightful.core.vocabulary import XSD
from rightful.graph.sparql.portable import Portable
from rightful.graph.sparql.results import Result
from rightful.ledger.index.blank_nodes import BLANK
from rightful.ledger.index.messages import too_large
from rightful.ledger.index.server import Server

PATIENCE = 60.0
"""The seconds that the server may stay silent on a request of our own."""
_MAX_REPLY_BYTES = MAX_RESULT // 4
"""A reply takes several times its size once it is parsed."""
_UPDATE = "INSERT"
"""The form that makes SPARQLWrapper send any text as an update."""
_JSON = "application/sparql-results+json"
_ACCEPT_BY_FORM = {
    "SELECT": _JSON,
    "ASK": _JSON,
    "CONSTRUCT": "application/n-triples, text/turtle;q=0.9",
    _UPDATE: _JSON,
}
_DENIAL = re.compile(r"SR186|SR619|permission|access denied|read-only", re.IGNORECASE)
"""How a server says that a user may not write. Virtuoso says so with status 500."""

JsonTerm: TypeAlias = dict[str, str]
"""An RDF term as the SPARQL results format writes it in JSON."""
JsonRow: TypeAlias = dict[str, JsonTerm]


class _Reply(NamedTuple):
    data: bytes
    headers: Message


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_arguments: Any, **_options: Any) -> None:
        return None


class _Request(SPARQLWrapper):
    """One request, which SPARQLWrapper builds and we send.

    Left to itself, it guesses a query's form, follows redirects, and installs its Digest password for the process.
    """

    def __init__(self, server: Server, *, form: str, text: str, graph: str | None) -> None:
        super().__init__(server.url, server.update_url, defaultGraph=graph)
        self._server = server
        self.queryString = text
        self.queryType = form
        self.setMethod(POST)
        self.setOnlyConneg(True)
        self.addCustomHttpHeader("Accept", _ACCEPT_BY_FORM[form])

    def send(self, timeout: float | None) -> HTTPResponse:
        """Sign in as the server's user, and return the open response."""
        server = self._server
        opener = build_opener(_NoRedirects)
        if server.auth == "basic":
            self.setCredentials(server.user, server.password)
        elif server.user:
            passwords = HTTPPasswordMgrWithDefaultRealm()
            passwords.add_password(None, [server.url, server.update_url], server.user, server.password)
            opener.add_handler(HTTPDigestAuthHandler(passwords))
        response: HTTPResponse = opener.open(self._createRequest(), timeout=timeout)
        return response


class SparqlClient:
    """Sends queries and updates to one server. No error that it raises shows the password."""

    def __init__(self, server: Server) -> None:
        self._server = server

    def failure(self, code: str, problem: str) -> StorageFailure:
        """Make an error whose message names the server. `problem` is the rest of that sentence."""
        return StorageFailure(code, f"The SPARQL server at {self._server.url} {problem}")

    def update(self, text: str) -> None:
        """Write to the server, with a SPARQL update."""
        self._send(text, form=_UPDATE, graph=None, timeout=PATIENCE)

    def select(self, text: str, graph: str | None) -> list[dict[str, str]]:
        """Run a SELECT of our own on a graph, or on the whole server, and return its values as text."""
        reply = self._send(text, form="SELECT", graph=graph, timeout=PATIENCE)
        rows = self._parse_rows(reply)
        _refuse_if_capped(reply, rows=len(rows), max_rows=None)
        return [{name: term["value"] for name, term in row.items()} for row in rows]

    def solve(self, query: Portable, graph: str, *, terms: Mapping[str, Any], max_rows: int | None) -> Result:
        """Run a user's query on a graph, and return the result as the embedded engine would.

        There is no timeout here, because whoever started this process ends it when the time is up.

        Args:
            query: The query, with its parameters already written in.
            graph: The graph that is its default one.
            terms: The parameters' values, which a SELECT also gives as columns.
            max_rows: Where the caller will cut the result.
        """
        reply = self._send(query.text, form=query.form, graph=graph, timeout=None)
        try:
            if query.form == "CONSTRUCT":
                return _read_triples(reply, max_rows)
            if query.form == "ASK":
                return self._read_boolean(reply)
            return self._read_solutions(reply, query, terms=terms, max_rows=max_rows)
        except (SyntaxError, ValueError, KeyError):
            raise self._not_sparql() from None

    def _read_boolean(self, reply: _Reply) -> Result:
        data = reply.data
        if b"__ASK_RETVAL" in data:  # Virtuoso answers with a table.
            answer = any(row["__ASK_RETVAL"]["value"] == "1" for row in self._parse_rows(reply))
            data = json.dumps({"head": {}, "boolean": answer}).encode()
        return ox.parse_query_results(data, ox.QueryResultsFormat.JSON)

    def _read_solutions(
        self, reply: _Reply, query: Portable, *, terms: Mapping[str, Any], max_rows: int | None
    ) -> Result:
        parameters = {name: _as_json(term) for name, term in terms.items()}
        rows = self._parse_rows(reply)
        _refuse_if_capped(reply, rows=len(rows), max_rows=max_rows)
        bindings = [_standard_row(row | parameters, query) for row in rows]
        results = {"head": {"vars": query.columns}, "results": {"bindings": bindings}}
        return ox.parse_query_results(json.dumps(results), ox.QueryResultsFormat.JSON)

    def _parse_rows(self, reply: _Reply) -> list[JsonRow]:
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            rows: list[JsonRow] = json.loads(reply.data, strict=False)["results"]["bindings"]
            if all(isinstance(term["value"], str) for row in rows for term in row.values()):
                return rows
        raise self._not_sparql()

    def _not_sparql(self) -> StorageFailure:
        problem = "did not answer in SPARQL. Name its endpoint, such as /query or /sparql."
        return self.failure("index-not-sparql", problem)

    def _send(self, text: str, *, form: str, graph: str | None, timeout: float | None) -> _Reply:
        updating = form == _UPDATE
        request = _Request(self._server, form=form, text=text, graph=graph)
        try:
            reply = self._exchange(request, timeout=timeout, updating=updating)
        except (OSError, HTTPException, ValueError) as error:
            reason = self._safe_to_show(str(getattr(error, "reason", error)))
            problem = f"did not answer ({reason}). Nothing is lost: try again when it is up."
            raise self.failure("index-unreachable", problem) from None
        # Some servers acknowledge an update with a page. The marks, which are read back, show whether it took effect.
        if not updating and _is_page(reply.headers):
            raise self._not_sparql()
        if reply.headers["X-SQL-State"]:
            raise self.failure("index-gave-up", "ran out of time, and sent only a part. Raise MaxQueryExecutionTime.")
        return reply

    def _exchange(self, request: _Request, *, timeout: float | None, updating: bool) -> _Reply:
        """Send a request, and read all of the reply."""
        try:
            response = request.send(timeout)
        except HTTPError as error:
            raise self._explain_refusal(error, updating=updating) from None
        with response:
            data = response.read(_MAX_REPLY_BYTES)
            if response.read(1):
                raise too_large()
            if response.length:  # The server promised more than it sent.
                raise IncompleteRead(b"")
        return _Reply(data, response.headers)

    def _explain_refusal(self, error: HTTPError, *, updating: bool) -> StorageFailure:
        reason = self._reason_given(error)
        if 300 <= error.code < 400:
            return self.failure("index-moved", "redirects, which is never followed. Name the endpoint itself.")
        unauthorized = error.code in (401, 403)
        fix = "Check RIGHTFUL_INDEX_USER, RIGHTFUL_INDEX_PASSWORD and RIGHTFUL_INDEX_AUTH (basic or digest)."
        if updating and (unauthorized or _DENIAL.search(reason)):
            return self.failure("index-read-only", f"does not let this user write. {fix}")
        if unauthorized:
            return self.failure("index-denied", f"does not let this user read. {fix}")
        if updating and error.code in (404, 405):
            problem = f"takes no update at {self._server.update_url}. Set RIGHTFUL_INDEX_UPDATE."
            return self.failure("index-refused", problem)
        if "deadlock" in reason.lower():
            return self.failure("index-contended", "is busy with other writers. Try again.")
        refused = "update" if updating else "query"
        problem = f"refused the {refused} with status {error.code}. {reason}"
        return self.failure("index-refused", problem.strip())

    def _reason_given(self, error: HTTPError) -> str:
        """Return the first paragraph of a refusal, unless it is a web page."""
        if error.fp is None or _is_page(error.headers):
            return ""
        text = error.read(2000).decode(errors="replace")
        first_paragraph = text.partition("\n\n")[0]
        return self._safe_to_show(first_paragraph)

    def _safe_to_show(self, text: str) -> str:
        """Make one short line of a server's words, without the password, which a server may echo."""
        if self._server.password:
            text = text.replace(self._server.password, "…")
        text = re.sub(r"Basic \S+", "Basic …", text)
        return " ".join(text.split())[:300]


def _is_page(headers: Message) -> bool:
    return "html" in headers.get_content_type()


def _read_triples(reply: _Reply, max_rows: int | None) -> Result:
    triples = ox.Store()
    for quad in ox.parse(reply.data, ox.RdfFormat.TURTLE, rename_blank_nodes=True):
        triples.add(ox.Quad(_as_stated(quad.subject), quad.predicate, _as_stated(quad.object)))
    _refuse_if_capped(reply, rows=len(triples), max_rows=max_rows)
    return triples.query("CONSTRUCT WHERE { ?s ?p ?o }")


def _as_stated(term: Any) -> Any:
    """Give the blank node for which an IRI stands, or else the term itself."""
    if isinstance(term, ox.NamedNode) and term.value.startswith(BLANK):
        return ox.BlankNode(term.value.removeprefix(BLANK))
    return term


def _refuse_if_capped(reply: _Reply, *, rows: int, max_rows: int | None) -> None:
    """Refuse a result that Virtuoso has cut, which it does with status 200."""
    cap = reply.headers["X-SPARQL-MaxRows"]
    if not cap:
        return
    if max_rows is not None and rows > max_rows:
        return  # The caller cuts it shorter still, and says so.
    message = f"The SPARQL server cuts results at {cap[:20]} rows. Add a lower LIMIT, or raise ResultSetMaxRows."
    raise BadInput("too-many-rows", message)


def _as_json(term: Any) -> JsonTerm:
    if isinstance(term, ox.Literal):
        return {"type": "literal", "value": term.value, "datatype": term.datatype.value}
    return {"type": "uri", "value": term.value}


def _standard_row(row: JsonRow, query: Portable) -> JsonRow:
    """Keep the query's own columns, with their terms in standard form."""
    standard = {}
    for name in query.columns:
        if name in row:
            standard[name] = _standard_term(row[name], computed_boolean=name in query.booleans)
    return standard


def _standard_term(term: JsonTerm, *, computed_boolean: bool) -> JsonTerm:
    """Undo Virtuoso's habits: a stored boolean is 1 or 0, a computed one is an integer, and a double has 20 digits."""
    if term.get("type") == "uri" and term["value"].startswith(BLANK):
        return {"type": "bnode", "value": term["value"].removeprefix(BLANK)}
    datatype = term.get("datatype")
    if datatype == f"{XSD}double":
        with suppress(ValueError):
            number = float(term["value"])
            if math.isfinite(number):
                return term | {"value": repr(number)}
    is_boolean = datatype == f"{XSD}boolean" or (computed_boolean and datatype == f"{XSD}integer")
    if is_boolean and term["value"] in ("0", "1"):
        value = "true" if term["value"] == "1" else "false"
        return {"type": "literal", "value": value, "datatype": f"{XSD}boolean"}
    return term
