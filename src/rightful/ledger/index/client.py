"""The SPARQL Protocol, through SPARQLWrapper. Whatever is not a whole answer from the named server is an error."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from email.message import Message
from http.client import HTTPException, IncompleteRead
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPDigestAuthHandler, HTTPPasswordMgrWithDefaultRealm, HTTPRedirectHandler, build_opener

import pyoxigraph as ox
from SPARQLWrapper import POST, SPARQLWrapper

from rightful.core.errors import BadInput, StorageFailure
from rightful.core.vocabulary import XSD
from rightful.graph.sparql.portable import Portable
from rightful.graph.sparql.results import Result
from rightful.ledger.index.asking import MAX_RESULT
from rightful.ledger.index.server import Server

PATIENCE = 60.0
"""The seconds that the server may stay silent on a request of our own."""
_JSON = "application/sparql-results+json"
_ACCEPT = {"SELECT": _JSON, "ASK": _JSON, "CONSTRUCT": "application/n-triples, text/turtle;q=0.9", "INSERT": _JSON}
_DENIED = re.compile(r"SR186|SR619|permission|access denied|read-only", re.IGNORECASE)  # Virtuoso's come as a 500.


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class _Wrapper(SPARQLWrapper):
    """SPARQLWrapper guesses a query's form, follows redirects, and installs its Digest password for the process."""

    def send(self, server: Server, form: str, text: str, timeout: float | None) -> Any:
        self.queryString, self.queryType = text, form
        self.setMethod(POST)
        self.setOnlyConneg(True)
        self.addCustomHttpHeader("Accept", _ACCEPT[form])
        opener = build_opener(_NoRedirects)
        if server.auth == "basic":
            self.setCredentials(server.user, server.password)
        elif server.user:
            passwords = HTTPPasswordMgrWithDefaultRealm()
            passwords.add_password(None, [server.url, server.update_url], server.user, server.password)
            opener.add_handler(HTTPDigestAuthHandler(passwords))
        return opener.open(self._createRequest(), timeout=timeout)


class Client:
    def __init__(self, server: Server) -> None:
        self.server = server

    def failure(self, code: str, what: str) -> StorageFailure:
        return StorageFailure(code, f"The SPARQL server at {self.server.url} {what}")

    def update(self, text: str) -> None:
        self._send("INSERT", text, None, PATIENCE)

    def select(self, text: str, graph: str | None) -> list[dict[str, str]]:
        """The rows of a query of our own, as text."""
        data, headers = self._send("SELECT", text, graph, PATIENCE)
        rows = self._rows(data)
        self._check_whole(headers, len(rows), None)
        return [{name: term["value"] for name, term in row.items()} for row in rows]

    def solve(self, query: Portable, graph: str, terms: Mapping[str, Any], max_rows: int | None) -> Result:
        """The result, as the embedded engine would give it. Whoever started this process ends it at the timeout."""
        data, headers = self._send(query.form, query.text, graph, None)
        try:
            if query.form == "CONSTRUCT":
                triples = ox.Store()
                triples.load(data, ox.RdfFormat.TURTLE)
                self._check_whole(headers, len(triples), max_rows)
                return triples.query("CONSTRUCT WHERE { ?s ?p ?o }")
            if query.form == "ASK":
                if b"__ASK_RETVAL" in data:  # Virtuoso answers with a table.
                    true = any(row["__ASK_RETVAL"]["value"] == "1" for row in self._rows(data))
                    data = json.dumps({"head": {}, "boolean": true}).encode()
                return ox.parse_query_results(data, ox.QueryResultsFormat.JSON)
            given = {name: _as_json(term) for name, term in terms.items()}
            rows = [row | given for row in self._rows(data)]
            self._check_whole(headers, len(rows), max_rows)
            rows = [{n: _standard(row[n], n in query.booleans) for n in query.columns if n in row} for row in rows]
            whole = {"head": {"vars": query.columns}, "results": {"bindings": rows}}
            return ox.parse_query_results(json.dumps(whole), ox.QueryResultsFormat.JSON)
        except (SyntaxError, ValueError, KeyError):
            raise self._not_sparql() from None

    def _rows(self, data: bytes) -> list[dict[str, dict[str, str]]]:
        try:
            rows: list[dict[str, dict[str, str]]] = json.loads(data, strict=False)["results"]["bindings"]
            if all(isinstance(term["value"], str) for row in rows for term in row.values()):
                return rows
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise self._not_sparql()

    def _not_sparql(self) -> StorageFailure:
        return self.failure(
            "index-not-sparql", "did not answer in SPARQL. Name its endpoint, such as /query or /sparql."
        )

    def _check_whole(self, headers: Message, rows: int, max_rows: int | None) -> None:
        """Virtuoso cuts a result with status 200. That is harmless only if the caller cuts it shorter, and says so."""
        if (cap := headers["X-SPARQL-MaxRows"]) and rows <= (math.inf if max_rows is None else max_rows):
            message = (
                f"The SPARQL server cuts results at {cap[:20]} rows. Add a lower LIMIT, or raise ResultSetMaxRows."
            )
            raise BadInput("too-many-rows", message)

    def _send(self, form: str, text: str, graph: str | None, timeout: float | None) -> tuple[bytes, Message]:
        wrapper = _Wrapper(self.server.url, self.server.update_url, defaultGraph=graph)
        try:
            try:
                response = wrapper.send(self.server, form, text, timeout)
            except HTTPError as error:
                raise self._refusal(error, updating=form == "INSERT") from None
            with response:
                data = response.read(MAX_RESULT // 4)
                if response.read(1):
                    raise BadInput("too-large", "The result is too large. Add a LIMIT, or use `rightful export`.")
                if response.length:
                    raise IncompleteRead(b"")
        except (OSError, HTTPException, ValueError) as error:
            reason = self._shown(str(getattr(error, "reason", error)))
            what = f"did not answer ({reason}). Nothing is lost: try again when it is up."
            raise self.failure("index-unreachable", what) from None
        # Some servers acknowledge an update with a page. The cursor, which is read back, shows whether it was one.
        if form != "INSERT" and "html" in response.headers.get_content_type():
            raise self._not_sparql()
        if response.headers["X-SQL-State"]:
            raise self.failure("index-gave-up", "ran out of time, and sent only a part. Raise MaxQueryExecutionTime.")
        return data, response.headers

    def _refusal(self, error: HTTPError, *, updating: bool) -> StorageFailure:
        page = error.fp is None or "html" in error.headers.get_content_type()
        said = "" if page else self._shown(error.read(2000).decode(errors="replace").partition("\n\n")[0])
        if 300 <= error.code < 400:
            return self.failure("index-moved", "redirects, which is never followed. Name the endpoint itself.")
        if error.code in (401, 403) or (updating and _DENIED.search(said)):
            what = f"does not let this user {'write' if updating else 'read'}."
            fix = "Check RIGHTFUL_INDEX_USER, RIGHTFUL_INDEX_PASSWORD and RIGHTFUL_INDEX_AUTH (basic or digest)."
            return self.failure("index-read-only" if updating else "index-denied", f"{what} {fix}")
        if error.code in (404, 405) and updating:
            return self.failure(
                "index-refused", f"takes no update at {self.server.update_url}. Set RIGHTFUL_INDEX_UPDATE."
            )
        if "deadlock" in said.lower():
            return self.failure("index-contended", "is busy with other writers. Try again.")
        what = f"refused the {'update' if updating else 'query'} with status {error.code}. {said}"
        return self.failure("index-refused", what.strip())

    def _shown(self, text: str) -> str:
        hidden = text.replace(self.server.password, "…") if self.server.password else text
        return " ".join(re.sub(r"Basic \S+", "Basic …", hidden).split())[:300]


def _as_json(term: Any) -> dict[str, str]:
    if isinstance(term, ox.Literal):
        return {"type": "literal", "value": term.value, "datatype": term.datatype.value}
    return {"type": "uri", "value": term.value}


def _standard(term: dict[str, str], boolean: bool) -> dict[str, str]:
    """Virtuoso writes a stored boolean as 1 or 0, a computed one as an integer, and a double with 20 digits."""
    if term.get("datatype") == f"{XSD}double":
        with suppress(ValueError):
            if math.isfinite(number := float(term["value"])):
                return term | {"value": repr(number)}
    if term["value"] in ("0", "1") and term.get("datatype") in (f"{XSD}boolean", boolean and f"{XSD}integer"):
        return {"type": "literal", "value": "true" if term["value"] == "1" else "false", "datatype": f"{XSD}boolean"}
    return term
