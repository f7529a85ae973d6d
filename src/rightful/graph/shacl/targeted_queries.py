"""Turning an `sh:sparql` constraint into one query for each target of its shape.

SHACL runs a constraint's query once for every node, with `$this` bound to it. Here the query instead starts with a
pattern that finds all the nodes of a target, so it runs once. For a shape that targets the class ex:Loan,

    SELECT $this WHERE { $this ex:days ?days FILTER (?days > 30) }

becomes

    SELECT ?focus WHERE { ?focus a ex:Loan . ?focus ex:days ?days FILTER (?days > 30) }

Nothing here checks that the two find the same: `constraints.py` does.
"""

from collections.abc import Mapping
from typing import NamedTuple

from rightful.core.vocabulary import OWL, SH
from rightful.graph.shacl.named_shapes import TARGETS, NamedShapes
from rightful.graph.shacl.shapes import TYPE, Statements, Term

FOCUS = "this_of_any_target"
"""The variable that takes the place of `$this`, which an engine would bind by itself."""
TARGET_PATTERNS = {
    SH + "targetClass": f"?{FOCUS} <{TYPE}> {{target}} .",
    SH + "targetSubjectsOf": f"?{FOCUS} {{target}} [] .",
    SH + "targetObjectsOf": f"[] {{target}} ?{FOCUS} .",
}


class SelectQuery(NamedTuple):
    """A SELECT query in parts, so that columns and patterns can be added without reading its text again."""

    columns: str
    pattern: str
    """What stands between the outer braces."""
    opening: str = "SELECT"
    """All that comes before the columns: any PREFIX lines, SELECT, and perhaps DISTINCT."""

    def text(self, prefixes: Mapping[str, str] | None = None) -> str:
        """Write the query, after a declaration of each of these prefixes."""
        declarations = [f"PREFIX {prefix}: <{namespace}>\n" for prefix, namespace in (prefixes or {}).items()]
        return f"{''.join(declarations)}{self.opening} {self.columns} WHERE {{ {self.pattern} }}"


class Constraint(NamedTuple):
    """One `sh:sparql` constraint, ready to run."""

    shape: str
    message: str | None
    queries: tuple[SelectQuery, ...]
    targets: tuple[str, ...]
    """The IRI of the class or property that each query targets."""
    prefixes: dict[str, str]


def active_constraints(shapes: Statements) -> list[tuple[Term, Term]]:
    """List each shape with the node of each of its `sh:sparql` constraints, unless either is deactivated."""
    pairs = shapes.pairs(SH + "sparql")
    return [(shape, node) for shape, node in pairs if shapes.is_active(shape) and shapes.is_active(node)]


def targets_of(shapes: Statements, shape: Term) -> list[tuple[str, Term]]:
    """List a shape's targets, each after the predicate that declares it."""
    targets = []
    for predicate in TARGETS:
        for target in shapes.values(shape, predicate):
            targets.append((predicate, target))
    return targets


def targeted(named: NamedShapes, *, shape: Term, node: Term, query: SelectQuery) -> Constraint:
    """Build the queries of the constraint at `node`, from its query with `FOCUS` already in place of `$this`."""
    queries = []
    target_iris = []
    for predicate, target in targets_of(named.shapes, shape):
        first_pattern = TARGET_PATTERNS[predicate].format(target=target)
        queries.append(query._replace(pattern=f"{first_pattern} {query.pattern}"))
        target_iris.append(target.value)
    return Constraint(
        shape=shape.value,
        message=named.message(node, shape),
        queries=tuple(queries),
        targets=tuple(target_iris),
        prefixes=declared_prefixes(named.shapes, node),
    )


def declared_prefixes(shapes: Statements, node: Term) -> dict[str, str]:
    """Collect the prefixes that a constraint's `sh:prefixes` declare, themselves or through `owl:imports`."""
    sources = list(shapes.values(node, SH + "prefixes"))
    declarations = []
    for source in sources:  # The list grows as it is read.
        sources += [imported for imported in shapes.values(source, OWL + "imports") if imported not in sources]
        declarations += shapes.values(source, SH + "declare")
    prefixes = {}
    for declaration in declarations:
        for prefix in shapes.values(declaration, SH + "prefix"):
            for namespace in shapes.values(declaration, SH + "namespace"):
                prefixes[prefix.value] = namespace.value
    return prefixes
