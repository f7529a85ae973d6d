"""The `sh:sparql` constraints that run at a commit, as shapes for the engine that checks SHACL Core.

At a commit, a cited record is known by its class alone. A query that reports something as missing could therefore raise
a false alarm, so its shape gives a `core:commitCondition`: a pattern that holds only if the entry proves the finding.

Loading the records a second time would cost as much as the whole check, and the engine would run a constraint again for
every target. So each query becomes the constraint of a shape whose one target is a marker, and the record at fault
comes back as the result's value. A document gets a query's marker only if it mints a record of the query's class, and
matches a `core:commitTrigger` if the query has any.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.vocabulary import expand
from rightful.graph import turtle
from rightful.graph.shacl import constraints
from rightful.graph.shacl.engines import Named
from rightful.graph.shacl.shapes import SH, Statement, Statements
from rightful.graph.shacl.violations import Violation

CHECKED_AT_COMMIT = expand("core:checkedAtCommit")
COMMIT_CONDITION = expand("core:commitCondition")
COMMIT_TRIGGER = expand("core:commitTrigger")
_QUERY = "urn:x-rightful:query:"
_MINTED_CLASS = re.compile(r"> a (\w+:\w+),")


class _Marker(NamedTuple):
    """The statement that makes the engine run one query, and when to add it."""

    target_class: str
    triggers: frozenset[str]
    turtle: str


class CommitQueries:
    """The queries of some shapes, whose targets already include every subclass."""

    def __init__(self, shapes: Statements) -> None:
        self._named = Named(Statements(_for_a_commit(shapes)))
        planned = constraints.plan(self._named)
        assert planned is not None, "a constraint that is checked at a commit must run once for all its targets"
        self.shapes: list[Statement] = []
        """What to give the engine, beside the Core shapes."""
        self._constraints: dict[str, constraints.Constraint] = {}
        self._markers: list[_Marker] = []
        for constraint in planned:
            for target, query in zip(constraint.targets, constraint.queries, strict=True):
                self._add(constraint, target_class=turtle.prefixed(target), query=query)

    def _add(self, constraint: constraints.Constraint, *, target_class: str, query: str) -> None:
        shape = ox.NamedNode(f"{_QUERY}{len(self._constraints)}")
        self._constraints[shape.value] = constraint
        marker = ox.NamedNode(f"{shape.value}:marker")
        triggers = self._triggers_of(constraint)
        self._markers.append(_Marker(target_class=target_class, triggers=triggers, turtle=f"{marker} a {marker} .\n"))
        prologue = "".join(f"PREFIX {prefix}: <{iri}>\n" for prefix, iri in constraint.prefixes.items())
        focus = f"?{constraints.FOCUS}"
        select = prologue + query.replace(focus, f"$this ({focus} AS ?value)", 1)
        node = ox.BlankNode()
        self.shapes += [
            (shape, SH + "targetClass", marker),
            (shape, SH + "sparql", node),
            (node, SH + "select", ox.Literal(select)),
        ]

    def _triggers_of(self, constraint: constraints.Constraint) -> frozenset[str]:
        """Give a constraint's triggers, or else one that any text matches."""
        shapes = self._named.shapes
        (node,) = shapes.values(ox.NamedNode(constraint.shape), SH + "sparql")
        return frozenset([trigger.value for trigger in shapes.values(node, COMMIT_TRIGGER)] or [""])

    def markers(self, text: str) -> str:
        """Give the Turtle that makes the engine run the queries that could find something in this text."""
        minted = set(_MINTED_CLASS.findall(text))
        targeted = [marker for marker in self._markers if marker.target_class in minted]
        triggers = {trigger for marker in targeted for trigger in marker.triggers}
        matched = {trigger for trigger in triggers if _compiled(trigger).search(text)}
        return "".join([marker.turtle for marker in targeted if marker.triggers & matched])

    def finding(self, result: Violation) -> Violation | None:
        """Turn an engine's result into the finding that `validate` would give, or None if it is not from a query."""
        constraint = self._constraints.get(result.shape)
        if constraint is None:
            return None
        assert result.value
        return self._named.violation(constraint.shape, "SPARQL", result.value, None, result.value, constraint.message)


@cache
def _compiled(trigger: str) -> re.Pattern[str]:
    return re.compile(trigger, re.DOTALL)


def _for_a_commit(shapes: Statements) -> Iterator[Statement]:
    """Leave out the constraints that only `validate` runs, and end the others' queries with their conditions."""
    for subject, name, value in shapes:
        if name == SH + "sparql" and ox.Literal(True) not in shapes.values(value, CHECKED_AT_COMMIT):
            continue
        if name == SH + "select":
            patterns = value.value.rstrip().removesuffix("}")
            conditions = " ".join(condition.value for condition in shapes.values(subject, COMMIT_CONDITION))
            yield subject, name, ox.Literal(f"{patterns} {conditions} }}")
        else:
            yield subject, name, value
