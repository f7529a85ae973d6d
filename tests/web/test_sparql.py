import io
import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import pytest
import rdflib
from filelock import FileLock
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import JSON, SPARQLWrapper
from support.served import ADMIN, bearer, client, listening, policy

from rightful import Ledger
from rightful.core.errors import RightfulError
from rightful.graph.sparql.results import CUT
from rightful.harness.transcripts.receiver import Receiver
from rightful.web import sparql

TEXT = 'a\t"b"\r\n<c> é'
SELECT = f"SELECT ?x ?y {{ VALUES (?x ?y) {{ ({json.dumps(TEXT, ensure_ascii=False)} UNDEF) (1 <urn:a>) }} }}"
GRAPH = "CONSTRUCT { <urn:a> <http://example.org/p> ?x } { VALUES ?x { %s } }"
DIGITS = " ".join(f"VALUES ?v{n} {{ 0 1 2 3 4 5 6 7 8 9 }}" for n in range(12))
SLOW = f"SELECT (COUNT(*) AS ?n) {{ {DIGITS} }}"
TABLES = ["application/sparql-results+json", "application/sparql-results+xml", "text/csv", "text/tab-separated-values"]
GRAPHS = ["text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json"]
JSON_BODY = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("sparql") / "store") as ledger:
        ledger.session.journal(create=True)
        yield ledger, client(ledger, max_rows=3)


@pytest.fixture
def ask(served):
    return lambda query, accept="*/*", **more: served[1].get(
        "/sparql", params={"query": query, **more}, headers={"Accept": accept}
    )


def rows(reply):
    kind = reply.headers["content-type"].partition(";")[0]
    return rdflib.query.Result.parse(io.BytesIO(reply.content), content_type=kind).bindings


@pytest.mark.parametrize("kind", TABLES)
def test_rows_are_whole_or_say_that_they_are_cut(ask, kind):
    whole = ask(SELECT, kind)
    assert whole.headers["content-type"].startswith(kind)
    assert [{str(k): str(v) for k, v in row.items()} for row in rows(whole)] == [{"x": TEXT}, {"x": "1", "y": "urn:a"}]
    assert "rightful-cut" not in ask("SELECT ?x { VALUES ?x { 1 2 3 } }", kind).headers
    assert ask("SELECT ?x { VALUES ?x { 1 2 3 4 } }", kind).status_code == 500
    cut = ask(f"SELECT * {{ {DIGITS} }}", kind, partial="true")
    assert (len(rows(cut)), cut.headers["rightful-cut"]) == (3, "3")
    assert (CUT in cut.text) == kind.startswith("application")


@pytest.mark.parametrize("query", ["SELECT * {}", "SELECT ?x {}", "SELECT ?x { VALUES ?x { UNDEF } }"])
def test_a_row_with_nothing_bound_is_a_row(ask, query):
    assert ask(query).json()["results"]["bindings"] == [{}]


@pytest.mark.parametrize("kind", GRAPHS)
def test_a_graph_is_whole_or_says_that_it_is_cut(ask, kind):
    whole, cut = ask(GRAPH % "1 2 3 3", kind), ask(GRAPH % "1 2 3 4", kind, partial="true")
    assert [len(rdflib.Graph().parse(data=each.text, format=kind)) for each in (whole, cut)] == [3, 3]
    assert ["rightful-cut" in each.headers for each in (whole, cut)] == [False, True]
    assert (CUT in cut.text) == ("json" not in kind)


@pytest.mark.parametrize(
    ("accept", "kind"),
    [
        ("", TABLES[0]),
        ("text/csv;q=0.5, application/sparql-results+xml;q=0.9, text/turtle", TABLES[1]),
        ("text/*, text/csv;q=0", TABLES[3]),
        ("*/*, text/csv", TABLES[2]),
    ],
)
def test_the_best_format_that_fits_is_chosen(ask, accept, kind):
    assert ask(SELECT, accept).headers["content-type"].startswith(kind)


def test_refusals_have_the_statuses_of_the_protocol(served, ask, monkeypatch, tmp_path):
    (ledger, web), update = served, "INSERT DATA { <urn:a> <urn:a> 1 }"
    (tmp_path / "file.rq").write_text("ASK {}")
    agent = bearer(ledger.tokens.create("bot", "agent"))
    monkeypatch.setattr(sparql, "MAX_BYTES", 1000)

    def post(body, kind):
        return web.post("/sparql", content=body, headers={"Content-Type": kind})

    for status, code, reply in [
        (400, "bad-query", ask("ASK {")),
        (400, "bad-query", ask(str(tmp_path / "file.rq"))),
        (400, "bad-query", ask("tools-used")),
        (400, "bad-request", ask(["ASK {}", "ASK {}"])),
        (400, "bad-request", post(b"\xff", "application/sparql-query")),
        (400, "read-only", ask(update)),
        (400, "read-only", web.post("/sparql", data={"update": update})),
        (400, "read-only", post(update, "application/sparql-update")),
        (400, "no-such-dataset", ask("ASK {}", **{"default-graph-uri": "urn:g"})),
        (400, "no-such-dataset", ask("ASK {}", **{"named-graph-uri": "urn:g"})),
        (400, "no-such-dataset", ask("SELECT*FROM<urn:g>{?s ?p ?o}")),
        (400, "no-such-dataset", ask("ASK from named <urn:g> {}")),
        (403, "forbidden", web.get("/sparql", headers=agent)),
        (405, "bad-method", web.put("/sparql")),
        (406, "not-acceptable", ask(SELECT, "text/turtle")),
        (406, "not-acceptable", ask(GRAPH % 1, "text/csv")),
        (406, "not-xml", ask('SELECT ("\\u0001" AS ?x) {}', TABLES[1])),
        (406, "not-jsonld", ask("CONSTRUCT { <a:s> <a:p> <<( <a:s> <a:p> 1 )>> } {}", "application/ld+json")),
        (415, "bad-media-type", post("ASK {}", "text/plain")),
        (415, "bad-media-type", post("ASK {}", "application/sparql-query; charset=UTF-16")),
        (500, "result-too-large", ask(f'SELECT ("{"x" * 2000}" AS ?x) {{}}')),
    ]:
        assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)


def test_comments_and_names_are_only_that(ask):
    assert ask("# $x (colour): from a comment\nASK { OPTIONAL { ?from prov:wasDerivedFrom 'FROM' } }").json()["boolean"]


def test_the_service_describes_itself(served):
    graph = rdflib.Graph().parse(data=served[1].get("/sparql").text, format="turtle")
    sd = rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#")
    service = graph.value(None, sd.endpoint, rdflib.URIRef("http://127.0.0.1:8700/sparql"))
    assert graph.value(service, sd.supportedLanguage) == sd.SPARQL11Query
    assert rdflib.URIRef("http://www.w3.org/ns/formats/SPARQL_Results_JSON") in graph.objects(service, sd.resultFormat)


def test_real_clients_with_a_token(served):
    token = served[0].tokens.create("analyst", "reader")
    with listening(served[0]) as address:
        for method in ("GET", "POST"):
            wrapper = SPARQLWrapper(f"{address}/sparql")
            wrapper.setCredentials("analyst", token)
            wrapper.setMethod(method)
            wrapper.setQuery(GRAPH % "1 2")
            assert len(wrapper.queryAndConvert()) == 2
            wrapper.setQuery(SELECT)
            wrapper.setReturnFormat(JSON)
            assert wrapper.queryAndConvert()["results"]["bindings"][0]["x"]["value"] == TEXT
        for method in ("GET", "POST", "POST_FORM"):
            graph = rdflib.Graph(SPARQLStore(f"{address}/sparql", method=method, headers=bearer(token)))
            assert [str(row.x) for row in graph.query(SELECT)] == [TEXT, "1"]
            assert len(graph.query(GRAPH % "1 2")) == 2


def test_a_timeout_is_the_servers_and_the_wait_for_the_index_is_bounded(ledger):
    ledger.session.journal(create=True)
    web = client(ledger, timeout=0.2)
    with FileLock(ledger.folder / "index.lock"):
        assert web.get("/sparql", params={"query": "ASK {}"}).json()["error"]["code"] == "busy"
    assert os.getpriority(os.PRIO_PROCESS, ledger.session.index._worker.pid) > os.getpriority(os.PRIO_PROCESS, 0)
    with ledger.session.index._mutex:
        assert web.get("/sparql", params={"query": "ASK {}"}).status_code == 503
    reply = web.get("/sparql", params={"query": SLOW})
    assert (reply.status_code, reply.json()["error"]["code"]) == (500, "timeout")


def test_stopping_ends_a_wait_that_no_timeout_covers(ledger):
    ledger.session.journal(create=True)
    with FileLock(ledger.folder / "index.lock"), ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(ledger.query, "ASK {}")
        while not ledger.session.index._worker:
            time.sleep(0.01)
        ledger.session.index.stop()
        with pytest.raises(RightfulError, match="stopping"):
            waiting.result(20)


def test_slow_queries_hold_up_neither_decisions_nor_the_end_of_the_server(ledger, tmp_path):
    ledger.session.journal(create=True)
    command = [Path(sys.executable).with_name("rightful"), "serve", "--port", "0", "--timeout", "600"]
    command += ["--store", ledger.folder, "--policy", policy(tmp_path)]
    environment = os.environ | {"RIGHTFUL_TOKEN": ADMIN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server, ExitStack() as stack:
        stack.callback(server.kill)
        address = re.search(r"http://[\d.]+:(\d+)", server.stdout.readline())

        def sent(target, body=None):
            connection = stack.enter_context(closing(HTTPConnection("127.0.0.1", int(address[1]), timeout=30)))
            connection.request("POST" if body else "GET", target, body, bearer(ADMIN) | JSON_BODY)
            return connection

        def query(text):
            return sent(f"/sparql?{urlencode({'query': text})}")

        seen = "ASK { ?record a har:ReceivedSpan }"
        assert not json.load(query(seen).getresponse())["boolean"]
        Receiver(ledger.session).receive(
            {"spans": [{"traceId": "a" * 32, "spanId": "a" * 16, "name": "execute_tool x"}]}, "b"
        )
        assert json.load(query(seen).getresponse())["boolean"]

        slow = [query(SLOW) for _ in range(50)]  # The framework has 40 threads.
        for _ in range(5):
            assert json.load(sent("/api/decisions", '{"tool": "get_order"}').getresponse())["outcome"] == "allow"
            assert sent("/health").getresponse().status == 200
        assert select.select([each.sock for each in slow], [], [], 0)[0] == []
        server.send_signal(signal.SIGINT)
        assert {each.getresponse().status for each in slow} == {503}
        assert server.wait(20) == 0
