"""The ontology keeps its conventions, matches its modules, and declares exactly what the code writes."""

import re
import subprocess
from collections import Counter
from itertools import combinations
from pathlib import Path

import owlready2
import owlrl
import pytest
from rdflib import DCTERMS, OWL, PROV, RDF, RDFS, SKOS, VANN, Graph, Namespace, URIRef
from rdflib.collection import Collection
from support import require_program

import rightful
from rightful import Ledger
from rightful.algebra import Purpose
from rightful.algebra.arrows.model import ArrowFile
from rightful.contracts.artifacts import MANDATORY, TYPES, CatalogueFile, Edge, Task
from rightful.contracts.providers import ProviderFile
from rightful.core import resources
from rightful.core.vocabulary import BASE, PREFIXES, XSD, expand
from rightful.graph.reasoning.profiles import allows_profiles
from rightful.graph.shacl.shapes import read_bundled
from rightful.ledger.declarations.table import table
from rightful.memory.grounds import GROUNDS

ALG, CON, CORE, GATE, HAR, MEM = (
    Namespace(PREFIXES[prefix]) for prefix in ("alg", "con", "core", "gate", "har", "mem")
)
OWL_ERROR = URIRef("http://www.daml.org/2002/03/agents/agent-ont#error")
PLANES = {
    "Grounding": {"Entity": "X", "Purpose": "P", "Context": "C"},
    "Observation": {"Event": "E", "RawData": "D", "Evidence": "I"},
    "Interpretation": {"Claim": "K", "Feature": "F"},
    "Meaning": {"Meaning": "M", "Signal": "Z", "AggregatedMeaning": "m"},
    "Action": {"Action": "A"},
}
OPERATORS = {
    "ProjectContext": "Π_admit",
    "Admit": "ι",
    "FormClaim": "κ",
    "ComputeFeature": "χ",
    "Interpret": "η",
    "Signalize": "σ",
    "Aggregate": "Agg",
    "SelectAction": "ψ",
    "Transport": "Π",
}
CONFLATIONS = [
    (ALG.Deferral, ALG.Action),
    (CON.Policy, CON.Constraint),
    (CON.Skill, CON.Policy),
    (CON.Contract, CON.CatalogueFile),
    (CON.Contract, CON.Issuance),
    (CON.Role, CON.Grant),
    (CON.CapabilityDescription, CON.CapabilityType),
    (CON.Binding, CON.Grant),
    (CON.Binding, CON.Authorization),
    *combinations([MEM.Actor, MEM.Model, MEM.Orientation, MEM.Session], 2),
    *combinations([MEM.Observation, MEM.Testimony, MEM.Belief, MEM.Revision, MEM.Relationship, MEM.Episode], 2),
    (MEM.Effect, MEM.Observation),
    (MEM.Reply, MEM.RefusedReply),
    (MEM.Retirement, CORE.Withdrawal),
    (HAR.CallPermitted, HAR.CallRefused),
    (HAR.RecordedResult, HAR.CallFinished),
]


@pytest.fixture(scope="module")
def ontology():
    graph = Graph()
    for path in resources.ONTOLOGY.glob("*.ttl"):
        graph.parse(path)
    return graph


def declared(graph):
    return {
        term for term in graph.subjects(RDF.type) if str(term).startswith((ALG, CON, CORE, GATE, HAR, MEM, str(PROV)))
    }


def leaves(graph, parent):
    below = graph.transitive_subjects(RDFS.subClassOf, parent)
    return {term for term in below if (None, RDFS.subClassOf, term) not in graph}


def declarations(cls=None):
    if cls is None:
        return set().union(*map(declarations, (Purpose, ArrowFile, CatalogueFile, Task, ProviderFile)))
    return {cls}.union(*(declarations(column.kind) for column in table(cls).values() if column.nested))


def written():
    source = "".join(path.read_text("utf-8") for path in Path(rightful.__file__).parent.rglob("*.py"))
    source = source.replace('"gate:app"', "")  # The command line's name for a module's commands.
    names = set(re.findall(r'"((?:alg|con|core|gate|har|mem|prov):[A-Za-z]+)"', source))
    for path in Path(rightful.__file__).parent.rglob("*.py"):
        if path.name in ("derived.py", "activities.py", "json_fields.py"):  # These write Turtle as text.
            names |= set(re.findall(r"\b(?:core|gate|har|mem|prov):[A-Za-z]+", path.read_text("utf-8")))
    names |= {column.term for cls in declarations() for column in table(cls).values()}
    return {URIRef(expand(name)) for name in names}


def test_every_term_has_one_label_and_one_definition(ontology):
    for term in declared(ontology):
        (label,), (definition,) = ontology.objects(term, RDFS.label), ontology.objects(term, SKOS.definition)
        assert label.language == definition.language == "en", term
        assert definition.endswith("."), term


def test_classes_are_upper_camel_and_properties_lower_camel(ontology):
    for term in declared(ontology):
        kinds = set(ontology.objects(term, RDF.type)) - {ALG.Plane}
        assert len(kinds) == 1, term
        first = "[A-Z]" if kinds <= {OWL.Class, OWL.NamedIndividual} else "[a-z]"
        assert re.fullmatch(first + "[A-Za-z]*", term.fragment), term


def test_every_file_has_a_title_a_description_a_version_and_a_prefix():
    for path in resources.ONTOLOGY.glob("*.ttl"):
        graph = Graph().parse(path)
        (header,) = graph.subjects(RDF.type, OWL.Ontology)
        assert graph.value(header, DCTERMS.title) and graph.value(header, DCTERMS.description)
        prefix = graph.value(header, VANN.preferredNamespacePrefix)
        assert PREFIXES[str(prefix)] == str(graph.value(header, VANN.preferredNamespaceUri)) == f"{header}#"
        assert graph.value(header, OWL.versionIRI).startswith(f"{header}/")


def test_class_names_are_unique_because_an_iri_gives_only_the_name(ontology):
    names = Counter(term.fragment for term in ontology.subjects(RDF.type, OWL.Class) if str(term).startswith(BASE))
    assert max(names.values()) == 1


def test_twelve_disjoint_spaces_lie_in_five_planes(ontology):
    expected = {
        ALG[space]: (ALG[f"{plane}Plane"], symbol) for plane in PLANES for space, symbol in PLANES[plane].items()
    }
    spaces = leaves(ontology, ALG.SpaceObject)
    assert {s: (ontology.value(s, ALG.plane), str(ontology.value(s, ALG.symbol))) for s in spaces} == expected
    assert set(ontology.subjects(RDF.type, ALG.Plane)) == {ALG[f"{plane}Plane"] for plane in PLANES}
    assert spaces in [set(Collection(ontology, members)) for members in ontology.objects(None, OWL.members)]


def test_nine_operators_are_activities(ontology):
    operators = leaves(ontology, ALG.Operator)
    assert {term.fragment: str(ontology.value(term, ALG.symbol)) for term in operators} == OPERATORS
    assert operators <= leaves(ontology, PROV.Activity)


@pytest.mark.parametrize(
    ("kind", "members"),
    [
        ("Emission", "Evidence Claim Feature Meaning Signal AggregatedMeaning Action"),
        ("Rejection", "Rejection"),
        ("NonEmission", "NoReading NoSignal"),
        ("ControlRecord", "Hold Deferral Proposal QueueEntry Block"),
    ],
)
def test_the_four_kinds_of_result(ontology, kind, members):
    assert leaves(ontology, ALG[kind]) == {ALG[name] for name in members.split()} <= leaves(ontology, ALG.Result)


def test_seven_disjoint_types_are_primary_or_operational(ontology):
    types = leaves(ontology, CON.Artifact)
    assert types == {URIRef(expand(cls.TYPE)) for cls in TYPES.values()}
    assert leaves(ontology, CON.PrimaryArtifact) == {CON.Role, CON.Skill, CON.Blueprint}
    assert leaves(ontology, CON.OperationalArtifact) == types - leaves(ontology, CON.PrimaryArtifact)
    assert types in [set(Collection(ontology, members)) for members in ontology.objects(None, OWL.members)]


def test_each_of_ten_relations_has_the_types_with_its_key_as_its_domain(ontology):
    columns = [(cls, column) for cls in TYPES.values() for column in table(cls).values() if column.kind is Edge]
    relations = {URIRef(expand(column.term)): column for _, column in columns}
    assert len(relations) == 10
    for term, column in relations.items():
        above = list(ontology.transitive_objects(term, RDFS.subPropertyOf))
        domains = [leaves(ontology, domain) for each in above for domain in ontology.objects(each, RDFS.domain)]
        assert set.intersection(*domains) == {URIRef(expand(cls.TYPE)) for cls, own in columns if own == column}
        assert (CON.obligation in above) == (column.attribute in MANDATORY)


def test_history_is_not_derivation(ontology):
    derivations = set(ontology.transitive_subjects(RDFS.subPropertyOf, PROV.wasDerivedFrom))
    assert derivations.isdisjoint(
        {ALG.revises, ALG.extends, ALG.announces, ALG.afterDeferral, ALG.follows, ALG.observes, ALG.retracts}
    )
    assert derivations.isdisjoint({MEM.revises, MEM.follows, MEM.observes, MEM.carriesOut, MEM.forkOf})


def test_what_a_belief_may_rest_on_is_a_recollection(ontology):
    assert leaves(ontology, MEM.Recollection) == {URIRef(expand(name)) for name in GROUNDS}


def test_a_reasoner_objects_only_to_the_forbidden_conflations(ontology):
    graph = ontology + Graph()
    for kind in leaves(ontology, PROV.Entity) | leaves(ontology, PROV.Activity):
        graph.add((URIRef(f"urn:sound:{kind.fragment}"), RDF.type, kind))
    for number, pair in enumerate(CONFLATIONS):
        graph += [(URIRef(f"urn:confused:{number}"), RDF.type, kind) for kind in pair]
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    errors = list(graph.objects(None, OWL_ERROR))
    assert all("urn:confused" in error for error in errors)
    assert {int(n) for n in re.findall(r"urn:confused:(\d+)", " ".join(errors))} == set(range(len(CONFLATIONS)))


def test_every_term_that_the_code_the_shapes_or_the_ontology_uses_is_declared(ontology):
    files = [*resources.SHAPES.glob("*.ttl"), *resources.ONTOLOGY.glob("*.ttl")]
    names = {
        name
        for path in files
        for name in re.findall(r"\b(?:alg|con|core|gate|har|mem|prov):\w+", path.read_text("utf-8"))
    }
    assert (written() | {URIRef(expand(name)) for name in names}) - declared(ontology) == set()


def test_nothing_is_declared_in_vain(ontology):
    structure = {*ontology.objects(None, RDFS.subClassOf), *ontology.objects(None, ALG.plane)}
    structure |= {CON.relation, CON.obligation, *ontology.subjects(OWL.inverseOf)}
    structure |= {ALG.Plane, ALG.plane, ALG.symbol, *(ALG[name] for name in OPERATORS)}
    assert declared(ontology) - written() - structure == set()


def test_each_declared_key_is_a_property_of_the_right_kind(ontology):
    for cls in declarations():
        assert URIRef(expand(cls.TYPE)) in leaves(ontology, CORE.Declaration)
        for column in table(cls).values():
            term = URIRef(expand(column.term))
            assert ontology.value(term, RDF.type) == (OWL.ObjectProperty if column.nested else OWL.DatatypeProperty)
            if column.nested:
                assert ontology.value(term, RDFS.range) == URIRef(expand(column.kind.TYPE))
            if domain := ontology.value(term, RDFS.domain):
                assert URIRef(expand(cls.TYPE)) in leaves(ontology, domain), term


def test_the_ontology_has_no_axiom_that_reasoning_by_profile_would_miss():
    assert [each for each in read_bundled(resources.ONTOLOGY)[0] if not allows_profiles(each)] == []


def test_reason_detects_each_declared_disjointness_and_nothing_else(ontology, tmp_path):
    pairs = list(ontology.subject_objects(OWL.disjointWith))
    pairs += [
        pair for head in ontology.objects(None, OWL.members) for pair in combinations(Collection(ontology, head), 2)
    ]
    lines = [f"<urn:both:{n}> a <{one}>, <{other}> ." for n, (one, other) in enumerate(pairs)]
    lines += [f"<urn:one:{n}> a <{kind}> ." for n, kind in enumerate(ontology.subjects(RDF.type, OWL.Class))]
    (tmp_path / "pairs.ttl").write_text("\n".join(lines))
    result = Ledger().reason(tmp_path / "pairs.ttl")
    found = {(each.individual, frozenset(cause.type for cause in each.causes)) for each in result.inconsistencies}
    assert found >= {(f"urn:both:{n}", frozenset(map(str, pair))) for n, pair in enumerate(pairs)}
    assert all(individual.startswith("urn:both:") for individual, _ in found)


def test_the_ontology_is_consistent_beside_the_real_prov_o(ontology, shared, tmp_path):
    real = shared / "prov" / "ontology" / "prov-o.ttl"
    lines = [f"<urn:one:{n}> a <{kind}> ." for n, kind in enumerate(ontology.subjects(RDF.type, OWL.Class))]
    lines.append(f"<urn:planted> a <{ALG.Evidence}> ; <{PROV.wasInformedBy}> <urn:other> .")
    (tmp_path / "each.ttl").write_text("\n".join(lines))
    assert {each.individual for each in Ledger().reason(real, tmp_path / "each.ttl").inconsistencies} == {"urn:planted"}
    theirs = Graph().parse(real)
    assert all(
        (term, RDF.type, ontology.value(term, RDF.type)) in theirs
        for term in declared(ontology)
        if term.startswith(str(PROV))
    )


def test_hermit_finds_no_unsatisfiable_class_but_the_planted_one(shared, tmp_path):
    require_program("java")
    graph = Graph().parse(data=Ledger().export(part="ontology")).parse(shared / "prov" / "ontology" / "prov-o.ttl")
    planted = URIRef("http://example.org/Planted")
    graph += [(planted, RDF.type, OWL.Class), *((planted, RDFS.subClassOf, kind) for kind in (ALG.Evidence, ALG.Admit))]
    graph.remove((None, OWL.imports, None))
    graph.serialize(tmp_path / "all.nt", format="nt", encoding="utf-8")
    hermit = ["java", "-cp", owlready2.reasoning._HERMIT_CLASSPATH, "org.semanticweb.HermiT.cli.CommandLine"]
    done = subprocess.run([*hermit, "-U", (tmp_path / "all.nt").as_uri()], capture_output=True, text=True, check=True)
    assert set(done.stdout.partition("\n")[2].split()) == {"owl:Nothing", f"<{planted}>"}


@pytest.mark.parametrize("module", [None, *sorted(path.stem for path in resources.ONTOLOGY.glob("*.ttl"))])
def test_an_exported_ontology_stands_alone(ontology, module):
    graph = Graph().parse(data=Ledger().export(part="ontology", module=module))
    (header,) = graph.subjects(RDF.type, OWL.Ontology)
    assert (None, OWL.imports, None) not in graph
    mentioned = {term for triple in graph for term in triple if isinstance(term, URIRef)}
    undeclared = {
        term
        for term in mentioned - set(graph.subjects(RDF.type))
        if not str(term).startswith((str(RDF), str(RDFS), str(OWL), XSD))
    }
    assert undeclared == set(graph.objects(header, OWL.versionIRI | OWL.priorVersion | DCTERMS.hasPart))
    assert len(set(graph.objects(header, OWL.versionIRI))) == 1 and graph.value(header, DCTERMS.description)
    assert declared(graph) >= {term for term in declared(ontology) if not module or f"/{module}#" in term}
    assert (declared(graph) == declared(ontology)) == (module is None)
