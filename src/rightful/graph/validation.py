"""Validating one whole graph in memory. Shapes on which an engine could pass bad data in silence are refused."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from rightful.core.errors import BadInput, suggest
from rightful.graph import constraints, files
from rightful.graph.engines import Named, compile_core, has_fast_engine, text_of
from rightful.graph.shapes import (
    FIRST,
    REST,
    SH,
    SUBCLASS_OF,
    TYPE,
    Statements,
    core_only,
    expand,
    expand_targets,
    hierarchy,
    is_iri,
    our_hierarchy,
    our_shapes,
)
from rightful.graph.violations import Report

_NESTING = (FIRST, REST, *(SH + n for n in ("node", "property", "not", "and", "or", "xone", "qualifiedValueShape")))


def read_shapes(path: Path) -> Statements:
    """Somebody else's shapes."""
    from rdflib.namespace import SH as TERMS

    shapes = Statements.of(files.read(path))
    # rdflib does not list the terms that are Python keywords.
    known = {str(term) for term in dir(TERMS)} | {SH + name for name in ("", "and", "class", "in", "not", "or")}
    for _, name, value in shapes:
        for iri in (name, value.value if is_iri(value) else ""):
            if iri.startswith(SH) and iri not in known:
                hint = suggest(iri.replace(SH, "sh:"), [term.replace(SH, "sh:") for term in known])
                raise BadInput("bad-shapes", f"{path} uses {iri.replace(SH, 'sh:')}, which is not a SHACL term.{hint}")
    order: TopologicalSorter[Any] = TopologicalSorter()
    for outer, inner in shapes.pairs(*_NESTING):
        order.add(outer, inner)
    try:
        order.prepare()
    except CycleError as error:
        shape = next(filter(is_iri, error.args[1]), "a shape")
        message = f"In {path}, {shape} refers to itself. SHACL leaves the result of a recursive shape undefined."
        raise BadInput("bad-shapes", message) from None
    return shapes


def validate_graph(quads: Iterable[ox.Quad], shapes: Statements | None = None, *, reference: bool = False) -> Report:
    """Validate the quads as one graph, against our shapes or the given ones, with our class hierarchy."""
    named = Named(expand(our_shapes() if shapes is None else shapes, our_hierarchy()))
    exact = shapes is not None
    if reference or not has_fast_engine() or constraints.plan(named, exact_literals=exact) is None:
        from rightful.graph.reference import Reference

        return Reference(named).validate(quads)

    # Core reads the text, because a store would rewrite the literals.
    text = ox.serialize((quad.triple for quad in quads), format=ox.RdfFormat.N_TRIPLES) or b""
    try:
        found = compile_core(core_only(named.shapes))(text.decode())
    except (ValueError, SyntaxError) as error:
        raise BadInput("bad-shapes", f"These shapes cannot be applied to this data: {error}") from error
    store = ox.Store()
    store.bulk_load(text, ox.RdfFormat.N_TRIPLES, lenient=True)
    del text

    def select(query: str, prefixes: dict[str, str]) -> Iterator[dict[str, str | None]]:
        rows: Any = store.query(query, prefixes=prefixes)
        names = [variable.value for variable in rows.variables]
        return ({n: None if t is None else text_of(t) for n, t in zip(names, row, strict=True)} for row in rows)

    below = hierarchy(Statements.of(store.quads_for_pattern(None, ox.NamedNode(SUBCLASS_OF), None)))
    named = Named(expand_targets(named.shapes, below))
    for constraint in constraints.plan(named, exact_literals=exact) or ():
        found += constraints.run(named, constraint, select)
    return Report.of(_count_targets(named.shapes, store, below), found)


def _count_targets(shapes: Statements, store: ox.Store, below: dict[str, list[str]]) -> int:
    def declared(name: str) -> set[Any]:
        return {value for shape, value in shapes.pairs(SH + name) if shapes.is_active(shape)}

    implicit = [
        ox.NamedNode(name)
        for shape, kind in shapes.pairs(TYPE)
        if text_of(kind) in (SH + "NodeShape", SH + "PropertyShape")
        and is_iri(shape)
        and shapes.is_class(shape)
        and shapes.is_active(shape)
        for name in below.get(shape.value, [shape.value])
    ]
    nodes, match = declared("targetNode"), store.quads_for_pattern
    for kind in declared("targetClass").union(implicit):
        nodes.update(quad.subject for quad in match(None, ox.NamedNode(TYPE), kind))
    for name in filter(is_iri, declared("targetSubjectsOf")):
        nodes.update(quad.subject for quad in match(None, name, None))
    for name in filter(is_iri, declared("targetObjectsOf")):
        nodes.update(quad.object for quad in match(None, name, None))
    return len(nodes)
