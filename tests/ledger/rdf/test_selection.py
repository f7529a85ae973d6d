"""What the modules really write, exported whole and in part, as other tools see it."""

import random
from collections import Counter
from datetime import UTC, datetime
from functools import cache

import pyoxigraph as ox
import pyshacl
import pytest
from prov.dot import prov_to_dot
from prov.model import ProvActivity, ProvAgent, ProvDocument, ProvEntity, ProvRelation
from rdflib import PROV, RDF, RDFS, SH, Graph, Namespace, URIRef
from support.talks import talks

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.core.vocabulary import PREFIXES
from rightful.graph.shacl.validation import validate_graph

ALG, MEM = Namespace(PREFIXES["alg"]), Namespace(PREFIXES["mem"])
DEMOS = ["sales-support", "protected-endpoint", "cache-review", "airline"]
EVERY_ENTRY = 10**9
"""A limit that leaves out only what is said of the present."""
RELATIONS = [
    PROV.used,
    PROV.wasGeneratedBy,
    PROV.wasDerivedFrom,
    PROV.hadMember,
    PROV.wasAttributedTo,
    PROV.specializationOf,
    PROV.wasAssociatedWith,
]


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    made = {name: Ledger(tmp_path_factory.mktemp(name)) for name in DEMOS}
    for name, ledger in made.items():
        ledger.demo(name)
    made["talks"] = talks(tmp_path_factory.mktemp("talks"))
    yield made
    for ledger in made.values():
        ledger.close()


@cache
def our_ontology():
    return graph(Ledger(), part="ontology")


def graph(ledger, **options):
    return Graph().parse(data=ledger.export(format="ntriples", **options), format="nt")


def test_written_stores_are_consistent_and_use_declared_terms_only(stores, full_size):
    declared = set(our_ontology().subjects()) | {RDF.type}
    open_namespaces = tuple(PREFIXES[name] for name in ("field", "axis", "arg", "attr", "rel"))
    reasoned = stores if full_size else random.Random(1).sample(sorted(stores), 2)
    for name, ledger in stores.items():
        data = graph(ledger)
        used = {*data.predicates(), *data.objects(None, RDF.type)}
        assert {term for term in used - declared if not str(term).startswith(open_namespaces)} == set()
        if name in reasoned:
            result = ledger.reason()
            assert (result.inconsistencies, result.triples) == ((), len(graph(ledger, limit=EVERY_ENTRY)))


@pytest.mark.parametrize(
    ("store", "subject"),
    [
        ("sales-support", "account-2"),
        ("sales-support", "retention"),
        ("protected-endpoint", "catalogue"),
        ("cache-review", "cache-reviewer/load"),
        ("airline", "gate"),
        ("talks", "fix"),
    ],
)
def test_a_subject_is_a_part_that_cites_nothing_missing_and_validates(stores, store, subject):
    part = graph(stores[store], subject=subject)
    whole, selected = (stores[store].export(format="ntriples", **options) for options in ({}, {"subject": subject}))
    assert set() < set(selected.splitlines()) < set(whole.splitlines())
    assert {value for value in part.objects() if isinstance(value, URIRef) and value.startswith("urn:")} <= set(
        part.subjects()
    )
    assert validate_graph(ox.parse(stores[store].export(subject=subject), ox.RdfFormat.TURTLE)).violations == ()


def test_an_unknown_subject_lists_the_known_ones(stores):
    with pytest.raises(BadInput, match=r"Did you mean 'RES-1'.*airline-agent/main.*catalogue"):
        stores["airline"].export(subject="RES-2")


def test_a_period_includes_its_start_and_not_its_end(stores):
    def events(data):
        return {
            event: time.toPython()
            for event in data.subjects(RDF.type, ALG.Event)
            for time in data.objects(event, ALG.time)
        }

    every = events(graph(stores["sales-support"]))
    since, *_, until = sorted(set(every.values()))[1:]
    found = events(graph(stores["sales-support"], since=since, until=until.isoformat(), cited=False))
    assert found == {event: time for event, time in every.items() if since <= time < until} != {}
    assert graph(stores["talks"], since=datetime(2000, 1, 1, tzinfo=UTC))


def test_a_cone_is_what_the_path_reaches(stores):
    ledger = stores["sales-support"]
    whole, action = graph(ledger, limit=EVERY_ENTRY), URIRef(ledger.actions()[0].iri)
    cone = set(whole.objects(action, (PROV.wasDerivedFrom | PROV.hadMember) * "*"))
    activities = {activity for record in cone for activity in whole.objects(record, PROV.wasGeneratedBy)}
    associations = {node for activity in activities for node in whole.objects(activity, PROV.qualifiedAssociation)}
    agents = {agent for activity in activities for agent in whole.objects(activity, PROV.wasAssociatedWith)}
    nodes = cone | activities | associations | agents
    described = {triple for triple in whole if triple[0] in nodes and triple[1] != PROV.used}
    types = {triple for _, _, value in described for triple in whole.triples((value, RDF.type, None))}
    assert set(graph(ledger, cone=str(action), cited=False)) == described | types
    assert described < set(graph(ledger, cone=str(action)))
    assert validate_graph(ox.parse(ledger.export(cone=str(action)), ox.RdfFormat.TURTLE)).violations == ()


@pytest.mark.parametrize(
    ("store", "select"), [("sales-support", {"subject": "account-1"}), *((name, {}) for name in [*DEMOS[1:], "talks"])]
)
def test_the_prov_library_reads_and_draws_it(stores, store, select):
    document = ProvDocument.deserialize(content=stores[store].export(part="prov", **select), format="rdf")
    data, ontology = graph(stores[store], cited=False, **select), our_ontology()

    def members(kind):
        return {
            node
            for below in ontology.transitive_subjects(RDFS.subClassOf, kind)
            for node in data.subjects(RDF.type, below)
        }

    kinds = {ProvEntity: PROV.Entity, ProvActivity: PROV.Activity, ProvAgent: PROV.Agent}
    for cls, kind in kinds.items():
        assert {URIRef(record.identifier.uri) for record in document.get_records(cls)} == members(kind)
    relations = {
        (subject, name, value)
        for name in RELATIONS
        for below in ontology.transitive_subjects(RDFS.subPropertyOf, name)
        for subject, value in data.subject_objects(below)
    }
    # Every relation is a kind of influence, so only those that are stated as no more than that are added.
    relations |= {(subject, PROV.wasInfluencedBy, value) for subject, value in data[: PROV.wasInfluencedBy :]}
    assert len(list(document.get_records(ProvRelation))) == len(relations)
    drawn = prov_to_dot(document, show_nary=False, show_element_attributes=False)
    nodes = {node for kind in kinds.values() for node in members(kind)}
    assert (len(drawn.get_nodes()), len(drawn.get_edges())) == (len(nodes), len(relations))


def test_the_modules_share_out_the_shapes():
    def targets(module=None):
        return Counter(graph(Ledger(), part="shapes", module=module).subject_objects(SH.targetClass))

    whole = targets()
    modules = {shape.partition("#")[0].rpartition("/")[2] for shape, _ in whole}
    assert sum(map(targets, modules), Counter()) == whole


@pytest.mark.parametrize(
    ("module", "store", "select"),
    [(None, "airline", {"subject": "airline-agent"}), ("continuity", "cache-review", {"limit": 6})],
)
def test_pyshacl_alone_passes_good_data_and_catches_damage(stores, module, store, select):
    shapes, data = graph(Ledger(), part="shapes", module=module), graph(stores[store], **select)
    assert pyshacl.validate(data, shacl_graph=shapes)[0]
    damaged = next(data.subjects(RDF.type, MEM.Observation))
    data.remove((damaged, PROV.generatedAtTime, None))
    conforms, report, _ = pyshacl.validate(data, shacl_graph=shapes)
    assert not conforms and damaged in set(report.objects(None, SH.focusNode))
