"""The `sh:sparql` constraints that run at a commit, as shapes for the engine that checks SHACL Core.

At a commit, a cited record is known by its class alone. A query that reports something as missing could therefore raise
a false alarm, so its shape gives a `core:commitCondition`: a pattern that holds only if the entry proves the finding.

Loading the records a second time would cost as much as the whole check, and the engine would run a constraint again for
every target. So each query becomes the constraint of a shape whose one target is a marker, and the record at fault
comes back as the result's value. A document gets a query's marker only if it mints a record of the query's class, and
matches a `core:commitTrigger` if the query has any.

Only our own shapes come here, and every process that writes waits for them, so their SPARQL is not parsed. Each query
is written as `SELECT [DISTINCT] $this WHERE { ... }`, and a test holds them all against `select_reader.py`.
"""

import re
from functools import cache
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.vocabulary import SH, expand
from rightful.graph import turtle
from rightful.graph.forms.from_queries import observations_of_query
from rightful.graph.forms.observations import Observation
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.named_shapes import SPARQL_COMPONENT, NamedShapes
from rightful.graph.shacl.shapes import Statement, Statements, Term
from rightful.graph.shacl.targeted_queries import FOCUS, Constraint, SelectQuery, active_constraints, targeted

CHECKED_AT_COMMIT = expand("core:checkedAtCommit")
COMMIT_CONDITION = expand("core:commitCondition")
COMMIT_TRIGGER = expand("core:commitTrigger")
_QUERY_SHAPE = "urn:x-rightful:query:"
_MATCHES_ANY_TEXT = ""


class _Marker(NamedTuple):
    """The statement that makes the engine run one query, and when to add it."""

    target_class: str
    triggers: frozenset[str]
    turtle: str


class CommitQueries:
    """The queries of some shapes, whose targets already include every subclass."""

    def __init__(self, shapes: Statements) -> None:
        self.shapes: list[Statement] = []
        """What to give the engine, beside the Core shapes."""
        self._named = NamedShapes(shapes)
        self._constraint_of_shape: dict[str, Constraint] = {}
        self._markers: list[_Marker] = []
        self._queries: list[tuple[Constraint, str, frozenset[str]]] = []
        """Each constraint, with its pattern and its triggers."""
        for shape, node in active_constraints(self._named.shapes):
            if ox.Literal(True) in self._named.shapes.values(node, CHECKED_AT_COMMIT):
                self._add_constraint(shape, node)

    def _add_constraint(self, shape: Term, node: Term) -> None:
        shapes = self._named.shapes
        query = split_bundled(text_at_commit(shapes, node))
        # To the engine, `$this` is the marker.
        query = query._replace(columns=f"$this (?{FOCUS} AS ?value)")
        constraint = targeted(self._named, shape=shape, node=node, query=query)
        triggers = frozenset([trigger.value for trigger in shapes.values(node, COMMIT_TRIGGER)] or [_MATCHES_ANY_TEXT])
        self._queries.append((constraint, query.pattern, triggers))
        for target, target_query in zip(constraint.targets, constraint.queries, strict=True):
            marker = self._add_shape(constraint, target_query)
            statement = f"{marker} a {marker} .\n"
            self._markers.append(_Marker(target_class=turtle.prefixed(target), triggers=triggers, turtle=statement))

    def _add_shape(self, constraint: Constraint, query: SelectQuery) -> ox.NamedNode:
        """Add the shape that runs one query, and return the marker that it targets."""
        shape = ox.NamedNode(f"{_QUERY_SHAPE}{len(self._constraint_of_shape)}")
        self._constraint_of_shape[shape.value] = constraint
        marker = ox.NamedNode(f"{shape.value}:marker")
        node = ox.BlankNode()
        self.shapes += [
            (shape, SH + "targetClass", marker),
            (shape, SH + "sparql", node),
            (node, SH + "select", ox.Literal(query.text(constraint.prefixes))),
        ]
        return marker

    def observations(self) -> list[Observation]:
        """List what the queries can observe of an entry's values."""
        found = []
        for constraint, pattern, triggers in self._queries:
            targets = constraint.targets
            found += observations_of_query(pattern, constraint.prefixes, targets=targets, triggers=sorted(triggers))
        return found

    def markers(self, document: str) -> str:
        """Return the Turtle that makes the engine run the queries that could find something in this document."""
        minted = turtle.minted_classes(document)
        candidates = [marker for marker in self._markers if marker.target_class in minted]
        triggers = {trigger for marker in candidates for trigger in marker.triggers}
        matched = {trigger for trigger in triggers if _compiled(trigger).search(document)}
        return "".join([marker.turtle for marker in candidates if marker.triggers & matched])

    def finding(self, result: Violation) -> Violation | None:
        """Turn an engine's result into the finding that `validate` would give, or None if it is not from a query."""
        constraint = self._constraint_of_shape.get(result.shape)
        if constraint is None:
            return None
        record = result.value
        assert record
        return self._named.violation(
            source=constraint.shape,
            component=SPARQL_COMPONENT,
            focus=record,
            path=None,
            value=record,
            message=constraint.message,
        )


def text_at_commit(shapes: Statements, node: Term) -> str:
    """Return a constraint's query, with its commit conditions at the end of its pattern."""
    (select,) = shapes.values(node, SH + "select")
    unclosed = select.value.rstrip().removesuffix("}")
    conditions = " ".join(condition.value for condition in shapes.values(node, COMMIT_CONDITION))
    return f"{unclosed} {conditions} }}"


def split_bundled(text: str) -> SelectQuery:
    """Split one of our own queries into its parts, with `FOCUS` in place of `$this`."""
    opening, separator, rest = text.partition("$this WHERE {")
    assert separator, "a query that is checked at a commit starts with SELECT [DISTINCT] $this WHERE {"
    pattern = rest.removesuffix("}").replace("$this", f"?{FOCUS}")
    return SelectQuery(opening=opening, columns=f"?{FOCUS}", pattern=pattern)


@cache
def _compiled(trigger: str) -> re.Pattern[str]:
    return re.compile(trigger, re.DOTALL)
