"""The index in a real SPARQL server gives the rows of the embedded one, or says why it cannot.

One test has the servers, so that they start once however the tests are dealt out. The `check` functions are its steps.
"""

import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from rdflib.compare import isomorphic
from support import purpose, reading, records
from support.described import described
from support.gates import Desk, run
from support.library_cases import CASES, STORES
from support.served import client
from support.sparql_servers import PASSWORD, ROW_CAP, Oxigraph, Virtuoso
from support.weather import frost, row, weather
from typer.testing import CliRunner

from rightful import Ledger
from rightful.cli import app
from rightful.core.errors import BadInput, StorageFailure
from rightful.core.resources import QUERIES
from rightful.core.vocabulary import KNOWN_PREFIXES, XSD
from rightful.graph.sparql import library
from rightful.graph.sparql.portable import portable
from rightful.ledger.index import remote as index_remote
from rightful.ledger.index import sparql_client
from rightful.ledger.index.remote import RemoteIndex
from rightful.ledger.index.remote_editor import RemoteEditor
from rightful.ledger.index.server import Server
from rightful.ledger.index.service import IndexBehind
from rightful.ledger.index.sparql_client import SparqlClient

EVERYTHING = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
VALUES = "SELECT ?value { ?raw a alg:RawData ; field:value ?value } ORDER BY ?value"


def ask(ledger, url, *arguments, **options):
    """Through the same worker, which is quicker than a ledger for each index."""
    ledger.session.index_url = url
    return ledger.query(*arguments, **options)


def unordered(rows):
    return sorted(repr(sorted(row.items())) for row in rows)


def add(ledger, *values, entity="e"):
    ledger.run(purpose(), [reading(n, value) for n, value in enumerate(values)], entity=entity)


def remote(ledger, url):
    return RemoteIndex(SparqlClient(Server.of(url)), ledger.session.journal())


def graphs(server):
    rows = SparqlClient(Server.of(server.url)).select("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }", None)
    return {row["g"] for row in rows}


def check_library(servers, folder, stores):
    explorer = list(map(library.find, (QUERIES / "explorer").glob("*.rq")))
    for name in stores:
        (folder / name).mkdir()
        ledger, given = STORES[name](folder / name)
        given = {"text": "O", "record": given.get("call", "urn:none")} | given
        with ledger:
            for query in [*map(library.find, CASES[name]), *explorer * (name in ("till", "oversight", "harness"))]:
                params = {each.name: given[each.name] for each in query.parameters if each.name in given}
                ours = ask(ledger, None, query, params)
                arranged = list if "ORDER BY" in query.text else unordered
                for server in servers:
                    theirs = ask(ledger, server.url, query, params)
                    assert (theirs.columns, arranged(theirs)) == (ours.columns, arranged(ours)), (query.name, server)


def check_describe(servers, folder):
    with described(folder) as ledger:
        found = []
        for url in [None, *(server.url for server in servers)]:
            ledger.session.index_url = url
            descriptions = [ledger.describe(term) for term in (None, "ex:Part", "alg:Evidence")]
            tools = descriptions[0].tools
            groups = [*descriptions[0].purposes[-1].events, *(tool.arguments for tool in tools)]
            found.append((descriptions, [unordered(ledger.query(group.query)) for group in groups]))
        assert found == [found[0]] * len(found)


def check_terms(server, ledger):
    numbers = [1.2345678901234568e-30, 0.1 + 0.2, 2, 2**70]
    add(ledger, *numbers)
    assert [row["value"] for row in ask(ledger, server.url, VALUES)] == numbers
    text = '" } \\u0022 \\ \n# é😀 $text'
    query = 'SELECT $text (STRLEN($text) AS ?n) (?name = "e" AS ?same) { ?s core:name "e"^^xsd:string, ?name } LIMIT 1'
    (row,) = ledger.query(query, {"text": text})
    assert (row["text"], row["n"], row["same"] is True) == (text, len(text), True)
    assert [ledger.query(f"ASK {{ ?s a {kind} }}") for kind in ("alg:RawData", "gate:Intent")] == [True, False]
    for query in ("CONSTRUCT WHERE { ?s a alg:RawData }", "DESCRIBE <urn:other>"):
        assert set(ask(ledger, None, query)) == set(ask(ledger, server.url, query))


def check_following(server, ledger, monkeypatch):
    def same():
        assert ask(ledger, None, EVERYTHING) == ask(ledger, server.url, EVERYTHING)
        assert ask(ledger, None, VALUES) == ask(ledger, server.url, VALUES)

    ledger.close()
    shutil.copytree(ledger.folder, backup := ledger.folder.with_name("backup"))
    add(ledger, 5, 6, entity="lost")
    same()
    ledger.close()
    shutil.rmtree(ledger.folder)
    backup.rename(ledger.folder)
    add(ledger, 7, 8, 9, entity="kept")
    same()
    SparqlClient(Server.of(server.url)).update(
        f"CLEAR GRAPH <{remote(ledger, server.url).current(lambda *_: None).graph}>"
    )
    same()
    before = graphs(server)
    ledger.discard_index()
    assert graphs(server) == {graph for graph in before if ledger.session.journal().identity not in graph} != before
    assert not (ledger.folder / "index").exists()
    monkeypatch.setattr(index_remote, "_BATCH_CHARACTERS", 2000)
    with ThreadPoolExecutor(2) as hosts:
        assert [r.behind for r in hosts.map(lambda _: remote(ledger, server.url).current(lambda *_: None), "ab")] == [
            0,
            0,
        ]
    same()


def check_loads(server, ledger, folder, monkeypatch):
    def load(name, text):
        (folder / f"{name}.ttl").write_text(f"@prefix ex: <urn:ex:> . {text}")
        return ledger.load(folder / f"{name}.ttl")

    def same(count):
        assert ask(ledger, server.url, "SELECT (COUNT(*) AS ?n) { ?s ex:has ?o }") == [{"n": count}]
        for query in (
            EVERYTHING,
            "SELECT ?s (isBlank(?o) AS ?b) { ?s ex:has ?o FILTER isIRI(?s) } ORDER BY ?s ?b",
            "SELECT (COUNT(*) AS ?n) { ?x a/rdfs:subClassOf* alg:Result }",
        ):
            assert ask(ledger, None, query) == ask(ledger, server.url, query)

    values = (
        f'0.30000000000000004e0, {2**70}, 1.50, true, "é\\n\\"_:a"@en, "2026-03-02T10:00:00+01:00"^^<{XSD}dateTime>'
    )
    load("one", f"ex:a ex:has ex:b, [ ex:has 1 ] . ex:c ex:has {values} .")
    second = load("two", "ex:a ex:has ex:b, [] .")
    same(10)
    graph = ask(ledger, server.url, "CONSTRUCT WHERE { ex:a ex:has ?o }")
    assert isomorphic(graph, ask(ledger, None, "CONSTRUCT WHERE { ex:a ex:has ?o }"))
    assert ask(ledger, server.url, "SELECT ?s { ?s ex:has 1 FILTER isBlank(?s) }")[0]["s"].startswith("_:")

    # A host that stalls while it has the turn loses it, and can then change nothing.
    stalled = RemoteEditor(SparqlClient(Server.of(server.url)), remote(ledger, server.url).current(print).graph)
    stalled.take_turn()
    load("one", "ex:d ex:has [] .")
    with monkeypatch.context() as patch:
        patch.setattr(index_remote, "PATIENCE", 0.05)
        remote(ledger, server.url).current(print)
    with pytest.raises(StorageFailure, match="other writers"):
        stalled.change(removed=(), added=["<urn:ex:late> <urn:ex:has> <urn:ex:b> .\n"])
    same(3)
    if isinstance(server, Virtuoso):
        load("one", f'ex:d ex:has [], "abc"^^<{XSD}integer> .')
        with pytest.raises(StorageFailure, match=r'The triple is <urn:ex:d> .*"abc"'):
            ask(ledger, server.url, EVERYTHING)
        load("one", "ex:d ex:has [] .")
    ledger.retract(second.id, "Wrong")
    same(1)


def check_present(server, folder):
    """The server follows new rows, a raised version, a retraction and the clock, as the embedded index does."""
    desk = Desk(folder, folder / f"present-{type(server).__name__}")
    current = "SELECT ?x ?rain ?temp { ?x core:current true OPTIONAL { ?x field:rain ?rain ; field:temp ?temp } }"

    def same():
        ours = ask(desk.ledger, None, current)
        assert unordered(ask(desk.ledger, server.url, current)) == unordered(ours)
        return Counter(found["x"].kind for found in ours)

    with desk.ledger as ledger:
        rows = [row(10 * n, "a", 4.1 + n) for n in range(4)]
        ledger.run(weather(), rows)
        gate = desk.gate("evidence: {account: {from: [get], key: id}}\ntools: {get: allow}")
        run(gate, "get", {"a": 1}, id=1)
        assert (same()["Evidence"], same()["Fact"]) == (3, 1)
        ledger.run(frost(), rows[:2])
        ledger.retract(records(ledger, "RawData")[0].iri, "Wrong")
        gate.invalidate("account", 1, reason="Changed")
        desk.wait(minutes=15)
        assert same() == Counter(RawData=3, Evidence=3, Claim=1, QueueEntry=1, Purpose=2, Entity=1, GatePolicy=1)
        desk.wait(minutes=10)
        assert same()["Evidence"] == 2


def check_ending(server, ledger, monkeypatch):
    """The server dies with a part of a batch loaded."""
    add(ledger, 10, 11, entity="late")
    update, sent = SparqlClient.update, []

    def dying(self, text):
        if len(sent) == 3:
            server.close()
        sent.append(update(self, text))

    with monkeypatch.context() as patch, pytest.raises(StorageFailure, match="did not answer"):
        patch.setattr(index_remote, "TRIPLES_PER_UPDATE", 5)
        patch.setattr(SparqlClient, "update", dying)
        remote(ledger, server.url).current(lambda *_: None)
    with pytest.raises(StorageFailure, match="try again when it is up"):
        ledger.query(VALUES)
    server.start()
    assert ask(ledger, None, EVERYTHING) == ask(ledger, server.url, EVERYTHING)
    assert ask(ledger, None, VALUES) == ask(ledger, server.url, VALUES)


def check_lag(ledger, url):
    before, size = ask(ledger, None, VALUES), ledger.session.journal().cut().size
    add(ledger, 12, entity="unseen")
    behind = ledger.session.journal().cut().size - size
    with pytest.warns(IndexBehind, match=f"is {behind} entr"):
        assert (ask(ledger, url, VALUES), ledger.behind) == (before, behind)
    done = CliRunner().invoke(app, ["query", VALUES, "--store", str(ledger.folder), "--index", url])
    assert (done.exit_code, f"is {behind} entr" in done.stderr) == (0, True)
    with client(ledger) as web:
        assert web.get("/sparql", params={"query": VALUES}).json()["error"]["code"] == "index-behind"
        assert web.get("/sparql", params={"query": VALUES, "stale": "true"}).headers["Rightful-Behind"] == str(behind)
        assert f"is {behind} entr" in web.get("/query?name=actions").text
        assert "behind the journal" not in web.get("/query").text


def check_row_cap(ledger):
    pairs = "{ ?a a ?b . ?c ?d ?e }"
    with pytest.raises(BadInput, match=f"cuts results at {ROW_CAP}"):
        ledger.query(f"SELECT * {pairs}")
    with pytest.raises(StorageFailure, match=f"exceeded {ROW_CAP}"):
        ledger.query(f"CONSTRUCT {{ ?a ?d ?c }} {pairs}")
    assert ledger.query(f"SELECT * {pairs}", max_rows=5).cut


def test_on_oxigraph_and_on_virtuoso(tmp_path, monkeypatch, full_size):
    with closing(Oxigraph(tmp_path)) as oxigraph, closing(Virtuoso(tmp_path)) as virtuoso:
        for name, value in virtuoso.settings.items():
            monkeypatch.setenv(f"RIGHTFUL_INDEX_{name}", value)
        if full_size:
            check_library([oxigraph, virtuoso], tmp_path, CASES)
            check_describe([oxigraph, virtuoso], tmp_path)
        else:
            check_library([virtuoso], tmp_path, ["till"])
        with Ledger(tmp_path / "one") as one, Ledger(tmp_path / "two") as two:
            for server, ledger in ((oxigraph, one), (virtuoso, two)):
                SparqlClient(Server.of(server.url)).update(
                    "INSERT DATA { GRAPH <urn:theirs> { <urn:other> <urn:says> 1 } }"
                )
                check_terms(server, ledger)
                # Oxigraph's server has the embedded index's engine, so it is Virtuoso that could differ.
                if full_size or server is virtuoso:
                    check_following(server, ledger, monkeypatch)
                    check_loads(server, ledger, tmp_path, monkeypatch)
                    check_present(server, tmp_path)
            check_ending(oxigraph, one, monkeypatch)
            check_row_cap(two)
            monkeypatch.setenv("RIGHTFUL_INDEX_PASSWORD", "wrong")
            with pytest.raises(StorageFailure, match="does not let this user read"):
                two.query(VALUES)
            for name in virtuoso.settings:
                monkeypatch.delenv(f"RIGHTFUL_INDEX_{name}")
            check_lag(two, virtuoso.open)
            oxigraph.close()
            oxigraph.start("serve-read-only")
            check_lag(one, oxigraph.url)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM <urn:theirs> { ?s ?p ?o }",
        "SELECT * { GRAPH ?g { ?s ?p ?o } }",
        "SELECT * { SERVICE <urn:elsewhere> { ?s ?p ?o } }",
        'DEFINE get:soft "soft" SELECT * { ?s ?p ?o }',
        "SELECT (<bif:now>() AS ?now) {}",
        "PREFIX f: <urn:f:> ASK { FILTER (true || f:call # a comment\n (1)) }",
        'PREFIX b: <bif:> SELECT * { ?s b:contains "a" }',
        "ASK {} ; DROP ALL",
    ],
)
def test_only_plain_sparql_on_one_graph_is_sent(query):
    with pytest.raises((BadInput, SyntaxError, RuntimeError)):
        portable(query, KNOWN_PREFIXES, {}, None)


def test_an_address_with_a_password_is_refused_and_not_shown():
    with pytest.raises(BadInput) as refused:
        Server.of(f"http://me:{PASSWORD}@127.0.0.1/query")
    assert PASSWORD not in str(refused.value)


def test_what_is_not_a_whole_answer_is_an_error(ledger, monkeypatch):
    empty, seen, over = b'{"head": {"vars": []}, "results": {"bindings": []}}', [], threading.Event()
    replies = {
        "/moved": (302, {"Location": "/forgetful"}, b"", "index-moved"),
        "/page": (200, {"Content-Type": "text/html"}, b"<html>", "index-not-sparql"),
        "/short": (200, {"Content-Length": "999"}, empty, "index-unreachable"),
        "/partial": (200, {"X-SQL-State": "S1TAT"}, empty, "index-gave-up"),
        "/echo": (500, {}, PASSWORD.encode(), "index-refused"),
        "/forgetful": (200, {}, empty, "index-unstable"),
        "/silent": (None, {}, b"", "index-unreachable"),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append(self.headers["Authorization"])
            status, headers, body, _ = replies[self.path]
            if status is None:
                over.wait()
                return
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    add(ledger, 1)
    monkeypatch.setenv("RIGHTFUL_INDEX_USER", "me")
    monkeypatch.setenv("RIGHTFUL_INDEX_PASSWORD", PASSWORD)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            for path, (status, *_, code) in replies.items():
                monkeypatch.setattr(sparql_client, "PATIENCE", 30 if status else 0.2)
                with pytest.raises(StorageFailure) as failed:
                    remote(ledger, f"http://127.0.0.1:{server.server_port}{path}").current(lambda *_: None)
                assert (failed.value.code, PASSWORD in failed.value.message) == (code, False)
        finally:
            over.set()
            server.shutdown()
    basic = next(httpx.BasicAuth("me", PASSWORD).auth_flow(httpx.Request("POST", "/")))
    assert set(seen) == {basic.headers["Authorization"]}


def test_erase_drops_the_graphs_of_the_server_that_it_is_given(ledger, tmp_path):
    ledger.approvals.enrol("officer", ["eraser"])
    for name in ("first", "second"):
        ledger.register(name)
    erase = ["erase", "--reason", "Asked", "--by", "officer", "--yes", "--store", str(ledger.folder)]
    with closing(Oxigraph(tmp_path)) as server:
        client, names = (
            SparqlClient(Server.of(server.url)),
            "SELECT ?o { GRAPH ?g { ?s ?p ?o } FILTER(STR(?o) = 'first') }",
        )
        remote(ledger, server.url).current(lambda *_: None)
        assert client.select(names, None)
        CliRunner().invoke(app, [*erase, "first"])
        remote(ledger, server.url).current(lambda *_: None)
        assert graphs(server) and not client.select(names, None)
        CliRunner().invoke(app, [*erase, "second", "--index", server.url])
        assert not graphs(server)
