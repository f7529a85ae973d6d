"""A small ontology, shapes, library and journal, so that these tests do not depend on what the modules write."""

import threading
from contextlib import closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rightful import Ledger
from rightful.core import resources
from rightful.core.iris import SCHEME, Iri
from rightful.core.records import ACTIVITY, Record
from rightful.core.vocabulary import PREFIXES, RDF, RDFS, SH, TURTLE_PREFIXES
from rightful.graph import turtle
from rightful.graph.shacl import commit_check, computations, shapes
from rightful.journal.entries import Body, Draft, Effects, Header, Subject
from rightful.journal.sqlite import SqliteJournal
from rightful.ledger import accepted_forms
from rightful.ledger.index import release
from rightful.ledger.loads import surroundings

EX = "http://example.org/"
HEAD = f"""{TURTLE_PREFIXES}@prefix ex: <{EX}> . @prefix sh: <{SH}> . @prefix rdfs: <{RDFS}> .
@prefix rdf: <{RDF}> .
"""
ONTOLOGY = """
alg:Item rdfs:subClassOf prov:Entity . alg:Nut rdfs:subClassOf alg:Item . alg:Bolt rdfs:subClassOf alg:Item .
alg:Entity rdfs:subClassOf alg:Item . alg:Making rdfs:subClassOf prov:Activity .
alg:fits rdfs:subPropertyOf prov:wasInfluencedBy .
"""
SHAPES = f"""
ex:prefixes sh:declare [ sh:prefix "alg" ; sh:namespace "{PREFIXES["alg"]}"^^xsd:anyURI ] .
ex:Item sh:targetClass alg:Item ; sh:property ex:size, ex:source .
ex:size sh:path alg:size ; sh:minCount 1 ; sh:datatype xsd:double ; sh:message "Give a size."@en, "Größe."@de .
ex:source sh:path prov:wasDerivedFrom ; sh:class alg:Item ; sh:message "Derive it from an item." .
ex:Bolt sh:targetClass alg:Bolt ; sh:closed true ; sh:property ex:fits, ex:note ; sh:message "Unknown property." ;
    sh:ignoredProperties (rdf:type alg:size alg:thread prov:wasDerivedFrom) .
ex:fits sh:path alg:fits ; sh:class alg:Nut ; sh:message "A bolt fits a nut." .
ex:note sh:path alg:note ; sh:maxLength 40 ; sh:severity sh:Warning ; sh:message "Be brief." .
ex:Grows sh:targetClass alg:Item ; sh:message "Smaller than its source." ; sh:sparql [ sh:prefixes ex:prefixes ;
    sh:select '''SELECT $this WHERE {{
        $this <{PREFIXES["prov"]}wasDerivedFrom>/alg:size ?before ; alg:size ?size FILTER(?size < ?before) }}''' ] .
ex:Loose sh:targetClass alg:Bolt ; sh:message "Too thin for its nut." ; sh:sparql [ sh:prefixes ex:prefixes ;
    core:checkedAtCommit true ; core:commitCondition "?nut a alg:Nut ." ; sh:select '''SELECT $this WHERE {{
        $this alg:thread ?thread ; alg:fits ?nut FILTER NOT EXISTS {{ ?nut alg:size ?thread }} }}''' ] .
"""
LARGER = """# Which nuts are larger than this?
# $size (number): the size to exceed
SELECT $size ?nut WHERE { ?nut a alg:Nut ; alg:size ?own FILTER(?own > $size) } ORDER BY ?own
"""
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def iri(run, local):
    return Iri(f"{SCHEME}{f'{run:04x}' * 8}/{local}")


def entry(run, **bolt):
    """A making, a nut derived from the previous run's, and a bolt with these properties changed."""
    nut = {"alg:size": float(run), "prov:wasDerivedFrom": iri(run - 1, "Nut1") if run > 1 else None}
    changed = {name.replace("_", ":"): value for name, value in bolt.items()}
    records = [
        Record.of(iri(run, "Making1"), "alg:Making", {"prov:startedAtTime": NOON}, ACTIVITY),
        Record.of(iri(run, "Nut1"), "alg:Nut", nut),
        Record.of(iri(run, "Bolt1"), "alg:Bolt", {"alg:size": 1234567.891, "alg:fits": iri(run, "Nut1")} | changed),
    ]
    return iri(run, "").transaction, turtle.write(iri(run, "").transaction, records)


def append(folder, *bodies):
    """Commit entries with no check, as damage or an older release might have."""
    with closing(SqliteJournal(folder, create=True, durable=False)) as journal:
        subject = journal.subject("toy") or Subject.new("toy")
        drafts = []
        for version, (run, text) in enumerate(bodies, subject.version + 1):
            body = Body("{}", "{}", "[{},[]]", text)
            header = Header(run, subject.key, version, (), None, *body.digests(subject))
            drafts.append(Draft(header, body, Effects({}, []), set()))
        journal.append([subject], drafts)


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(HEAD + text, "utf-8")
    return path


def summary(violations):
    return {(found.shape.removeprefix(EX), found.focus.rpartition("/")[2]) for found in violations}


_MADE_FROM_OUR_FILES = (
    shapes.our_shapes,
    shapes.our_hierarchy,
    commit_check.our_local_shapes,
    accepted_forms.version,
    computations.our_queries,
    release.release_digest,
    release.ontology_lines,
    surroundings.our_ontology,
)


def _forget():
    for cached in _MADE_FROM_OUR_FILES:
        cached.cache_clear()


@pytest.fixture(scope="module", autouse=True)
def toy_model(tmp_path_factory):
    root = tmp_path_factory.mktemp("model")
    (root / "library").mkdir()
    (root / "library" / "larger.rq").write_text(LARGER)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resources, "ONTOLOGY", write(root / "ontology" / "toy.ttl", ONTOLOGY).parent)
        patch.setattr(resources, "SHAPES", write(root / "shapes" / "toy.ttl", SHAPES).parent)
        patch.setattr(resources, "QUERIES", root)
        _forget()
        yield
    _forget()


@pytest.fixture(scope="module", name="ledger")
def three_entries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    append(folder, entry(1), entry(2), entry(3, alg_note='=1+1 <é> "q"\n'))
    with Ledger(folder) as graphs:
        yield graphs


@pytest.fixture(name="server")
def silent_server():
    """The address of a server on this machine. The test fails if it gets any request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.005], daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}/"
        http.shutdown()
    assert not requests
