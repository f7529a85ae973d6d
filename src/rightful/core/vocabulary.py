"""The namespaces of RDF terms, and their prefixes.

Stored entries rely on `PREFIXES`, so a prefix may be added to it but never changed or removed.
"""

BASE = "https://w3id.org/rightful/"
XSD = "http://www.w3.org/2001/XMLSchema#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SH = "http://www.w3.org/ns/shacl#"

PREFIXES = {
    "core": BASE + "core#",
    "alg": BASE + "algebra#",
    "con": BASE + "contracts#",
    "mem": BASE + "continuity#",
    "har": BASE + "harness#",
    "gate": BASE + "gate#",
    # Open namespaces, whose terms are the names that a purpose declares.
    "field": BASE + "field#",
    "axis": BASE + "axis#",
    "arg": BASE + "argument#",
    "attr": BASE + "attribute#",
    "rel": BASE + "relationship#",
    "prov": "http://www.w3.org/ns/prov#",
    "xsd": XSD,
}

KNOWN_PREFIXES = PREFIXES | {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "skos": SKOS}
"""The prefixes that a user's query may use without declaring them."""

TURTLE_PREFIXES = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items())


def expand(term: str) -> str:
    """Return the IRI of a prefixed name such as `alg:Signal`."""
    prefix, _, local = term.partition(":")
    return PREFIXES[prefix] + local
