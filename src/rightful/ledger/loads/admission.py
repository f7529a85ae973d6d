"""Whether a load may come into force. It is judged before any of it is written."""

from contextlib import closing

from rightful.core.display import counted, printable
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.report import ValidationReport
from rightful.graph.shacl.worker import Worker
from rightful.ledger.loads.commands import SHAPES
from rightful.ledger.loads.knowledge import Knowledge, LoadedGraph
from rightful.ledger.loads.load_check import Source, check_loads
from rightful.ledger.loads.reading import SortedGraph
from rightful.ledger.loads.shapes import LoadedShapes, shapes_in_force, statements_in
from rightful.ledger.loads.vetting import LOG, require_few, vet_data, vet_shapes
from rightful.ledger.refusals import ShapeRefusal
from rightful.ledger.view import View

_ANY_NODE = "<urn:x-rightful:any-node>"


class Admission:
    """Judges one load. Making it raises BadInput for what no store could take."""

    def __init__(self, graph: SortedGraph, *, name: str, shapes: bool, timeout: float) -> None:
        self._graph = graph
        self._name = name
        self._timeout = timeout
        self._shapes: LoadedShapes | None = None
        self._judged_with: list[str] = []
        if shapes:
            self._shapes = self._prepare_shapes()
        else:
            vet_data(graph.properties, name)

    def _prepare_shapes(self) -> LoadedShapes:
        require_few(self._graph.triples, self._name)
        shapes = LoadedShapes(statements_in("".join(self._graph.ntriples())), name=self._name, called=self._name)
        vet_shapes(shapes)
        # What the engines cannot compile or finish must fail now, and not at every commit.
        with closing(Worker()) as worker:
            shapes.check_nodes([(target.shape, _ANY_NODE) for target in shapes.targets], "", worker=worker)
        return shapes

    def _depends_on(self, view: View) -> list[str]:
        """List the loads in force that the verdict rests on."""
        graphs = [] if self._shapes else Knowledge(view, SHAPES).in_force
        if graphs or self._shapes:
            graphs = [*graphs, *Knowledge(view).in_force]
        return [graph.record.iri for graph in graphs]

    def still_holds(self, view: View) -> bool:
        """Say whether the same loads are in force as when it was judged."""
        return self._depends_on(view) == self._judged_with

    def judge(self, view: View) -> None:
        """Raise ShapeRefusal if the loads would then break the shapes, and warn of milder findings."""
        self._judged_with = self._depends_on(view)
        if not self._judged_with:
            return
        in_force = Knowledge(view).in_force
        if self._shapes:
            report = check_loads(view, _sources(in_force), [self._shapes], timeout=self._timeout)
            violations = _violations(report)
            problem = f"the loads in force break the shapes of {self._name}. Mend those first, or use sh:Warning"
        else:
            others = [graph for graph in in_force if graph.record.name != self._name]
            report = self._check(view, [*_sources(others), self._graph.ntriples])
            violations = self._without_old_faults(view, _violations(report), others=others, in_force=in_force)
            problem = f"with this version of {self._name} the loads would break the shapes in force"
        if violations:
            findings = ValidationReport.of(report.targets, violations).render().rstrip()
            raise ShapeRefusal("breaks-shape", f"Nothing was loaded: {problem}.\n{findings}", violations=violations)
        if report.violations:
            findings = counted(len(report.violations), "finding")
            LOG.warning("The shapes allow %s, with %s. See `rightful validate`.", printable(self._name), findings)

    def _check(self, view: View, sources: list[Source]) -> ValidationReport:
        return check_loads(view, sources, shapes_in_force(view), timeout=self._timeout)

    def _without_old_faults(
        self, view: View, violations: list[Violation], *, others: list[LoadedGraph], in_force: list[LoadedGraph]
    ) -> list[Violation]:
        """Leave out what the other loads have wrong by themselves, and had wrong before too.

        A retraction is never refused, so it can leave such faults. They must not keep out the loads that mend them.
        """
        if not violations:
            return []
        old = set(self._check(view, _sources(others)).violations).intersection(violations)
        replaced = [graph for graph in in_force if graph not in others]
        if old and replaced:
            # The others come first each time, so that the engine gives their blank nodes the same labels.
            old.intersection_update(self._check(view, _sources([*others, *replaced])).violations)
        return [violation for violation in violations if violation not in old]


def _sources(graphs: list[LoadedGraph]) -> list[Source]:
    return [graph.ntriples for graph in graphs]


def _violations(report: ValidationReport) -> list[Violation]:
    return [finding for finding in report.violations if finding.reaches("violation")]
