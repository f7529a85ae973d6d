"""The ontologies that can be imported with no file: the W3C's vocabularies, ours, and those that pyshacl ships."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput
from rightful.core.vocabulary import OWL, RDF, RDFS, SH, XSD
from rightful.graph import files
from rightful.graph.shacl.shapes import Statement, Statements, Term, is_iri

DASH = "http://datashapes.org/dash#"


def ontology_key(iri: str) -> str:
    """Return what is the same in the ways that people write an ontology's IRI: with `https`, or a last `#` or `/`."""
    return re.sub("^https:", "http:", iri).rstrip("#/")


# These hold no shapes, and every engine knows their terms.
_VOCABULARIES = {ontology_key(namespace) for namespace in (SH, RDF, RDFS, OWL, XSD)}
_DASH_KEY = ontology_key(DASH)
_SCHEMA_KEY = "http://datashapes.org/schema"
_PYSHACL_FILES = {"http://www.w3.org/ns/shacl-shacl": "shacl-shacl.ttl", _SCHEMA_KEY: "schema.ttl"}


def our_files() -> list[Path]:
    """List the files of our own ontology and shapes."""
    return sorted([*resources.ONTOLOGY.glob("*.ttl"), *resources.SHAPES.glob("*.ttl")])


def is_published(iri: str) -> bool:
    """Say whether `with_published` can supply an ontology."""
    return _key(iri) in (*_VOCABULARIES, *_PYSHACL_FILES, _DASH_KEY)


def with_published(graph: Statements, iris: Iterable[str]) -> Statements:
    """Add some published ontologies to a graph. Of DASH it gets only what it uses, so as to keep the fast engine."""
    keys = {_key(iri) for iri in iris}
    for key in sorted(keys & _PYSHACL_FILES.keys()):
        graph = Statements([*graph, *_shipped_with_pyshacl(_PYSHACL_FILES[key])])
    if keys & {_DASH_KEY, _SCHEMA_KEY}:
        return Statements(dict.fromkeys([*graph, *_dash_used_by(graph)]))
    return graph


def refuse_dash_without_import(shapes: Statements, *, ignored_terms: Collection[str]) -> None:
    """Refuse the constraints of DASH that shapes use and do not define. To SHACL they are mere annotations."""
    used = {predicate for _, predicate, _ in shapes if predicate.startswith(DASH)}
    if not used:
        return
    undefined = (used & _dash_components().keys()) - {path.value for _, path in shapes.pairs(SH + "path")}
    ignored = {term.replace("dash:", DASH) for term in ignored_terms}
    names = sorted(term.replace(DASH, "dash:") for term in undefined - ignored)
    if names:
        message = f"{', '.join(names)} would not be checked. Add `owl:imports <{_DASH_KEY}>` to the shapes."
        raise BadInput("bad-shapes", f"{message} To go on without such a term, give --ignore-term {names[0]}.")


def _key(iri: str) -> str:
    return ontology_key(iri).removesuffix(".ttl")


@cache
def _shipped_with_pyshacl(name: str) -> Statements:
    package = find_spec("pyshacl")  # Importing it would be slow.
    assert package and package.origin
    return Statements.of(files.read(Path(package.origin).parent / "assets" / name))


def _dash_components() -> dict[str, Term]:
    """Return the constraint component of each of DASH's parameters."""
    dash = _shipped_with_pyshacl("dash.ttl")
    components = {}
    for component, parameter in dash.pairs(SH + "parameter"):
        for path in dash.values(parameter, SH + "path"):
            if component.value.endswith("ConstraintComponent") and path.value.startswith(DASH):
                components[path.value] = component
    return components


def _dash_used_by(graph: Statements) -> list[Statement]:
    """Collect DASH's definitions of the constraints, shapes, targets and functions in a graph, and all they rest on."""
    definitions: dict[Term, list[Statement]] = {}
    for statement in _shipped_with_pyshacl("dash.ttl"):
        # On DASH's own parameters this only tells an editor which form to show.
        if statement[1] != DASH + "reifiableBy":
            definitions.setdefault(statement[0], []).append(statement)
    components = _dash_components()
    wanted = [components[predicate] for _, predicate, _ in graph if predicate in components]
    wanted += [term for term in _mentioned_in(graph) if is_iri(term) and term.value.startswith(_DASH_KEY)]
    used: list[Statement] = []
    for term in wanted:  # The list grows as it is read.
        definition = definitions.pop(term, [])
        used += definition
        wanted += _mentioned_in(definition)
    return used


def _mentioned_in(statements: Iterable[Statement]) -> list[Term]:
    """List the properties and values of statements, and the terms of DASH that a query among them may call."""
    terms: list[Term] = []
    for _, predicate, value in statements:
        terms += [ox.NamedNode(predicate), value]
        if predicate in (SH + "select", SH + "ask", SH + "construct") and isinstance(value, ox.Literal):
            terms += [ox.NamedNode(DASH + name) for name in re.findall(r"[:#]([A-Za-z]+)>?\s*\(", value.value)]
    return terms
