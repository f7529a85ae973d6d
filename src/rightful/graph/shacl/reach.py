"""A shape's reach: the path, from a focus node, of all that validating that node can read.

A node therefore has the same findings among the triples of that path as in the whole graph. The shapes must be
well formed.
"""

import pyoxigraph as ox

from rightful.core.vocabulary import SH
from rightful.graph.shacl.paths import CLASSES, Chain, Choice, Path, Repeat, Step, inverse
from rightful.graph.shacl.shapes import Statements, Term, is_iri
from rightful.graph.shacl.structure import Cycle, cycles, held_shapes
from rightful.graph.shacl.targeted_queries import declared_prefixes

_COMPARE_WITH_A_PROPERTY = ("equals", "disjoint", "lessThan", "lessThanOrEquals")


class Unbounded(Exception):
    """What a shape reads cannot be told. The argument is a clause that says why."""


class Reaches:
    """The reaches of some shapes, each worked out when it is first asked for."""

    def __init__(self, shapes: Statements) -> None:
        self._shapes = shapes
        self._described = {subject for subject, _, _ in shapes}
        self._cycles = cycles(shapes)
        self._known: dict[Term, Path] = {}
        self._queried: dict[Term, set[str]] = {}
        """For each shape that has a query, or holds one that does, the IRIs in the queries."""

    def of(self, shape: Term) -> Path:
        """Return a shape's reach, or raise Unbounded."""
        if shape not in self._known and shape in self._cycles:
            self._work_out_cycle(self._cycles[shape])
        if shape not in self._known:
            self._known[shape] = self._work_out(shape) if self._shapes.is_active(shape) else Chain()
        return self._known[shape]

    def has_query(self, shape: Term) -> bool:
        """Say whether a shape, or one that it holds, has an `sh:sparql` constraint."""
        self.of(shape)
        return shape in self._queried

    def queried(self, shape: Term) -> set[str]:
        """Return the IRIs in the patterns of those constraints, spelt as in N-Triples."""
        self.of(shape)
        return self._queried.get(shape, set())

    def _values(self, shape: Term, *names: str) -> list[Term]:
        return [value for name in names for value in self._shapes.values(shape, SH + name)]

    def _work_out_cycle(self, cycle: Cycle) -> None:
        """Give recursive shapes one reach: any number of their paths, and then all that any of them reads."""
        if cycle.negates:
            raise Unbounded(
                "it refers to itself through sh:not, sh:xone or a qualified count, and so may have no answer"
            )
        onwards = Repeat(Choice(tuple(self._to_values(shape) for shape in cycle.shapes)))
        read = Choice(tuple(self._work_out(shape, without=cycle.shapes) for shape in cycle.shapes))
        self._known |= dict.fromkeys(cycle.shapes, Chain((onwards, read)))
        if with_queries := self._queried.keys() & cycle.shapes:
            iris = {iri for shape in with_queries for iri in self._queried[shape]}
            self._queried |= dict.fromkeys(cycle.shapes, iris)

    def _to_values(self, shape: Term) -> Path:
        if paths := self._values(shape, "path"):
            return Choice(tuple(self._path(path) for path in paths))
        return Chain()

    def _work_out(self, shape: Term, without: frozenset[Term] = frozenset()) -> Path:
        if is_iri(shape) and shape not in self._described:
            raise Unbounded(f"it refers to {shape}, which these files do not describe. Load them together")
        to_values = self._to_values(shape)

        inner_shapes = [held for held in held_shapes(self._shapes, shape) if held not in without]
        from_values = [self.of(held) for held in inner_shapes]
        if self._values(shape, "class"):
            from_values.append(CLASSES)
        if self._values(shape, "closed"):
            from_values.append(Step(None))

        queries = self._queries(shape, to_values)
        for held in self._queried.keys() & inner_shapes:
            self._queried.setdefault(shape, set()).update(self._queried[held])
        compared = [Step(str(predicate)) for predicate in self._values(shape, *_COMPARE_WITH_A_PROPERTY)]
        return Choice((Chain((to_values, Choice(tuple(from_values)))), *compared, *queries))

    def _path(self, path: Term) -> Path:
        if isinstance(path, ox.NamedNode):
            return Step(str(path))
        if parts := self._shapes.members(path):
            return Chain(tuple(self._path(part) for part in parts))
        for head in self._values(path, "alternativePath"):
            return Choice(tuple(self._path(part) for part in self._shapes.members(head)))
        for part in self._values(path, "inversePath"):
            return inverse(self._path(part))
        for part in self._values(path, "zeroOrMorePath", "oneOrMorePath"):
            return Repeat(self._path(part))
        for part in self._values(path, "zeroOrOnePath"):
            return Choice((Chain(), self._path(part)))
        raise Unbounded("one of its values of sh:path is not a path")

    def _queries(self, shape: Term, to_values: Path) -> list[Path]:
        reaches: list[Path] = []
        for constraint in filter(self._shapes.is_active, self._values(shape, "sparql")):
            # This imports rdflib, which takes longer than most commits.
            from rightful.graph.shacl.query_reach import QueryReach

            texts = self._values(constraint, "select")
            if len(texts) != 1:
                raise Unbounded("each of its values of sh:sparql needs one sh:select")
            try:
                query = QueryReach(texts[0].value, declared_prefixes(self._shapes, constraint), shape_path=to_values)
            except ValueError as error:
                raise Unbounded(str(error)) from None
            self._queried.setdefault(shape, set()).update(query.iris)
            reaches.append(query.path)
        return reaches
