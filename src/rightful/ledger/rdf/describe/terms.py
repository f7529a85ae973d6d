"""Classes and properties: those of Rightful's records, and any that is asked for by name."""

from collections import defaultdict
from dataclasses import replace

from rightful.core.iris import Iri
from rightful.core.vocabulary import BASE, PREFIXES, RDF
from rightful.graph.sparql.library import Query
from rightful.ledger.rdf.describe import fields
from rightful.ledger.rdf.describe.asking import Asker
from rightful.ledger.rdf.describe.fields import Column, Tally
from rightful.ledger.rdf.describe.results import ClassKind, DescribedClass, DescribedField

TYPE = f"{RDF}type"
_W3C = "http://www.w3.org/"
_KIND_BELOW: dict[str, ClassKind] = {
    "prov:Activity": "activity",
    "core:Declaration": "declaration",
    "prov:Collection": "part",
}
_PARTS = ("core:LoadListing", "core:LoadPart", "gate:JsonList", "gate:JsonNull", "gate:JsonObject", "gate:Redacted")
_CAN_BE_CURRENT = (
    *("alg:RawData", "alg:Evidence", "alg:Claim", "alg:Entity", "alg:Profile", "alg:Purpose"),
    *("alg:Request", "alg:QueueEntry", "alg:Proposal", "gate:Fact", "gate:GatePolicy"),
    *("mem:Belief", "con:Grant", "core:Load"),
)
"""The classes of which one means the current members. Of holds and judgements, only the open requests are current."""


def own_classes(asker: Asker) -> list[DescribedClass]:
    """Describe each of Rightful's classes that has records."""
    kinds: dict[str, ClassKind] = dict.fromkeys(_PARTS, "part")
    for root, kind in _KIND_BELOW.items():
        kinds |= {asker.spell(row["class"]): kind for row in asker.bundled("subclasses", root=root)}
    classes = []
    for row in asker.bundled("classes"):
        name = asker.spell(row["class"])
        described = DescribedClass(
            name=name,
            kind=kinds.get(name, "record"),
            count=row["count"],
            current=row["current"] if name in _CAN_BE_CURRENT else None,
            definition=row["definition"],
            query=members_query(asker, name),
        )
        classes.append(described)
    return classes


def _present(name: str) -> tuple[str, str]:
    """Return the pattern that keeps a class's current members, and what its members are then called."""
    if name in _CAN_BE_CURRENT:
        return " ?member core:current true .", "current members"
    return "", "members"


def members_query(asker: Asker, name: str) -> Query:
    """Offer a query for the members of a class, with all that is said of each."""
    only_current, called = _present(name)
    members = f"SELECT ?member {{ ?member a {name} .{only_current} }} LIMIT 3"
    text = f"SELECT * {{ {{ {members} }} ?member ?property ?value }} ORDER BY ?member ?property"
    return asker.offer(f"What is said of three {called} of {name}?", text)


def class_named(asker: Asker, iri: str) -> DescribedClass | None:
    """Describe a class with its subclasses' members, and their properties. Return None if the IRI is no class."""
    name = asker.spell(iri)
    pattern = f"?member a {name} ."
    if asker.count(f"?class rdfs:subClassOf {name}"):
        pattern = f"{{ SELECT DISTINCT ?member {{ ?class rdfs:subClassOf* {name} . ?member a ?class }} }}"
    count = asker.count(pattern)
    if not count and not asker.count(f"VALUES ?kind {{ owl:Class rdfs:Class }} {name} a ?kind"):
        return None
    only_current, called = _present(name)
    pattern += only_current
    listed = asker.count(pattern)

    tallies_by_property: dict[str, list[Tally]] = defaultdict(list)
    # OPTIONAL has the members found first, and not every triple in the store.
    every_value = (
        f"{pattern} OPTIONAL {{ ?member ?property ?value }} FILTER (?property NOT IN (rdf:type, core:current))"
    )
    for tally in fields.measure(asker, every_value, by=["property"]):
        tallies_by_property[asker.spell(tally.key[0])].append(tally)
    properties = []
    columns = []
    for term, tallies in sorted(tallies_by_property.items()):
        values = fields.with_properties(pattern, record="?member", properties=f"{term} ?value")
        described = _property(asker, term, tallies, pattern=values)
        properties.append(described)
        # A property of which a member has two values would give it two rows.
        if tallies[0].is_literal and tallies[0].members == described.count:
            columns.append(Column(last_word(term), term, is_always_there=described.count == listed))
    columns.sort(key=lambda column: not column.is_always_there)
    listing = fields.listing(pattern, first=["?member"], record="?member", columns=columns)
    return DescribedClass(
        name=name,
        count=count,
        current=listed if only_current else None,
        definition=_definition_of(asker, iri),
        properties=properties,
        query=asker.offer(f"Which are some {called} of {name}?", listing),
    )


def last_word(term: str) -> str:
    """Return the end of a prefixed name or of an IRI in angle brackets."""
    return term.removesuffix(">").replace("#", ":").replace("/", ":").rpartition(":")[2]


def property_named(asker: Asker, iri: str) -> DescribedField | None:
    """Describe a property, with its commonest values. Return None if the IRI is no property."""
    name = asker.spell(iri)
    pattern = f"?subject {name} ?value"
    if name.startswith(("attr:", "rel:")):  # Each edit makes a new profile, which repeats the other values.
        pattern += " ; core:current true"
    tallies = fields.measure(asker, pattern)
    kinds = "rdf:Property owl:ObjectProperty owl:DatatypeProperty"
    if not tallies and not asker.count(f"VALUES ?kind {{ {kinds} }} {name} a ?kind"):
        return None
    described = replace(_property(asker, name, tallies, pattern=pattern), definition=_definition_of(asker, iri))
    return fields.with_commonest(asker, described)


def is_field(asker: Asker, iri: str) -> bool:
    """Say whether a property is a field or an axis. Every version of a purpose repeats its values."""
    if iri.startswith((PREFIXES["field"], PREFIXES["axis"])):
        return True
    if iri.startswith((BASE, _W3C)):
        return False
    return bool(asker.count(f"SELECT * {{ ?evidence {asker.spell(iri)} [] ; a alg:Evidence }} LIMIT 1"))


def _property(asker: Asker, name: str, tallies: list[Tally], *, pattern: str) -> DescribedField:
    query = fields.query_on_values(asker, tallies, pattern, of=name)
    return fields.described(name, tallies, pattern=pattern, query=query)


def _definition_of(asker: Asker, iri: str) -> str | None:
    rows = asker.bundled("definition", term=Iri(f"<{iri}>"))
    return str(rows[0]["definition"]) if rows else None
