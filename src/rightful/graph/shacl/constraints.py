"""Planning and running `sh:sparql` constraints once for each target, rather than once for every node.

Shapes have a plan only if that finds the same for every one of their constraints. Others go to the reference engine.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.vocabulary import SH
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.named_shapes import PLACEHOLDER, SPARQL_COMPONENT, NamedShapes
from rightful.graph.shacl.select_reader import read_select
from rightful.graph.shacl.shapes import Statements, Term, is_iri
from rightful.graph.shacl.structure import in_use
from rightful.graph.shacl.targeted_queries import (
    FOCUS,
    TARGET_PATTERNS,
    Constraint,
    active_constraints,
    targeted,
    targets_of,
)
from rightful.graph.sparql.offline import check_offline

Row: TypeAlias = Mapping[str, str | None]
"""The terms of one solution by their variables, each as `text_of` gives it."""
Select: TypeAlias = Callable[[str, dict[str, str]], Iterable[Row]]
"""Runs a query with some prefixes."""

_ONLY_IN_PYSHACL = ("target", "expression", "validator", "nodeValidator", "propertyValidator", "returnType", "js")


def needs_reference(shapes: Statements) -> bool:
    """Say whether shapes use features that only pyshacl has."""
    return bool(shapes.pairs(*(SH + name for name in _ONLY_IN_PYSHACL)))


def plan(named: NamedShapes, *, exact_literals: bool = False) -> list[Constraint] | None:
    """Return the constraints to run beside SHACL Core, or None if these shapes need the reference engine.

    With `exact_literals`, so do shapes that could tell a literal from its canonical form, which is what functions see
    in the fast engine and in the index.
    """
    shapes = named.shapes
    if needs_reference(shapes):
        return None
    # A shape that another one refers to is also applied to nodes that are not its targets.
    referred_to = {held for held_by_one in in_use(shapes).values() for held in held_by_one}
    planned = []
    for shape, node in active_constraints(shapes):
        texts = shapes.values(node, SH + "select")
        if len(texts) != 1 or shape in referred_to or not _has_plain_targets(shapes, shape):
            return None
        query = read_select(texts[0].value, exact_literals=exact_literals)
        if query is None:
            return None
        constraint = targeted(named, shape=shape, node=node, query=query)
        if not _is_valid_and_offline(constraint):
            return None
        planned.append(constraint)
    return planned


def _has_plain_targets(shapes: Statements, shape: Term) -> bool:
    """Say whether this is a node shape whose every target a triple pattern can find."""
    targets = targets_of(shapes, shape)
    if not targets or shapes.values(shape, SH + "path"):
        return False
    return all(predicate in TARGET_PATTERNS and is_iri(target) for predicate, target in targets)


def _is_valid_and_offline(constraint: Constraint) -> bool:
    """Have Oxigraph parse the first query. The others differ from it only in their target."""
    text = constraint.queries[0].text()
    try:
        check_offline(text, constraint.prefixes)
        ox.Store().query(text, prefixes=constraint.prefixes)
    except (SyntaxError, ValueError, RuntimeError, BadInput):
        return False
    return True


def run(named: NamedShapes, constraint: Constraint, select: Select) -> Iterator[Violation]:
    """Run a constraint's queries, and yield a finding for each row."""
    rows = (row for query in constraint.queries for row in select(query.text(), constraint.prefixes))
    return violations_of_rows(named, constraint, rows)


def violations_of_rows(named: NamedShapes, constraint: Constraint, rows: Iterable[Row]) -> Iterator[Violation]:
    """Yield a finding for each distinct solution. Those of a node come once for each target that has it."""
    seen = set()
    for row in rows:
        terms = tuple(getattr(text, "term", text) for text in row.values())
        if terms not in seen:
            seen.add(terms)
            yield _violation_of_row(named, constraint, row)


def _violation_of_row(named: NamedShapes, constraint: Constraint, row: Row) -> Violation:
    """Turn one solution of a constraint's query into a finding."""
    focus = row[FOCUS] or ""
    value = row.get("value")
    if value is None:
        value = focus
    return named.violation(
        source=constraint.shape,
        component=SPARQL_COMPONENT,
        focus=focus,
        path=row.get("path"),
        value=value,
        message=constraint.message and _filled_in(constraint.message, {**row, "this": focus, "value": value}),
    )


def _filled_in(message: str, row: Row) -> str:
    """Put a row's terms in a message's placeholders. One whose variable is unbound stays as it is."""

    def term_for(placeholder: re.Match[str]) -> str:
        term = row.get(placeholder[1])
        return placeholder[0] if term is None else term

    return PLACEHOLDER.sub(term_for, message)
