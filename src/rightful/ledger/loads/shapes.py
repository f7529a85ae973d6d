"""One load of shapes, ready to judge loads and commits. It stands alone, so no other load can weaken it."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.vocabulary import SH
from rightful.graph.shacl.engines import Check
from rightful.graph.shacl.fast_path import compile_checked
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.named_shapes import TARGETS, NamedShapes
from rightful.graph.shacl.reach import Reaches
from rightful.graph.shacl.reports.rules import Rules
from rightful.graph.shacl.shapes import TYPE, Statements, Term, core_only
from rightful.graph.shacl.validation import may_not_end
from rightful.graph.shacl.well_formed import normalized
from rightful.graph.shacl.worker import Worker
from rightful.ledger.loads.commands import SHAPES
from rightful.ledger.loads.knowledge import Knowledge, LoadedGraph
from rightful.ledger.view import View

COMMIT_SECONDS = 10
"""How long shapes that may never end have for a few dozen focus nodes."""
_MARKER = "urn:x-rightful:focus-of:"


class Target(NamedTuple):
    """One way in which a shape chooses its nodes. `kind` is such as `targetClass`, and `term` is as in N-Triples."""

    shape: Term
    kind: str
    term: str


class LoadedShapes:
    """Some shapes.

    Attributes:
        called: What messages call them, such as `rules@2`.
        graph: The shapes, each with an IRI. One that is also a class has that as a target.
        targets: The targets of those that are active.
        reaches: What each of them reads.
    """

    def __init__(self, statements: Statements, *, name: str, called: str) -> None:
        self.called = called
        label = sha256(name.encode()).hexdigest()[:8]
        self.graph = NamedShapes(normalized(statements), label=f"{label}-").shapes
        self.targets: list[Target] = []
        for shape, predicate, value in dict.fromkeys(self.graph):
            if predicate in TARGETS and self.graph.is_active(shape):
                self.targets.append(Target(shape, kind=predicate.removeprefix(SH), term=str(value)))
        self.reaches = Reaches(self.graph)
        self._markers = {target.shape: f"<{_MARKER}{number}>" for number, target in enumerate(self.targets)}

    def queried(self) -> set[str]:
        """Return the IRIs in the patterns of their queries, spelt as in N-Triples."""
        return {iri for target in self.targets for iri in self.reaches.queried(target.shape)}

    @cached_property
    def _marked(self) -> Statements:
        """The shapes with a marker for their only target, so that a node which is merely read is not judged."""
        statements = [statement for statement in self.graph if statement[1] not in TARGETS]
        # This takes away the implicit targets.
        statements = [statement for statement in statements if statement[1] != TYPE]
        for shape, marker in self._markers.items():
            statements.append((shape, SH + "targetObjectsOf", ox.NamedNode(marker[1:-1])))
        return Statements(statements)

    @cached_property
    def _check_core(self) -> Check | None:
        """The check of all but the queries, unless even that may never end."""
        core = Statements(statement for statement in core_only(self._marked) if statement[1] != SH + "select")
        return None if may_not_end(core, reference=False) else compile_checked(core)

    def check_nodes(
        self, foci: Iterable[tuple[Term, str]], triples: str, *, worker: Worker, reference: bool = False
    ) -> list[Violation]:
        """Judge some nodes, each after its shape, among triples in N-Triples that hold the shapes' reaches."""
        lines = [triples]
        has_query = False
        for shape, node in foci:
            lines.append(f"<{_MARKER}> {self._markers[shape]} {node} .\n")
            has_query = has_query or self.reaches.has_query(shape)
        data = "".join(lines)
        try:
            if has_query or reference or self._check_core is None:
                report = worker.validate(
                    data, self._marked, called=self.called, seconds=COMMIT_SECONDS, reference=reference
                )
                return self.restated(report.violations)
            return self.restated(self._check_core(data))
        except (SyntaxError, ValueError) as error:
            raise BadInput("bad-shapes", f"The shapes {self.called} cannot be applied: {error!s:.500}") from error

    def restated(self, findings: Iterable[Violation]) -> list[Violation]:
        """Give each finding the message that `validate` would."""
        return [restated for finding in findings for restated in self._rules.restate(finding)]

    @cached_property
    def _rules(self) -> Rules:
        return Rules(self.graph)


def statements_in(ntriples: str) -> Statements:
    """Read the shapes of a load."""
    return Statements.of(ox.parse(ntriples, ox.RdfFormat.N_TRIPLES))


def shapes_in_force(view: View) -> list[LoadedShapes]:
    """Return the shapes that bind what is committed after a view. A writer prepares each version once."""

    def prepared(graph: LoadedGraph) -> LoadedShapes:
        name = graph.record.name
        called = f"{name}@{graph.record.version}"
        return view.cache.get(
            (LoadedShapes, graph.record.iri),
            lambda _: LoadedShapes(statements_in("".join(graph.ntriples())), name=name, called=called),
        )

    return [prepared(graph) for graph in Knowledge(view, SHAPES).in_force]
