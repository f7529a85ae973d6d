"""Domains, ranges, inverses, examples and alignments agree with the shapes, with real stores and with OWL 2 RL."""

import re
from collections import defaultdict

import pyoxigraph as ox
import pytest
import rdflib
from formats import frozen
from support import archive, require_program, talks
from support.hermit import is_consistent_for_hermit

from rightful import Ledger
from rightful.core import resources
from rightful.core.vocabulary import BASE, OWL, PREFIXES, RDF, RDFS, SH, SKOS, XSD, expand
from rightful.graph.shacl.shapes import SUBCLASS_OF, TYPE, is_iri, our_hierarchy, our_shapes, read_bundled
from rightful.graph.turtle import prefixed

TERMS, _ = read_bundled(resources.ONTOLOGY)
SHAPES = our_shapes()
PROV = PREFIXES["prov"]
DOMAIN, RANGE, INVERSE_OF = RDFS + "domain", RDFS + "range", OWL + "inverseOf"
DOMAIN_INCLUDES, RANGE_INCLUDES = "https://schema.org/domainIncludes", "https://schema.org/rangeIncludes"
KIND_OF = {term: kind.value.removeprefix(OWL) for term, kind in TERMS.pairs(TYPE) if kind.value.startswith(OWL)}
PROPERTIES = {
    term
    for term, kind in KIND_OF.items()
    if kind in ("ObjectProperty", "DatatypeProperty") and term.value.startswith((BASE, PROV))
}
INVERSES = dict(TERMS.pairs(INVERSE_OF))

WITHOUT_A_RANGE = {
    "Users may give their own things any literal for it": "core:name core:description core:version core:by core:source"
    " core:digest",
    "A purpose in Turtle may give any kind of number, and OWL 2 RL has no datatype for that": "alg:minimum alg:maximum"
    " alg:calibration alg:percentile alg:conflictBeyond alg:minConfidence alg:fullConfidence alg:restrictedConfidence"
    " alg:maxBlastRadius",
    "It is a number, a text or a boolean": "prov:value gate:value",
    "It is a user's own thing, of any class": "alg:about",
    "It is an entity or an activity, and OWL 2 RL has no union in a range": "core:erased prov:wasInfluencedBy",
}
FOR_USERS_TOO = """
core:name "Molkerei"@de ; core:description "Kühlraum"@de ; core:version 2 ; core:by "Leeds" ; core:source "ERP" ;
core:digest "00" ; core:replaces ex:older ; core:replacedBy ex:newer ; alg:entity ex:dairy ; alg:source "meter" ;
alg:time "2026-03-02T08:00:00Z"^^xsd:dateTime ; alg:validUntil "2027-01-01T00:00:00Z"^^xsd:dateTime ;
con:validUntil "2027-01-01T00:00:00Z"^^xsd:dateTime ; alg:confidence 0.9e0 ; alg:trust 1e0 ; alg:alsoKnownAs "F-1"
"""
# The datatypes of OWL 2 RL that we might want. It has no xsd:date, xsd:duration or owl:real.
RL_DATATYPES = {
    RDFS + "Literal",
    RDF + "PlainLiteral",
    *(
        XSD + name
        for name in [
            "string",
            "boolean",
            "decimal",
            "integer",
            "double",
            "float",
            "anyURI",
            "dateTime",
            "dateTimeStamp",
        ]
    ),
    *(XSD + name for name in ["nonNegativeInteger", "positiveInteger", "hexBinary", "base64Binary"]),
}


def one(term, predicate):
    """The IRI that a term has for a predicate, or None."""
    values = TERMS.values(term, predicate)
    assert len(values) <= 1, f"{term} has several of {predicate}, which means that all hold at once."
    return values[0].value if values else None


def is_below(kind, wider):
    return kind in our_hierarchy().get(wider, [wider])


def property_shapes():
    """Yield each shape whose path is one of our properties, with that property and the classes that it targets."""
    owners_of = defaultdict(list)
    for owner, part in SHAPES.pairs(SH + "property"):
        owners_of[part].append(owner)
    for shape, path in SHAPES.pairs(SH + "path"):
        if path in PROPERTIES:
            owners = [shape, *owners_of[shape]]
            targets = [target.value for owner in owners for target in SHAPES.values(owner, SH + "targetClass")]
            yield shape, path, targets


def constraint_values(shape, name):
    """The values of a shape's constraint, with those of its alternatives."""
    choices = [choice for head in SHAPES.values(shape, SH + "or") for choice in SHAPES.members(head)]
    return [value for part in (shape, *choices) for value in SHAPES.values(part, SH + name)]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The triples of every demo, of the stores that 0.1.0 wrote, and of memories and talks that use most terms."""
    texts = []
    for example in sorted(resources.EXAMPLES.iterdir()):
        with Ledger(tmp_path_factory.mktemp("demo")) as ledger:
            ledger.approvals.enrol("lead")  # Some demos write nothing, and an export needs a store.
            ledger.demo(example.name)
            texts.append(ledger.export())
    for name in frozen.STORES:
        with Ledger(frozen.unpack(name, tmp_path_factory.mktemp(name))) as ledger:
            texts.append(ledger.export())
    texts += [part.exported(tmp_path_factory.mktemp("part")).text() for part in (archive, talks)]
    return [quad.triple for text in texts for quad in ox.parse(text, ox.RdfFormat.TURTLE)]


@pytest.fixture(scope="module")
def uses(stored):
    """One triple for each way in which a property is used: the subject's classes, it, and the value's."""
    classes = defaultdict(frozenset)
    for triple in stored:
        if triple.predicate.value == TYPE:
            classes[triple.subject] |= {triple.object.value}
    found = {}
    for triple in stored:
        subject, predicate, value = triple
        value_classes = classes[value] if is_iri(value) else frozenset({getattr(value, "datatype", value).value})
        if predicate.value != TYPE:
            found.setdefault((classes[subject], predicate, value_classes), triple)
    return found


@pytest.fixture(scope="module")
def sample(uses):
    """Those triples, with the classes of their subjects and values."""
    triples = set(uses.values())
    for (subject_classes, _, value_classes), triple in uses.items():
        triples |= {ox.Triple(triple.subject, ox.NamedNode(TYPE), ox.NamedNode(kind)) for kind in subject_classes}
        if is_iri(triple.object):
            triples |= {ox.Triple(triple.object, ox.NamedNode(TYPE), ox.NamedNode(kind)) for kind in value_classes}
    return triples


def test_every_property_has_a_range_or_a_reason():
    excused = set(" ".join(WITHOUT_A_RANGE.values()).split())
    lacking = {term for term in PROPERTIES if one(term, RANGE) in (None, RDFS + "Literal", OWL + "Thing")}
    assert {prefixed(term.value) for term in lacking - INVERSES.keys()} == excused


def test_domains_and_ranges_agree_with_the_shapes():
    for shape, path, targets in property_shapes():
        if any(count.value == "0" for count in SHAPES.values(shape, SH + "maxCount")):
            continue
        is_optional = not SHAPES.values(shape, SH + "minCount")
        if domain := one(path, DOMAIN):
            for target in targets:
                # A shape on a wider class only says what the values are like where there are any.
                assert is_below(target, domain) or (is_optional and is_below(domain, target)), shape
        if value_range := one(path, RANGE):
            listed = [item for head in SHAPES.values(shape, SH + "in") for item in SHAPES.members(head)]
            allowed = constraint_values(shape, "class") + constraint_values(shape, "datatype")
            allowed += [item.datatype for item in listed if isinstance(item, ox.Literal)]
            assert all(is_below(kind.value, value_range) for kind in allowed), shape


def test_domains_and_ranges_agree_with_real_stores(uses):
    assert len({predicate for _, predicate, _ in uses} & PROPERTIES) > 0.7 * len(PROPERTIES)
    for (subject_classes, predicate, value_classes), triple in uses.items():
        for end, classes in ((DOMAIN, subject_classes), (RANGE, value_classes)):
            wanted = one(predicate, end)
            # An erased record has no class left. PROV-O lets an agent be an entity too.
            if not classes or (wanted == PROV + "Entity" and PROV + "Agent" in classes):
                continue
            assert wanted is None or any(is_below(kind, wanted) for kind in classes), (triple, end)


def test_a_property_is_used_on_each_class_that_is_listed_for_it(uses):
    used_on = defaultdict(set)
    for _, path, targets in property_shapes():
        used_on[path].update(targets)
    for subject_classes, predicate, _ in uses:
        used_on[predicate].update(kind for kind in subject_classes if kind.startswith(BASE))
    for term, listed in TERMS.pairs(DOMAIN_INCLUDES):
        is_used = any(is_below(kind, listed.value) or is_below(listed.value, kind) for kind in used_on[term])
        assert is_used or listed.value.endswith("File"), (term, listed)  # A file has no shape, and is not stored.
        assert is_below(listed.value, one(term, DOMAIN) or listed.value), (term, listed)


def test_an_inverse_is_never_stored_and_says_what_to_write(uses):
    assert INVERSES.keys().isdisjoint(predicate for _, predicate, _ in uses)
    for inverse, stored_property in INVERSES.items():
        assert KIND_OF[inverse] == KIND_OF[stored_property] == "ObjectProperty"
        assert f"write ^{prefixed(stored_property.value)}." in TERMS.values(inverse, SKOS + "definition")[0].value


def test_every_class_and_datatype_property_has_an_example():
    wanting = [term for term, kind in KIND_OF.items() if kind in ("Class", "DatatypeProperty")]
    ours = [term for term in wanting if term.value.startswith(BASE)]
    assert [prefixed(term.value) for term in ours if not TERMS.values(term, SKOS + "example")] == []


def test_the_example_of_a_property_is_a_value_that_its_range_and_some_shape_allow():
    shapes_of = defaultdict(list)
    for shape, path, _ in property_shapes():
        shapes_of[path].append(shape)

    def allows(shape, example):
        lists = [SHAPES.members(head) for head in SHAPES.values(shape, SH + "in")]
        patterns = [pattern.value for pattern in SHAPES.values(shape, SH + "pattern")]
        return all(example in items for items in lists) and all(re.search(each, example.value) for each in patterns)

    for term, example in TERMS.pairs(SKOS + "example"):
        if KIND_OF[term] == "DatatypeProperty":
            assert (one(term, RANGE) or one(term, RANGE_INCLUDES)) in (None, example.datatype.value), term
            assert not shapes_of[term] or any(allows(shape, example) for shape in shapes_of[term]), term


def test_general_properties_say_nothing_of_a_users_own_things(tmp_path):
    prefixes = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in (PREFIXES | {"rdfs": RDFS}).items())
    (tmp_path / "mine.ttl").write_text(
        f"""{prefixes} @prefix ex: <urn:ex:> .
        ex:Fridge rdfs:subClassOf alg:Entity .
        ex:dairy a ex:Fridge ; {FOR_USERS_TOO} .
        ex:repair a prov:Activity ; {FOR_USERS_TOO} .""",
        "utf-8",
    )
    assert Ledger().reason(tmp_path / "mine.ttl", output=tmp_path / "inferred.nt").consistent
    inferred = [quad for quad in ox.parse(path=tmp_path / "inferred.nt") if quad.predicate.value == TYPE]
    ours = {(quad.subject.value, quad.object.value) for quad in inferred if quad.object.value.startswith(BASE)}
    assert ours == {("urn:ex:dairy", expand("alg:Entity")), ("urn:ex:dairy", expand("alg:SpaceObject"))}


def test_every_axiom_is_of_a_form_that_owl_2_rl_allows():
    """Each of these forms is allowed between names. Nothing is a class or a property of two kinds."""
    objects, data = "ObjectProperty", "DatatypeProperty"
    forms = {
        SUBCLASS_OF: {("Class", "Class")},
        OWL + "disjointWith": {("Class", "Class")},
        RDFS + "subPropertyOf": {(objects, objects), (data, data)},
        INVERSE_OF: {(objects, objects)},
        DOMAIN: {(objects, "Class"), (data, "Class")},
        RANGE: {(objects, "Class"), (data, "Datatype")},
    }
    kind_of = KIND_OF | {ox.NamedNode(datatype): "Datatype" for datatype in RL_DATATYPES}
    structure = {TYPE, OWL + "members", RDF + "first", RDF + "rest", OWL + "versionIRI", OWL + "priorVersion"}
    for subject, predicate, value in TERMS:
        if predicate in forms:
            assert (kind_of.get(subject), kind_of.get(value)) in forms[predicate], (subject, predicate, value)
        elif predicate not in structure:
            is_annotation = KIND_OF.get(ox.NamedNode(predicate)) == "AnnotationProperty"
            assert is_annotation or predicate in (RDFS + "label", RDFS + "comment"), predicate
        if isinstance(value, ox.Literal) and not value.language:
            assert value.datatype.value in RL_DATATYPES, (subject, value)
    for term, kind in TERMS.pairs(TYPE):
        assert kind.value == OWL + KIND_OF[term] or KIND_OF[kind] == "Class", term
    for _, head in TERMS.pairs(OWL + "members"):
        assert {KIND_OF[member] for member in TERMS.members(head)} == {"Class"}
    allowed = {"Ontology", "Class", "AllDisjointClasses", "NamedIndividual", "AnnotationProperty", objects, data}
    assert set(KIND_OF.values()) <= allowed


def test_each_outside_term_is_in_its_vocabulary_and_is_used():
    """rdflib's namespaces list the terms of the published vocabularies."""
    mentioned = {value for _, _, value in TERMS}
    for vocabulary in (rdflib.SOSA, rdflib.TIME, rdflib.ODRL2):
        terms = [term for term in KIND_OF if term.value.startswith(str(vocabulary))]
        assert terms
        assert all(rdflib.URIRef(term.value) in dir(vocabulary) and term in mentioned for term in terms)


def test_what_is_said_of_a_prov_term_is_what_prov_o_says(shared):
    theirs = rdflib.Graph().parse(shared / "prov" / "ontology" / "prov-o.ttl")
    for subject, predicate, value in TERMS:
        if subject.value.startswith(PROV) and predicate in (DOMAIN, RANGE, SUBCLASS_OF, INVERSE_OF):
            assert (rdflib.URIRef(subject.value), rdflib.URIRef(predicate), rdflib.URIRef(value.value)) in theirs


def test_every_kind_of_stored_triple_is_consistent_by_profiles_alone(sample, tmp_path):
    ox.serialize(sample, tmp_path / "all.nt", ox.RdfFormat.N_TRIPLES)
    result = Ledger().reason(tmp_path / "all.nt", max_triples=1)
    assert (result.inconsistencies, result.triples) == ((), len(sample))


def test_hermit_finds_every_kind_of_stored_triple_consistent(sample, tmp_path):
    """tests/campaigns/ontology.py gives it every triple, and shows that it objects to a wrong one."""
    require_program("java")
    assert is_consistent_for_hermit(sample, tmp_path)
