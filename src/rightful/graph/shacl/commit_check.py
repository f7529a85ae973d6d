"""SHACL on some entries alone, with the findings that their records would have in the whole graph.

The records that the entries mint are the targets. One that they only cite must satisfy `sh:class` without becoming a
target, so `sh:class C` is compiled as `sh:class C'`, a stand-in: a cited record is typed with the stand-in of its
class, and a few triples put each real class below its stand-ins. The entries' own text is validated untouched.

The `sh:sparql` constraints of a commit see one entry at a time, so the size of a batch never changes their verdict.

A module's shapes target only its own classes. So a commit reads and compiles just those of the modules that wrote it.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.iris import SCHEME, TRANSACTION_DIGITS
from rightful.core.modules import MODULES
from rightful.core.vocabulary import BASE, SH
from rightful.graph import turtle
from rightful.graph.forms.from_shapes import observations_of_core
from rightful.graph.forms.observations import to_json
from rightful.graph.shacl.commit_queries import CommitQueries
from rightful.graph.shacl.engines import compile_core
from rightful.graph.shacl.findings import VIOLATION, Violation
from rightful.graph.shacl.shapes import (
    SUBCLASS_OF,
    TYPE,
    Hierarchy,
    Statement,
    Statements,
    Term,
    add_list,
    core_only,
    expand_targets,
    our_hierarchy,
)
from rightful.graph.turtle import EntryBody

_STAND_IN = "urn:x-rightful:class:"
_STAND_IN_PREFIX = f"@prefix is: <{_STAND_IN}> .\n"
# The parts of a record's IRI. Slicing is faster than making an `Iri` for every reference of every commit.
_TRANSACTION = slice(len(SCHEME), len(SCHEME) + TRANSACTION_DIGITS)
_LOCAL_NAME = slice(_TRANSACTION.stop + 1, None)
_SHORT_TEXT = 4096

_SHAPES_NAMESPACE = {
    module.prefix: f"<{BASE}shapes/{module.vocabulary}#>" for module in MODULES if module.name != "core"
}
"""The namespace of each module's shapes, by the prefix of its classes. Core's shapes are never left out."""


def check_commit(bodies: Sequence[EntryBody]) -> list[Violation]:
    """Find what stops these entries from being committed. A warning does not."""
    unused = []
    for prefix in _SHAPES_NAMESPACE:
        if not any(turtle.mints_with_prefix(body, prefix) for _, body in bodies):
            unused.append(prefix)
    findings = our_local_shapes(*unused).check_commit(bodies)
    violations = {finding for finding in findings if finding.severity == VIOLATION}
    return sorted(violations, key=Violation.sort_key)


@cache
def our_local_shapes(*unused: str) -> "LocalShapes":
    """Compile our shapes, less the files of the modules that have these prefixes."""
    quads: list[ox.Quad] = []
    for path in sorted(resources.SHAPES.glob("*.ttl")):
        text = path.read_text("utf-8")
        if not any(_SHAPES_NAMESPACE[prefix] in text for prefix in unused):
            quads += ox.parse(text, ox.RdfFormat.TURTLE, rename_blank_nodes=True)
    return LocalShapes(Statements.of(quads), our_hierarchy(), unused=unused)


class LocalShapes:
    """Some shapes, compiled for entries that mint no class with an `unused` prefix."""

    def __init__(self, shapes: Statements, below: Hierarchy, unused: Collection[str] = ()) -> None:
        shapes = expand_targets(shapes, below)
        self._queries = CommitQueries(shapes)
        core = core_only(shapes)
        self._core = core
        stand_ins = _StandIns(below)
        self._check = compile_core(Statements([*stand_ins.rewrite(core), *self._queries.shapes]))

        self._target_classes: set[str] = set()
        for shape, target in core.pairs(SH + "targetClass"):
            if core.is_active(shape):
                self._target_classes.add(turtle.prefixed(target.value))

        self._subclass_lines: list[tuple[str, str]] = []
        """The name of each class that may be minted, and the Turtle that puts it below its stand-ins."""
        self._cited_types: dict[str, str] = {}
        """The stand-ins, as Turtle, with which a cited record is typed, by the name of its class."""
        for class_iri, names in stand_ins.names_by_class().items():
            prefix = turtle.prefixed(class_iri).partition(":")[0]
            class_name = class_iri.rpartition("#")[2]
            types = ",".join(names)
            if prefix not in unused:
                self._subclass_lines.append((class_name, f"<{class_iri}> <{SUBCLASS_OF}> {types} .\n"))
            # PROV has an Entity and so do we. A record's IRI always names our class.
            if prefix != "prov":
                self._cited_types[class_name] = types

    @cached_property
    def observations(self) -> str:
        """What `check_commit` can observe of an entry's values, as JSON."""
        return to_json(observations_of_core(self._core) + self._queries.observations())

    def check(self, bodies: Sequence[EntryBody], absent: Collection[str] = ()) -> list[Violation]:
        """Check SHACL Core on these entries' records. A cited record is taken to exist unless it is in `absent`."""
        return self._check(self._document(bodies, absent))

    def check_commit(self, bodies: Sequence[EntryBody]) -> list[Violation]:
        """Check SHACL Core, and run the `sh:sparql` constraints of a commit on each entry alone."""
        findings, from_queries = self._check_with_queries(bodies)
        if len(bodies) == 1:
            return findings + from_queries
        # What a query finds in an entry it also finds in the whole batch, so one run has cleared all other entries.
        suspects = {finding.focus[_TRANSACTION] for finding in from_queries}
        for transaction, body in bodies:
            if transaction in suspects:
                _, in_this_entry = self._check_with_queries([(transaction, body)])
                findings += in_this_entry
        return findings

    def count_targets(self, bodies: Sequence[EntryBody]) -> int:
        """Count the records of these entries that some shape targets."""
        count = 0
        for _, body in bodies:
            for types in turtle.minted_types(body):
                if not self._target_classes.isdisjoint(types):
                    count += 1
        return count

    def _check_with_queries(self, bodies: Sequence[EntryBody]) -> tuple[list[Violation], list[Violation]]:
        """Return the findings of Core, and those of the queries."""
        document = self._document(bodies)
        from_core: list[Violation] = []
        from_queries: list[Violation] = []
        for result in self._check(document + self._queries.markers(document)):
            if finding := self._queries.finding(result):
                from_queries.append(finding)
            else:
                from_core.append(result)
        return from_core, from_queries

    def _document(self, bodies: Sequence[EntryBody], absent: Collection[str] = ()) -> str:
        """Write what the engine is given: the class hierarchy, the entries, and the types of what they cite."""
        text = "".join([body for _, body in bodies])
        if len(text) > _SHORT_TEXT:
            subclass_lines = [line for _, line in self._subclass_lines]
        else:
            # For a short text, parsing the classes that it never names would be a fifth of the work.
            subclass_lines = [line for class_name, line in self._subclass_lines if class_name in text]

        transactions = {transaction for transaction, _ in bodies}
        type_lines = []
        for iri in turtle.cited(text):
            if iri[_TRANSACTION] in transactions or iri in absent:
                continue
            class_name = iri[_LOCAL_NAME].rstrip("0123456789")
            if types := self._cited_types.get(class_name):
                type_lines.append(f"<{iri}> a {types} .\n")
        return "".join([_STAND_IN_PREFIX, *subclass_lines, turtle.document(bodies), *type_lines])


class _StandIns:
    """The stand-ins of some shapes. Each has a number, and stands for one class or for a choice of several."""

    def __init__(self, below: Hierarchy) -> None:
        self._below = below
        self._numbers: dict[frozenset[str], int] = {}

    def rewrite(self, shapes: Statements) -> list[Statement]:
        """Return the shapes with stand-ins in place of classes.

        In a nested shape, `sh:class` costs the engine time for every subclass at every value. So an `sh:or` of classes
        becomes one stand-in, and a shape's `sh:not` classes become a list of the types that a value may not have.
        """
        class_tests = shapes.class_tests()
        rewritten: list[Statement] = []
        forbidden: dict[Term, list[str]] = {}
        for shape, predicate, value in shapes:
            if predicate == SH + "class":
                rewritten.append((shape, predicate, self._stand_in([value.value])))
            elif predicate == SH + "or" and all(choice in class_tests for choice in shapes.members(value)):
                classes = [class_tests[choice] for choice in shapes.members(value)]
                rewritten.append((shape, SH + "class", self._stand_in(classes)))
            elif predicate == SH + "not" and value in class_tests:
                forbidden.setdefault(shape, []).append(class_tests[value])
            else:
                rewritten.append((shape, predicate, value))
        for shape, classes in forbidden.items():
            rewritten += self._forbid_types(shape, classes)
        return rewritten

    def names_by_class(self) -> dict[str, list[str]]:
        """Map each class to the prefixed names of the stand-ins that its records satisfy."""
        names: dict[str, list[str]] = {}
        for classes, number in self._numbers.items():
            for class_iri in self._with_subclasses(classes):
                names.setdefault(class_iri, []).append(f"is:{number}")
        return names

    def _stand_in(self, classes: Iterable[str]) -> ox.NamedNode:
        number = self._numbers.setdefault(frozenset(classes), len(self._numbers))
        return ox.NamedNode(f"{_STAND_IN}{number}")

    def _with_subclasses(self, classes: Iterable[str]) -> list[str]:
        found: set[str] = set()
        for class_iri in classes:
            found.update(self._below.get(class_iri, [class_iri]))
        return sorted(found)

    def _forbid_types(self, shape: Term, classes: list[str]) -> list[Statement]:
        """State `shape sh:node [ sh:path rdf:type ; sh:not [ sh:in (...) ] ]`, for minted and cited records alike."""
        statements: list[Statement] = []
        real_classes = [ox.NamedNode(class_iri) for class_iri in self._with_subclasses(classes)]
        type_list = add_list([self._stand_in(classes), *real_classes], into=statements)
        types_shape = ox.BlankNode()
        is_listed = ox.BlankNode()
        statements += [
            (shape, SH + "node", types_shape),
            (types_shape, SH + "path", ox.NamedNode(TYPE)),
            (types_shape, SH + "not", is_listed),
            (is_listed, SH + "in", type_list),
        ]
        return statements
