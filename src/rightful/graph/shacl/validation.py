"""Validating one whole graph, with the fast engine wherever it finds the same as the reference engine."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pyoxigraph as ox

from rightful.core.vocabulary import SH
from rightful.graph import files
from rightful.graph.shacl import constraints, fast_path, one_pass
from rightful.graph.shacl.computations import has_computing_query, our_queries
from rightful.graph.shacl.fast_path import Misjudged
from rightful.graph.shacl.findings import gathered
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.patterns import patterns_of
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.shapes import (
    SUBCLASS_OF,
    TYPE,
    Hierarchy,
    Statement,
    Statements,
    Term,
    expand_targets,
    hierarchy,
    is_iri,
    our_hierarchy,
    our_shapes,
    with_hierarchy,
)
from rightful.graph.shacl.structure import cycles, values_of
from rightful.graph.shacl.targeted_queries import Constraint, SelectQuery
from rightful.graph.shacl.well_formed import normalized

_UNNAMED_CLASS = "urn:x-rightful:unnamed-class:"
_SUBCLASSES = SelectQuery(
    columns="?child ?parent", pattern=f"?child <{SUBCLASS_OF}> ?parent FILTER (!isLiteral(?parent))"
)


def may_not_end(shapes: Statements, *, reference: bool) -> bool:
    """Say whether shapes hold a user's query, a pattern that Python must match, or a recursive property shape."""
    if any(text.value not in our_queries() for _, text in shapes.pairs(SH + "select", SH + "ask", SH + "construct")):
        return True
    for shape, _ in shapes.pairs(SH + "pattern"):
        if reference or not all(pattern.suits_fast_engine() for pattern in patterns_of(shapes, shape)):
            return True
    for shape, cycle in cycles(shapes).items():
        if values_of(shapes, shape, "path") and not cycle.shapes.isdisjoint(values_of(shapes, shape, "property")):
            return True
    return False


def validate_graph(
    data: Iterable[ox.Quad] | Path, shapes: Statements | None = None, *, reference: bool = False
) -> ValidationReport:
    """Validate quads as one graph, or a file, against our shapes or the given ones, with our class hierarchy.

    With `reference`, pyshacl is used whatever the shapes. Given shapes must have passed `check_shapes`.
    """
    plain_shapes = our_shapes() if shapes is None else normalized(shapes)
    named = NamedShapes(with_hierarchy(plain_shapes, our_hierarchy()))
    quads = files.read(data) if isinstance(data, Path) else data
    plan = None
    computes = shapes is not None and has_computing_query(plain_shapes)
    if not reference and not computes and fast_path.takes(named.shapes):
        plan = constraints.plan(named, exact_literals=shapes is not None)
    if plan is None:
        return _validate_by_reference(quads, named, prefer_python=reference)

    try:
        if isinstance(data, Path) and files.is_plain(data):
            return _validate_file(data.absolute(), named, plan)
    except Misjudged:
        return _validate_by_reference(quads, named)
    except (ValueError, OSError, MemoryError):
        pass  # Our own reader either says what is wrong with the file or gets past the fault.
    return _validate_copy(quads, named, plan)


def _validate_by_reference(
    quads: Iterable[ox.Quad], named: NamedShapes, *, prefer_python: bool = False
) -> ValidationReport:
    from rightful.graph.reference import Reference  # It imports rdflib, which is slow.

    return Reference(named, prefer_python=prefer_python).validate(quads)


def _validate_copy(quads: Iterable[ox.Quad], named: NamedShapes, plan: list[Constraint]) -> ValidationReport:
    """Write the statements to a temporary file, which the fast engine can read. If it still fails, pyshacl goes on."""
    with TemporaryDirectory(prefix="rightful-") as folder:
        path = Path(folder, "data.nt")
        ox.serialize((quad.triple for quad in quads), path, ox.RdfFormat.N_TRIPLES)
        with suppress(ValueError, Misjudged):
            return _validate_file(path, named, plan)
        return _validate_by_reference(files.read(path), named)


def _validate_file(path: Path, named: NamedShapes, plan: list[Constraint]) -> ValidationReport:
    """Validate as if the data stated no class hierarchy. If it turns out to state one, validate again with that."""
    report, stated = _run_pass(path, named, core=_with_type_tests(named.shapes), plan=plan)
    if not stated:
        return report
    named = NamedShapes(expand_targets(named.shapes, stated))
    report, _ = _run_pass(path, named, core=named.shapes, plan=constraints.plan(named) or [])
    return report


def _run_pass(
    path: Path, named: NamedShapes, *, core: Statements, plan: list[Constraint]
) -> tuple[ValidationReport, Hierarchy]:
    """Have the engine read the file once. Return the report, and the class hierarchy that the data states."""
    listed_nodes = _active_targets(named.shapes, SH + "targetNode")
    count_query = _count_query(_target_patterns(named.shapes), excluded=listed_nodes)
    queries: dict[SelectQuery, dict[str, str]] = {}
    for constraint in plan:
        for query in constraint.queries:
            queries[query] = constraint.prefixes
    queries[count_query] = {}
    queries[_SUBCLASSES] = {}

    findings, rows = one_pass.check(NamedShapes(core), path, queries)

    for constraint in plan:
        its_rows = [row for query in constraint.queries for row in rows[query]]
        findings += constraints.violations_of_rows(named, constraint, its_rows)
    targets = len(listed_nodes) + sum(int(row["count"] or 0) for row in rows[count_query])
    subclasses = [(_class_iri(row["child"]), SUBCLASS_OF, _class_iri(row["parent"])) for row in rows[_SUBCLASSES]]
    return ValidationReport.of(targets, gathered(findings)), hierarchy(Statements(subclasses))


def _class_iri(name: str | None) -> ox.NamedNode:
    """Return the IRI of a class of the data. A blank node gets one, since it can stand between two named classes."""
    if name and name.startswith("_:"):
        return ox.NamedNode(_UNNAMED_CLASS + name.removeprefix("_:"))
    return ox.NamedNode(name or "")


def _with_type_tests(shapes: Statements) -> Statements:
    """Rewrite each nested `[ sh:class C ]` as a test of rdf:type, which the engine does far faster."""
    class_tests = shapes.class_tests()
    rewritten: list[Statement] = []
    for shape, predicate, value in shapes:
        if shape in class_tests:
            rewritten.append((shape, SH + "path", ox.NamedNode(TYPE)))
            rewritten.append((shape, SH + "hasValue", value))
        else:
            rewritten.append((shape, predicate, value))
    return Statements(rewritten)


def _active_targets(shapes: Statements, predicate: str) -> set[Term]:
    return {target for shape, target in shapes.pairs(predicate) if shapes.is_active(shape)}


def _target_patterns(shapes: Statements) -> list[str]:
    """Write a triple pattern that binds `?node` for each target of a class or a property."""
    classes = _active_targets(shapes, SH + "targetClass")
    subjects_of = _active_targets(shapes, SH + "targetSubjectsOf")
    objects_of = _active_targets(shapes, SH + "targetObjectsOf")
    patterns = [f"?node a {target}" for target in classes if is_iri(target)]
    patterns += [f"?node {target} []" for target in subjects_of if is_iri(target)]
    patterns += [f"[] {target} ?node" for target in objects_of if is_iri(target)]
    return patterns


def _count_query(patterns: list[str], *, excluded: set[Term]) -> SelectQuery:
    """Build the query that counts the nodes which match any of the patterns."""
    pattern = _union(patterns)
    excluded_terms = [str(node) for node in excluded if not isinstance(node, ox.BlankNode)]
    if excluded_terms:
        pattern += f" FILTER (?node NOT IN ({', '.join(excluded_terms)}))"
    # SHACL demands that a subquery return `$this`, which here is one constant node.
    subquery = f"SELECT $this (COUNT(DISTINCT ?node) AS ?count) {{ {pattern} }} GROUP BY $this"
    return SelectQuery(columns="?count", pattern=f"{{ {subquery} }}")


def _union(patterns: list[str]) -> str:
    """Join patterns by UNION as a balanced tree, because the parser recurses."""
    if len(patterns) < 2:
        return "".join(patterns)
    half = len(patterns) // 2
    return f"{{ {_union(patterns[:half])} }} UNION {{ {_union(patterns[half:])} }}"
