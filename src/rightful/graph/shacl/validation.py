"""Validating one whole graph. Shapes on which an engine could pass bad data in silence are refused."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyoxigraph as ox

from rightful.core.errors import BadInput, suggest
from rightful.graph import files
from rightful.graph.shacl import constraints, one_pass
from rightful.graph.shacl.constraints import Constraint
from rightful.graph.shacl.engines import Named, has_fast_engine, text_of
from rightful.graph.shacl.shapes import (
    FIRST,
    REST,
    SH,
    SUBCLASS_OF,
    TYPE,
    Statement,
    Statements,
    expand,
    expand_targets,
    hierarchy,
    is_iri,
    our_hierarchy,
    our_shapes,
)
from rightful.graph.shacl.violations import Report

MAX_DEPTH = 100
MAX_PARTS = 1_000_000
_PATHS = ("inversePath", "alternativePath", "zeroOrMorePath", "oneOrMorePath", "zeroOrOnePath")
_SHAPES = ("node", "property", "not", "and", "or", "xone", "qualifiedValueShape")
_NESTING = (FIRST, REST, *(SH + name for name in _SHAPES))
_HIERARCHY = f"SELECT ?child ?parent {{ ?child <{SUBCLASS_OF}> ?parent FILTER (!isLiteral(?parent)) }}"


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
    _check_nesting(shapes, path)
    return shapes


def _check_nesting(shapes: Statements, path: Path) -> None:
    """A part that is used twice is checked twice, so a few lines can stand for more work than any machine can do."""
    parts: dict[Any, list[tuple[Any, bool]]] = defaultdict(list)
    for outer, name, inner in shapes:
        if name in _NESTING or (name.removeprefix(SH) in _PATHS and not is_iri(inner)):
            parts[outer].append((inner, name != REST))
    try:
        order = list(TopologicalSorter({node: [part for part, _ in parts[node]] for node in parts}).static_order())
    except CycleError as error:
        shape = next(filter(is_iri, error.args[1]), "a shape")
        message = f"In {path}, {shape} refers to itself. SHACL leaves the result of a recursive shape undefined."
        raise BadInput("bad-shapes", message) from None
    sizes, depths = dict[Any, int](), dict[Any, int]()
    for node in order:
        sizes[node] = 1 + sum(sizes[part] for part, _ in parts[node])
        depths[node] = max((depths[part] + deeper for part, deeper in parts[node]), default=0)
        if sizes[node] > MAX_PARTS or depths[node] > MAX_DEPTH:
            limits = f"the limit of {MAX_DEPTH} levels or {MAX_PARTS:,} parts"
            raise BadInput("too-large", f"In {path}, a shape with all that it refers to exceeds {limits}.")


def may_not_end(shapes: Statements, *, reference: bool) -> bool:
    """Whether shapes hold a query, or a pattern that may go to pyshacl. The `shacl` engine's never backtrack."""
    if shapes.pairs(SH + "select", SH + "ask", SH + "construct"):
        return True
    slow = reference or not has_fast_engine() or constraints.needs_reference(shapes)
    return slow and bool(shapes.pairs(SH + "pattern"))


def validate_graph(
    data: Iterable[ox.Quad] | Path, shapes: Statements | None = None, *, reference: bool = False
) -> Report:
    """Validate quads as one graph, or a file, against our shapes or the given ones, with our class hierarchy."""
    named, exact = Named(expand(our_shapes() if shapes is None else shapes, our_hierarchy())), shapes is not None
    quads = files.read(data) if isinstance(data, Path) else data
    plan = None if reference or not has_fast_engine() else constraints.plan(named, exact_literals=exact)
    if plan is None:
        from rightful.graph.reference import Reference

        return Reference(named).validate(quads)
    with suppress(ValueError, OSError, MemoryError):  # Our own reader says what is wrong with a file, or gets past it.
        if isinstance(data, Path) and files.is_plain(data):
            return _validate_file(data.absolute(), named, plan)
    with TemporaryDirectory(prefix="rightful-") as folder:
        path = Path(folder, "data.nt")
        ox.serialize((quad.triple for quad in quads), path, ox.RdfFormat.N_TRIPLES)
        try:
            return _validate_file(path, named, plan)
        except ValueError as error:
            raise BadInput("bad-shapes", f"These shapes cannot be applied to this data: {error!s:.500}") from error


def _validate_file(path: Path, named: Named, plan: list[Constraint]) -> Report:
    """One pass takes the data to state no class hierarchy. If it does state one, a second pass allows for that."""
    report, below = _pass(path, named, _by_type(named.shapes), plan, {})
    if below:
        named = Named(expand_targets(named.shapes, below))
        report, _ = _pass(path, named, named.shapes, constraints.plan(named) or [], below)
    return report


def _pass(
    path: Path, named: Named, core: Statements, plan: list[Constraint], below: dict[str, list[str]]
) -> tuple[Report, dict[str, list[str]]]:
    listed, census = _census(named.shapes, below)
    queries = {query: constraint.prefixes for constraint in plan for query in constraint.queries}
    found, rows = one_pass.check(Named(core), path, queries | {census: {}, _HIERARCHY: {}})
    for constraint in plan:
        found += constraints.run(named, constraint, lambda query, _: rows[query])
    targets = listed + sum(int(row["count"] or 0) for row in rows[census])
    stated = Statements((_class(row["child"]), SUBCLASS_OF, _class(row["parent"])) for row in rows[_HIERARCHY])
    return Report.of(targets, found), hierarchy(stated)


def _class(name: str | None) -> ox.NamedNode:
    """A class of the data. One with no name gets one, since it can stand between two that have."""
    return ox.NamedNode(re.sub("^_:", "urn:x-rightful:unnamed-class:", name or ""))


def _by_type(shapes: Statements) -> Statements:
    """The shapes, with each nested `[ sh:class C ]` as a test of rdf:type, which the engine does far faster."""
    sizes = Counter(subject for subject, _, _ in shapes)
    result: list[Statement] = []
    for shape, name, value in shapes:
        if name == SH + "class" and sizes[shape] == 1 and isinstance(shape, ox.BlankNode):
            result += [(shape, SH + "path", ox.NamedNode(TYPE)), (shape, SH + "hasValue", value)]
        else:
            result.append((shape, name, value))
    return Statements(result)


def _census(shapes: Statements, below: dict[str, list[str]]) -> tuple[int, str]:
    """How many targets the shapes list, and a query that counts their other targets."""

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
    patterns = [f"?node a {kind}" for kind in filter(is_iri, declared("targetClass").union(implicit))]
    patterns += [f"?node {name} []" for name in filter(is_iri, declared("targetSubjectsOf"))]
    patterns += [f"[] {name} ?node" for name in filter(is_iri, declared("targetObjectsOf"))]
    listed = declared("targetNode")
    known = ", ".join(str(node) for node in listed if not isinstance(node, ox.BlankNode))
    others = known and f"FILTER (?node NOT IN ({known}))"
    count = f"SELECT $this (COUNT(DISTINCT ?node) AS ?count) {{ {_union(patterns)} {others} }}"
    return len(listed), f"SELECT ?count {{ {{ {count} GROUP BY $this }} }}"


def _union(patterns: list[str]) -> str:
    """Balanced, because the parser recurses."""
    if half := len(patterns) // 2:
        return f"{{ {_union(patterns[:half])} }} UNION {{ {_union(patterns[half:])} }}"
    return "".join(patterns)
